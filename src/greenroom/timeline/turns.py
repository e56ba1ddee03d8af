"""What came of each message, so that it is answered once, and the trace that explains it."""

from dataclasses import asdict, dataclass, field

import sqlalchemy as sa

from greenroom.storage.database import Transaction
from greenroom.storage.schema import Now
from greenroom.timeline import records
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.records import Series
from greenroom.timeline.tables import traces, turns
from greenroom.types import JsonObject


@dataclass(frozen=True)
class Carried:
    """What a turn leaves for the character's next.

    Beginning the history at the same key lets a server reuse its cache. `count` messages were heard up to the key
    `counted_to`, which lore's timers go by. `silence` is a note of why the character said nothing.
    """

    history_start: int = 0
    lore_timers: JsonObject = field(default_factory=dict)
    count: int = 0
    counted_to: int = 0
    silence: str = ""


@dataclass(frozen=True)
class StoredTurn:
    """`outcome` is the Turn without its reply."""

    key: int
    reply: int
    outcome: JsonObject


def add(
    transaction: Transaction,
    conversation: Conversation,
    character: str,
    message: StoredMessage,
    reply: StoredMessage,
    outcome: JsonObject,
    carried: Carried,
    trace: JsonObject | None,
) -> None:
    values = {"message": message.key, "reply": reply.key, "carried": asdict(carried), "outcome": outcome}
    made_from = [message.revision, reply.revision]
    key = records.add(transaction, _series(conversation, character), turns, values, made_from, reply.key)
    if trace:
        transaction.execute(
            traces.insert().values(written=Now()), {"world": conversation.world, "key": key, "trace": trace}
        )


def of_message(transaction: Transaction, world: int, message: int) -> list[StoredTurn]:
    """Every turn that answered the message, on any branch, oldest first."""
    found = sa.select(*turns.c["key", "reply", "outcome"]).where(turns.c.world == world, turns.c.message == message)
    return sorted((StoredTurn(*row) for row in transaction.execute(found)), key=lambda turn: turn.key)


def carried(transaction: Transaction, conversation: Conversation, character: str, before: int | None) -> Carried:
    last = _series(conversation, character).newest(transaction, turns, before)
    return Carried(**last.carried) if last else Carried()


def trace_of(transaction: Transaction, world: int, message: StoredMessage) -> JsonObject | None:
    """The trace of a reply, or of the newest turn that answered a player's message."""
    candidates = of_message(transaction, world, message.answers or message.key)
    keys = [turn.key for turn in candidates if message.kind == "player" or turn.reply == message.key]
    if not keys:
        return None
    return transaction.execute(
        sa.select(traces.c.trace).where(traces.c.world == world, traces.c.key == keys[-1])
    ).scalar()


def _series(conversation: Conversation, character: str) -> Series:
    return Series.of(conversation.world, "turn", conversation.key, character)
