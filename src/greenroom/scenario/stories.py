"""Says whose state a turn plays on. By default a story follows a character and a player through a circle."""

from dataclasses import dataclass, replace

import sqlalchemy as sa

from greenroom.project.settings.scenario import ScenarioSettings
from greenroom.scenario import steps
from greenroom.scenario.steps import KIND
from greenroom.scenario.tables import stories
from greenroom.storage.database import Transaction, Upsert
from greenroom.storage.schema import BEYOND_ANY_KEY, given
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.records import Series
from greenroom.timeline.tables import conversations
from greenroom.types import JsonObject

_PAIRS = (
    sa.select(*stories.c["conversation", "home", "joined"])
    .join_from(stories, conversations)
    .where(given(*stories.c["world", "character", "player"]))
)
_HERE = _PAIRS.where(given(stories.c.conversation))
_LATEST_IN_CIRCLE = (
    _PAIRS.where(sa.func.coalesce(conversations.c.circle, "") == sa.bindparam("circle"))
    .where(conversations.c.joins_after < BEYOND_ANY_KEY, stories.c.joined > sa.bindparam("after"))
    .order_by(stories.c.joined.desc())
    .limit(1)
)
_JOINS_AFTER = sa.select(conversations.c.joins_after).where(given(*conversations.c["world", "key"]))
_JOIN = Upsert(stories, lambda insert: insert.on_conflict_do_nothing())


@dataclass(frozen=True)
class Story:
    """`joining` is the row that ties the conversation to it, while there is none."""

    series: Series
    joining: JsonObject | None = None

    def join(self, transaction: Transaction) -> None:
        if self.joining:
            transaction.execute(_JOIN, {**self.joining, "joined": transaction.new_key()})


def find(
    transaction: Transaction, conversation: Conversation, character: str, player: str, settings: ScenarioSettings
) -> Story:
    world = conversation.world
    if settings.state == "world":
        return Story(Series.of(world, KIND, player=player))
    if settings.state == "shared":
        return Story(Series.of(world, KIND, conversation.key, character))
    return _of_pair(transaction, conversation, character, player)


def settle(transaction: Transaction, conversation: Conversation) -> None:
    """Its first message has fixed its circle, so the edits that came before that move to the stories played there."""
    for edit in steps.edits_before_opening(transaction, conversation.world, conversation.key):
        story = _of_pair(transaction, conversation, edit.character, edit.series.player or "")
        story.join(transaction)
        if story.series != edit.series:
            steps.remove(transaction, edit)
            steps.add(transaction, replace(edit, series=story.series, position=0))


def _of_pair(transaction: Transaction, conversation: Conversation, character: str, player: str) -> Story:
    world, circle = conversation.world, conversation.circle or ""
    pair = {"of_world": world, "of_character": character, "of_player": player}
    if own := transaction.execute(_HERE, {**pair, "of_conversation": conversation.key}).first():
        return Story(Series.of(world, KIND, own.home or circle, character, player=player))
    after = transaction.execute(_JOINS_AFTER, conversation.bound).scalar() or 0
    latest = transaction.execute(_LATEST_IN_CIRCLE, {**pair, "circle": circle, "after": after}).first()
    home = latest.home if latest else conversation.key if after else None
    row = {"world": world, "character": character, "player": player, "conversation": conversation.key, "home": home}
    return Story(Series.of(world, KIND, home or circle, character, player=player), row)


def start_afresh(transaction: Transaction, conversation: Conversation) -> None:
    """Stories that begin in this conversation from now on are its own."""
    transaction.execute(conversations.update().where(conversation.row).values(joins_after=BEYOND_ANY_KEY))


def forget(transaction: Transaction, world: int, player: str) -> None:
    transaction.execute(stories.delete().where(stories.c.world == world, stories.c.player == player))
