"""Keeps this process's turns in the shared `line`, with one loop for all of them that runs while there are any."""

import asyncio
import itertools
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Protocol

from greenroom.errors import StorageError
from greenroom.storage.database import Database, Transaction
from greenroom.timeline.conversations import Conversation
from greenroom.turn import shared_queue
from greenroom.turn.shared_queue import Entry, News

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1


class Holder(Protocol):
    """What the line needs of a `Ticket`."""

    message: str
    answers: str
    remarking: bool

    def cancel(self, keep: bool) -> bool: ...

    def give_way(self) -> None: ...


@dataclass
class Stand:
    """A ticket's part in the line. `published` is its entry as the database has it."""

    number: int
    conversation: Conversation
    holder: Holder
    wake: Callable[[], None]
    published: Entry | None = None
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
    def entry(self) -> Entry | None:
        # A repeated request holds no place while it waits for the first, whose later turns would queue behind it.
        turn = self._turns if self._in_turn and not self._behind_twin else 0
        where, holder = (self.conversation.world, self.conversation.key), self.holder
        return (
            Entry(self.number, *where, holder.message, holder.answers, holder.remarking, turn) if self._turns else None
        )

    def hear(self, published: Entry, news: News) -> None:
        self.published = published
        if news.cancelled:
            self.holder.cancel(news.cancelled == "keep")
        if news.gives_way:
            self.holder.give_way()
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
        self._stands: dict[int, Stand] = {}
        self._ended: set[int] = set()
        self._woken = asyncio.Event()
        self._loop: asyncio.Task[None] | None = None
        self._renewed = 0.0

    @contextmanager
    def stand(self, conversation: Conversation, holder: Holder) -> Iterator[Stand]:
        number = next(self._numbers)
        self._stands[number] = Stand(number, conversation, holder, self._wake)
        try:
            yield self._stands[number]
        finally:
            if self._stands.pop(number).entry:
                self._ended.add(number)
                self._wake()

    def busy(self, transaction: Transaction, conversation: Conversation) -> bool:
        return bool(shared_queue.elsewhere(transaction, self._process, conversation, None))

    async def cancel(self, conversation: Conversation, message: str | None, keep: bool) -> bool:
        """Whether another process had such a turn running or waiting."""
        found = await self._database.read(shared_queue.elsewhere, self._process, conversation, message)
        for each in found:
            await self._database.write(shared_queue.cancel, each.process, each.ticket, keep)
        return any(each.place for each in found)

    async def aclose(self) -> None:
        """Leaves the line, so that nobody waits for this process's entries to run out."""
        if self._loop and not self._loop.done():
            self._loop.cancel()
            await asyncio.wait([self._loop])
            with suppress(StorageError):
                await self._database.write(
                    shared_queue.exchange, self._process, [], [*self._ended, *self._stands], False
                )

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
                for stand in self._stands.values():
                    stand.go()
            if not (self._stands or self._ended):
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._woken.wait()

    async def _exchange(self) -> None:
        entries = [(stand, entry) for stand in self._stands.values() if (entry := stand.entry)]
        changed = [
            (entry, stand.published is not None and stand.published.turn == entry.turn)
            for stand, entry in entries
            if entry != stand.published
        ]
        ended, began = set(self._ended), time.monotonic()
        renew = began - self._renewed > shared_queue.SECONDS / 3
        news = await self._database.write(shared_queue.exchange, self._process, changed, ended, renew)
        self._ended -= ended
        self._renewed = began if renew else self._renewed
        for stand, entry in entries:
            stand.hear(entry, news.get(stand.number, News()))
