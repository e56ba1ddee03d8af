"""What came of each message, so that it is answered once, and the trace that explains it."""

from dataclasses import dataclass, field

import sqlalchemy as sa

from greenroom.storage.database import Transaction
from greenroom.storage.schema import BEYOND_ANY_KEY, Now, given
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import AUDIBLE, StoredMessage
from greenroom.timeline.scopes import scope_of
from greenroom.timeline.tables import messages, traces, turns
from greenroom.types import JsonObject

_ADD_TRACE = traces.insert().values(written=Now())
_OF_MESSAGE = sa.select(*turns.c["key", "reply", "outcome"]).where(given(*turns.c["world", "message"]))
_LAST_REPLY = (
    sa.select(messages.c.key)
    .where(given(*messages.c["world", "conversation", "speaker_id"]), messages.c.on_path == sa.true())
    .where(messages.c.key < sa.bindparam("before"), messages.c.answers.is_not(None), AUDIBLE)
    .order_by(messages.c.key.desc())
    .limit(1)
)
_CARRIED = (
    sa.select(turns.c.carried)
    .where(given(turns.c.world), turns.c.reply == _LAST_REPLY.scalar_subquery())
    .order_by(turns.c.key.desc())
    .limit(1)
)


@dataclass(frozen=True)
class Carried:
    """What a turn leaves for the character's next.

    Beginning the history at the same key lets a server reuse its cache. `count` messages were heard up to the key
    `counted_to`, which lore's timers go by. `silence` is the key of the memory of why it said nothing.
    """

    history_start: int = 0
    lore_timers: JsonObject = field(default_factory=dict)
    count: int = 0
    counted_to: int = 0
    silence: int | None = None


@dataclass(frozen=True)
class StoredTurn:
    """`outcome` is the Turn without its reply."""

    key: int
    reply: int
    outcome: JsonObject


def add(
    transaction: Transaction,
    world: int,
    message: StoredMessage,
    reply: StoredMessage,
    outcome: JsonObject,
    carried: Carried,
    trace: JsonObject | None,
) -> None:
    row = {"world": world, "key": transaction.new_key()}
    content = {"message": message.key, "reply": reply.key, "carried": vars(carried), "outcome": outcome}
    transaction.insert(turns, {**row, **content})
    if trace:
        transaction.execute(_ADD_TRACE, {**row, "trace": trace})


def undo(transaction: Transaction, world: int, reply: StoredMessage) -> None:
    """Deletes the turn that wrote this generation of the reply."""
    its = sa.and_(turns.c.world == world, turns.c.reply == reply.key, turns.c.key > reply.generation)
    transaction.execute(turns.delete().where(its))


def of_message(transaction: Transaction, world: int, message: int) -> list[StoredTurn]:
    """Every turn that answered the message, on any branch, oldest first."""
    found = transaction.execute(_OF_MESSAGE, {"of_world": world, "of_message": message})
    return sorted((StoredTurn(*row) for row in found), key=lambda turn: turn.key)


def carried(
    transaction: Transaction, conversation: Conversation, character: str, before: int | None, scope: str
) -> Carried:
    """From the character's last reply on the path that it may know of in this scope."""
    place = {"of_world": conversation.world, "of_conversation": conversation.key, "of_speaker_id": character}
    place |= {"open_scope": scope_of(conversation), "own_scope": scope}
    found = transaction.execute(_CARRIED, {**place, "before": before or BEYOND_ANY_KEY}).scalar()
    return Carried(**found) if found else Carried()


def trace_of(transaction: Transaction, world: int, message: StoredMessage) -> JsonObject | None:
    """The trace of a reply, or of the newest turn that answered any other message."""
    candidates = of_message(transaction, world, message.answers or message.key)
    keys = [turn.key for turn in candidates if message.kind != "character" or turn.reply == message.key]
    if not keys:
        return None
    return transaction.execute(
        sa.select(traces.c.trace).where(traces.c.world == world, traces.c.key == keys[-1])
    ).scalar()


def delete_old_traces(transaction: Transaction, days: float, most: int) -> int:
    # PostgreSQL's clock moves during a statement, so it would not use the index for it.
    oldest_kept = transaction.execute(sa.select(Now())).scalar_one() - days * 86400
    old = sa.select(traces.c.world, traces.c.key).where(traces.c.written < oldest_kept).limit(most)
    batch = sa.tuple_(traces.c.world, traces.c.key).in_(old.with_for_update(skip_locked=True))
    return transaction.execute(traces.delete().where(batch)).rowcount
