"""Stores each run of a tree and each edit as a step of a story. State is the fold of the live steps, in order.

A run stands as long as its reply does. An edit is rewound with the message that was newest when it was made.
By default a story follows a character and a player through a circle.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from greenroom.project.settings.scenario import ScenarioSettings
from greenroom.scenario.state import Change, StoryState
from greenroom.scenario.tables import scenario_steps as table
from greenroom.scenario.tables import stories
from greenroom.storage.database import Transaction, Upsert
from greenroom.storage.schema import BEYOND_ANY_KEY, given
from greenroom.timeline import records
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.records import Series
from greenroom.timeline.tables import conversations
from greenroom.timeline.tables import records as record_rows
from greenroom.types import Action, Answer, Json, JsonObject, Question, ScenarioResult

KIND = "scenario"

_STEPS = (
    sa.select(*record_rows.c["subject", "player", "position", "live", "anchor", "generation"])
    .add_columns(*table.c["world", "key", "character", "message", "changes", "snapshot"])
    .join_from(record_rows, table)
    .where(given(record_rows.c.world))
)
_LIVE = _STEPS.where(given(*record_rows.c["kind", "subject"]), record_rows.c.live == sa.true())
_ORDER = record_rows.c["position", "key"]
_NEWEST = _LIVE.where(record_rows.c.position < sa.bindparam("before")).order_by(*map(sa.desc, _ORDER)).limit(1)
_FROM = _LIVE.where(record_rows.c.position >= sa.bindparam("start")).order_by(*_ORDER)
_RUNS = _STEPS.where(given(*table.c["message", "character"]))
_EDITS_AT = _STEPS.where(given(record_rows.c.anchor), table.c.message.is_(None))
_EARLY_EDITS = _STEPS.where(given(*table.c["world", "unopened"]), table.c.message.is_(None))
_CACHE = table.update().where(given(*table.c["world", "key"]))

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
class RunOutcome:
    """What the tree gave for one message, and what that depended on. `account` is for traces and rehearsals.

    The last `by_macros` of the step's changes were made after the run, by the card's and the lore's macros.
    Each of `copies` is a `Copy`, and `quoted` are the messages among their sources.
    """

    start: StoryState
    fingerprint: str
    window: list[int] = field(default_factory=list)
    judge_failed: bool = False
    vars: dict[str, float] = field(default_factory=dict)
    scenarios: list[str] = field(default_factory=list)
    block: str = ""
    actions: list[Action] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    account: JsonObject = field(default_factory=dict)
    by_macros: int = 0
    quoted: list[int] = field(default_factory=list)
    copies: list[Sequence[Json]] = field(default_factory=list)

    async def answer_again(self, questions: Sequence[Question]) -> list[Answer]:
        """A question that this run did not ask is answered no, as most are."""
        answers = self.account.get("answers", {})
        return [Answer(**answers.get(question.text, {"value": False})) for question in questions]


@dataclass(frozen=True)
class Step:
    """`story_state` caches the fold up to and with this step. One with no outcome is an edit.

    `changes` is None in a step of format 1, which sets the whole of `story_state`.
    """

    story_state: StoryState = field(default_factory=StoryState)
    outcome: RunOutcome | None = None
    changes: Sequence[Change] | None = ()

    @property
    def by_the_tree(self) -> Sequence[Change]:
        changes = self.changes or ()
        return changes[: len(changes) - (self.outcome.by_macros if self.outcome else 0)]

    @property
    def result(self) -> ScenarioResult | None:
        run = self.outcome
        return ScenarioResult(run.vars, run.scenarios, self.story_state.state, run.block) if run else None


@dataclass(frozen=True)
class StoredStep:
    """`message` is the one that the tree ran for. `anchor` and `generation` say what the step stands with."""

    series: Series
    step: Step = field(default_factory=Step)
    character: str = ""
    message: int | None = None
    anchor: int | None = None
    generation: int | None = None
    position: int = 0
    key: int = 0
    live: bool = True

    @property
    def is_whole(self) -> bool:
        return self.step.changes is None


def newest(transaction: Transaction, series: Series, before: int | None = None) -> StoredStep:
    """Where there is none yet, an empty one at position 0."""
    row = transaction.execute(_NEWEST, {**series.bound, "before": before or BEYOND_ANY_KEY}).first()
    return _stored(row) if row else StoredStep(series)


def since(transaction: Transaction, series: Series, position: int) -> list[StoredStep]:
    """The live steps at this position and after it."""
    return [*map(_stored, transaction.execute(_FROM, {**series.bound, "start": position}))]


def run_for(
    transaction: Transaction, world: int, character: str, message: int, series: Series | None = None
) -> StoredStep | None:
    """The character's live run for this message, or else its last."""
    rows = transaction.execute(_RUNS, {"of_world": world, "of_message": message, "of_character": character})
    found = (row for row in rows if series is None or row.subject == series.subject)
    row = max(found, key=lambda row: (row.live, row.key), default=None)
    return _stored(row) if row else None


def edits_at(transaction: Transaction, world: int, message: int) -> list[StoredStep]:
    """Those of every story."""
    rows = transaction.execute(_EDITS_AT, {"of_world": world, "of_anchor": message})
    return sorted(map(_stored, rows), key=lambda edit: edit.key)


def edits_before_opening(transaction: Transaction, world: int, conversation: int) -> list[StoredStep]:
    rows = transaction.execute(_EARLY_EDITS, {"of_world": world, "of_unopened": conversation})
    return sorted(map(_stored, rows), key=lambda edit: edit.position)


def add(transaction: Transaction, new: StoredStep, unopened: int | None = None) -> None:
    """Last in its series, unless it has a position."""
    step, position = new.step, new.position or transaction.new_key()
    values = {"character": new.character, "message": new.message, "changes": step.changes, "snapshot": _as_json(step)}
    values["unopened"] = unopened
    records.add(transaction, new.series, table, values, (), position, anchor=new.anchor, generation=new.generation)
    refold(transaction, new.series, position)


def remove(transaction: Transaction, old: StoredStep) -> None:
    records.delete(transaction, old.series.world, [old.key])
    refold(transaction, old.series, old.position)


def give_to_reply(transaction: Transaction, world: int, reply: StoredMessage) -> None:
    """For a reply that a client's own model wrote. Until it came, its run stood with the message."""
    runs = (run_for(transaction, world, reply.speaker_id, key) for key in (reply.parent, reply.answers) if key)
    if not (run := next(filter(None, runs), None)):
        return
    waited = run.anchor == run.message and not run.is_whole
    if waited:
        remove(transaction, run)
    if waited or not run.live:
        add(transaction, replace(run, anchor=reply.key, generation=reply.generation))


def refold(transaction: Transaction, series: Series, position: int) -> None:
    """Brings the cache up to date from `position` on."""
    story_state = newest(transaction, series, before=position).step.story_state
    for stored in since(transaction, series, position):
        step = stored.step
        story_state = step.story_state if step.changes is None else story_state.changed(step.changes)
        if repr(story_state) != repr(step.story_state):
            cached = _as_json(replace(step, story_state=story_state))
            transaction.execute(_CACHE, {"of_world": series.world, "of_key": stored.key, "snapshot": cached})


def _as_json(step: Step) -> JsonObject:
    """Not `asdict`, which would copy the whole of the state and the account."""
    if (run := step.outcome) is None:
        return {"standing": step.story_state.to_json(), "outcome": None}
    account = {name: value for name, value in run.account.items() if name != "path"}
    outcome = {**vars(run), "start": run.start.to_json(), "account": account}
    return {"standing": step.story_state.to_json(), "outcome": outcome}


def _stored(row: sa.Row[*tuple[Any, ...]]) -> StoredStep:
    run = row.snapshot["outcome"]
    outcome = RunOutcome(**{**run, "start": StoryState.from_json(run["start"])}) if run else None
    changes = None if row.changes is None else [Change(*each) for each in row.changes]
    step = Step(StoryState.from_json(row.snapshot["standing"]), outcome, changes)
    series = Series(row.world, KIND, row.subject, row.player)
    return StoredStep(
        series, step, row.character, row.message, row.anchor, row.generation, row.position, row.key, row.live
    )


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
    for early in edits_before_opening(transaction, conversation.world, conversation.key):
        transaction.lock_world(conversation.world)
        story = _of_pair(transaction, conversation, early.character, early.series.player or "")
        story.join(transaction)
        if story.series != early.series:
            remove(transaction, early)
            add(transaction, replace(early, series=story.series, position=0))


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


def edit(transaction: Transaction, story: Story, character: str, changes: Sequence[Change], anchor: int) -> None:
    """Changes that last as long as the message `anchor` does."""
    if changes:
        transaction.lock_world(story.series.world)
        story.join(transaction)
        add(transaction, StoredStep(story.series, Step(changes=changes), character, anchor=anchor))


def start_afresh(transaction: Transaction, conversation: Conversation) -> None:
    """Stories that begin in this conversation from now on are its own."""
    transaction.execute(conversations.update().where(conversation.row).values(joins_after=BEYOND_ANY_KEY))


def forget(transaction: Transaction, world: int, player: str) -> None:
    transaction.execute(stories.delete().where(stories.c.world == world, stories.c.player == player))
