"""On PostgreSQL: the turns that each process has under way, for the others to see.

The lease alone keeps two replies apart. This makes them take it in order, and carries cancels to whoever must stop.
Each `TurnHandle` has a row, numbered in the column `ticket`.
The row has the `place` of its present turn, if any, and in `arrived` that of its first.
"""

import asyncio
import itertools
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import sqlalchemy as sa

from greenroom.errors import StorageError
from greenroom.storage.database import Database, Transaction
from greenroom.timeline.conversations import Conversation

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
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


class QueueEntry(NamedTuple):
    """`turn` counts a handle's turns, each of which goes to the back of the line. It is 0 between them."""

    ticket: int
    world: int
    conversation: int
    message: str
    answers: str
    remark: bool
    turn: int


class QueueStatus(NamedTuple):
    """What other processes mean for a handle. `cancelled` is "keep" or "discard"."""

    cancelled: str | None = None
    behind: bool | None = None
    has_twin: bool | None = None
    gives_way: bool | None = None


def exchange(
    transaction: Transaction,
    process: str,
    changed: Sequence[tuple[QueueEntry, bool]],
    ended: Collection[int],
    renew: bool,
) -> dict[int, QueueStatus]:
    """Publishes the entries that changed, each with whether it keeps its place, and returns each entry's status."""
    ours = {"process": process}
    if ended:
        transaction.execute(_LEAVE, {**ours, "tickets": [*ended]})
    if changed:
        transaction.execute(_PUT, [{**ours, **entry._asdict(), "keeps_place": keeps} for entry, keeps in changed])
    if renew:
        transaction.execute(_RENEW, ours)
        transaction.execute(_SWEEP)
    return {ticket: QueueStatus(*news) for ticket, *news in transaction.execute(_NEWS, ours).all()}


def elsewhere(transaction: Transaction, process: str, conversation: Conversation, message: str | None) -> Sequence[Any]:
    """Other processes' entries for this message, or for any."""
    where = {"world": conversation.world, "conversation": conversation.key}
    return transaction.execute(_ELSEWHERE, {"process": process, "message": message, **where}).all()


def cancel(transaction: Transaction, process: str, ticket: int, keep: bool) -> None:
    """One a transaction: holding one row while waiting for another could deadlock with their renewal."""
    transaction.execute(_CANCEL, {"process": process, "ticket": ticket, "how": "keep" if keep else "discard"})


class _Handle(Protocol):
    """What the line needs of a `TurnHandle`."""

    message: str
    answers: str
    remarking: bool

    def cancel(self, keep: bool) -> bool: ...

    def give_way(self) -> None: ...


@dataclass
class QueuePlace:
    """A handle's place in the line. `published` is its entry as the database has it."""

    number: int
    conversation: Conversation
    handle: _Handle
    wake: Callable[[], None]
    published: QueueEntry | None = None
    _turns: int = 0
    _in_turn: bool = False
    _behind_twin: bool = False
    _may_go: asyncio.Event = field(default_factory=asyncio.Event)

    @asynccontextmanager
    async def in_line(self) -> AsyncIterator[None]:
        """Waits for the turns that came earlier to other processes."""
        self._turns, self._in_turn = self._turns + 1, True
        self._may_go.clear()
        self.wake()
        try:
            await self._may_go.wait()
            yield
        finally:
            self._in_turn = False
            self.wake()

    @property
    def entry(self) -> QueueEntry | None:
        # A repeated request holds no place while it waits for the first, whose later turns would queue behind it.
        turn = self._turns if self._in_turn and not self._behind_twin else 0
        where, handle = (self.conversation.world, self.conversation.key), self.handle
        return (
            QueueEntry(self.number, *where, handle.message, handle.answers, handle.remarking, turn)
            if self._turns
            else None
        )

    def hear(self, published: QueueEntry, news: QueueStatus) -> None:
        self.published = published
        if news.cancelled:
            self.handle.cancel(news.cancelled == "keep")
        if news.gives_way:
            self.handle.give_way()
        self._behind_twin = bool(news.has_twin) and not self._may_go.is_set()
        if self.entry != published:
            self.wake()
        elif published.turn and not news.behind:
            self.go()

    def go(self) -> None:
        self._may_go.set()


class Peers:
    def __init__(self, database: Database) -> None:
        self._database, self._process = database, secrets.token_hex(8)
        self._numbers = itertools.count()
        self._places: dict[int, QueuePlace] = {}
        self._ended: set[int] = set()
        self._woken = asyncio.Event()
        self._loop: asyncio.Task[None] | None = None
        self._renewed = 0.0

    @contextmanager
    def join(self, conversation: Conversation, handle: _Handle) -> Iterator[QueuePlace]:
        number = next(self._numbers)
        self._places[number] = QueuePlace(number, conversation, handle, self._wake)
        try:
            yield self._places[number]
        finally:
            if self._places.pop(number).entry:
                self._ended.add(number)
                self._wake()

    def busy(self, transaction: Transaction, conversation: Conversation) -> bool:
        return bool(elsewhere(transaction, self._process, conversation, None))

    async def cancel(self, conversation: Conversation, message: str | None, keep: bool) -> bool:
        """Whether another process had such a turn running or waiting."""
        found = await self._database.read(elsewhere, self._process, conversation, message)
        for each in found:
            await self._database.write(cancel, each.process, each.ticket, keep)
        return any(each.place for each in found)

    async def aclose(self) -> None:
        """Leaves the line, so that nobody waits for this process's entries to run out."""
        if self._loop and not self._loop.done():
            self._loop.cancel()
            await asyncio.wait([self._loop])
            with suppress(StorageError):
                await self._database.write(exchange, self._process, [], [*self._ended, *self._places], False)

    def _wake(self) -> None:
        self._woken.set()
        if self._loop is None or self._loop.done():
            self._loop = asyncio.create_task(self._keep_in_touch())

    async def _keep_in_touch(self) -> None:
        while True:
            self._woken.clear()
            try:
                await self._exchange()
            except Exception as error:
                # The lease still keeps the turns apart, and tells them if the database is down.
                log.debug("The line of turns is out of reach: %s", error)
                self._ended.clear()
                for place in self._places.values():
                    place.go()
            if not (self._places or self._ended):
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._woken.wait()

    async def _exchange(self) -> None:
        entries = [(place, entry) for place in self._places.values() if (entry := place.entry)]
        changed = [
            (entry, place.published is not None and place.published.turn == entry.turn)
            for place, entry in entries
            if entry != place.published
        ]
        ended, began = set(self._ended), time.monotonic()
        renew = began - self._renewed > SECONDS / 3
        news = await self._database.write(exchange, self._process, changed, ended, renew)
        self._ended -= ended
        self._renewed = began if renew else self._renewed
        for place, entry in entries:
            place.hear(entry, news.get(place.number, QueueStatus()))
