"""How things stand when a turn begins: one read of the database."""

from collections.abc import Sequence
from dataclasses import dataclass

from greenroom.catalog import Actor
from greenroom.errors import ConflictError
from greenroom.mind.prompt import Brief
from greenroom.parts import Parts
from greenroom.replies.actions import ActionSpec
from greenroom.scenario import snapshots
from greenroom.scenario.director import Director, Plan
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, messages, records, turns
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.scopes import Viewpoint
from greenroom.types import JsonObject


@dataclass(frozen=True)
class Cue:
    """A message for a character to answer. `replaced` is the reply that a regenerated one takes over from."""

    conversation: Conversation
    actor: Actor
    message: StoredMessage
    actions: Sequence[ActionSpec]
    replaced: StoredMessage | None = None

    @property
    def facts(self) -> JsonObject:
        return dict(self.message.extras.get("facts", {}))

    @property
    def viewpoint(self) -> Viewpoint:
        return Viewpoint.of(self.conversation, self.actor.id)

    @property
    def before(self) -> int | None:
        """The turn sees the conversation as it was before this message."""
        return self.replaced.key if self.replaced else None

    def check_still_live(self, transaction: Transaction) -> None:
        needed = [message.revision for message in (self.message, self.replaced) if message]
        if not records.all_live(transaction, self.conversation.world, needed):
            raise ConflictError("The message was edited, deleted or rewound, so it gets no reply.")


@dataclass(frozen=True)
class Stage:
    """`notepads` are by key. `silence` is why the character said nothing last time, if it did not."""

    brief: Brief
    sentiment: float
    director: Director
    plan: Plan
    notepads: dict[int, str]
    silence: str
    carried: turns.Carried
    forgettings: int

    @property
    def message_count(self) -> int:
        """The running number of the player's message, for lore's timers."""
        heard = (*self.brief.history, self.brief.message)
        return self.carried.count + sum(message.key > self.carried.counted_to for message in heard)

    @property
    def last_heard(self) -> int:
        return max(message.key for message in (*self.brief.history[-1:], self.brief.message))


def read_stage(transaction: Transaction, parts: Parts, cue: Cue) -> Stage:
    conversation, actor, message = cue.conversation, cue.actor, cue.message
    cue.check_still_live(transaction)
    limit = parts.project.settings.prompt.history_messages
    heard = messages.heard(transaction, conversation, actor.id, cue.before, max(limit, actor.settings.query_length) + 2)
    carried = turns.carried(transaction, conversation, actor.id, cue.before)
    brief = Brief(
        prompts=parts.project.prompts,
        character_id=actor.id,
        character=actor.character,
        macros=actor.character.macros(message.speaker, conversation.seed, message.id),
        replies_in_json=bool(cue.actions),
        history=[earlier for earlier in heard if earlier.key != message.key],
        history_start=carried.history_start,
        history_limit=limit,
        message=message,
        settings=actor.settings,
    )
    series = snapshots.series(conversation, actor.id, message.player, actor.settings)
    director = Director(actor.tree, actor.settings, series, actor.id, message, conversation.seed)
    in_place = cue.replaced and messages.newest(transaction, conversation) != cue.replaced
    return Stage(
        brief,
        parts.ledger.value(transaction, conversation.world, actor.id, message.player, before=message.key),
        director,
        director.plan(transaction, cue.replaced if in_place else None),
        parts.notepads.known(transaction, cue.viewpoint, message.player, cue.before if in_place else None),
        parts.recall.text_of(transaction, conversation.world, carried.silence) if carried.silence else "",
        carried,
        conversations.forgettings(transaction, conversation.world),
    )
