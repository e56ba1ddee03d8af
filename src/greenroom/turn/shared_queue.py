"""On PostgreSQL: the turns that each process has under way, for the others to see.

The lease alone keeps two replies apart. This makes them take it in order, and carries cancels to whoever must stop.
A ticket's row has the `place` of its present turn, if any, and in `arrived` that of its first.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from greenroom.storage.database import Transaction
from greenroom.timeline.conversations import Conversation

# As long as a lease: after a crash, a conversation waits this long at most.
SECONDS = 10

_UNTIL = f"clock_timestamp() + interval '{SECONDS} seconds'"
_PUT = sa.text(f"""
    INSERT INTO turns_underway (process, ticket, world, conversation, message, answers, remark, place, arrived, until)
    SELECT :process, :ticket, :world, :conversation, :message, :answers, :remark,
        CASE WHEN :turn > 0 THEN drawn END, drawn, {_UNTIL}
    FROM nextval('turn_places') AS drawn
    ON CONFLICT (process, ticket) DO UPDATE SET answers = excluded.answers, remark = excluded.remark,
        place = CASE WHEN :keeps_place THEN turns_underway.place ELSE excluded.place END
""")
_LEAVE = sa.text("DELETE FROM turns_underway WHERE process = :process AND ticket = ANY(:tickets)")
_RENEW = sa.text(f"UPDATE turns_underway SET until = {_UNTIL} WHERE process = :process")
_SWEEP = sa.text("""
    DELETE FROM turns_underway WHERE (process, ticket) IN (
        SELECT process, ticket FROM turns_underway WHERE until < now() - interval '1 minute' FOR UPDATE SKIP LOCKED
    )
""")
_NEWS = sa.text("""
    SELECT own.ticket, own.cancelled,
        bool_or(other.place < own.place),
        bool_or(other.message = own.message AND other.arrived < own.arrived),
        own.remark AND bool_or(
            other.place > own.place AND other.message <> own.message
            AND NOT other.remark AND other.place = other.arrived
        )
    FROM turns_underway AS own LEFT JOIN turns_underway AS other
        ON (other.conversation, other.world) = (own.conversation, own.world)
        AND other.process <> own.process AND other.until > now()
    WHERE own.process = :process AND (own.cancelled IS NOT NULL OR other.process IS NOT NULL)
    GROUP BY own.process, own.ticket
""")
_ELSEWHERE = sa.text("""
    SELECT process, ticket, place FROM turns_underway
    WHERE (conversation, world) = (:conversation, :world) AND process <> :process AND until > now()
        AND coalesce(CAST(:message AS varchar) IN (message, answers), true)
""")
_CANCEL = sa.text("UPDATE turns_underway SET cancelled = :how WHERE process = :process AND ticket = :ticket")


class Entry(NamedTuple):
    """`turn` counts a ticket's turns, each of which goes to the back of the line. It is 0 between them."""

    ticket: int
    world: int
    conversation: int
    message: str
    answers: str
    remark: bool
    turn: int


class News(NamedTuple):
    """What other processes mean for a ticket. `cancelled` is "keep" or "discard"."""

    cancelled: str | None = None
    behind: bool | None = None
    has_twin: bool | None = None
    gives_way: bool | None = None


def exchange(
    transaction: Transaction, process: str, changed: Sequence[tuple[Entry, bool]], ended: Collection[int], renew: bool
) -> dict[int, News]:
    """Publishes the entries that changed, each with whether it keeps its place, and returns the tickets' news."""
    ours = {"process": process}
    if ended:
        transaction.execute(_LEAVE, {**ours, "tickets": [*ended]})
    if changed:
        transaction.execute(_PUT, [{**ours, **entry._asdict(), "keeps_place": keeps} for entry, keeps in changed])
    if renew:
        transaction.execute(_RENEW, ours)
        transaction.execute(_SWEEP)
    return {ticket: News(*news) for ticket, *news in transaction.execute(_NEWS, ours).all()}


def elsewhere(transaction: Transaction, process: str, conversation: Conversation, message: str | None) -> Sequence[Any]:
    """Other processes' tickets for this message, or for any."""
    where = {"world": conversation.world, "conversation": conversation.key}
    return transaction.execute(_ELSEWHERE, {"process": process, "message": message, **where}).all()


def cancel(transaction: Transaction, process: str, ticket: int, keep: bool) -> None:
    """One a transaction: holding one row while waiting for another could deadlock with their renewal."""
    transaction.execute(_CANCEL, {"process": process, "ticket": ticket, "how": "keep" if keep else "discard"})
