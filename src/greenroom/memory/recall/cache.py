"""On SQLite: keeps the indexes that were last used, and catches them up from the database."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TypeVar

import sqlalchemy as sa

from greenroom.memory.recall import reading
from greenroom.memory.recall.index import MemoryIndex
from greenroom.memory.recall.reading import MemoryChange
from greenroom.memory.recall.tables import cache_epoch, memories, passages
from greenroom.storage.database import Database, Transaction
from greenroom.storage.schema import BEYOND_ANY_KEY
from greenroom.timeline.scopes import WORLD, Viewpoint

T = TypeVar("T")

PAGE = 4000
# Up to this many passages, the way to a thread and back is a good share of the work.
_FEW_TO_RANK, _FEW_TO_ADD = 5000, 100

_CLOCK = sa.select(
    cache_epoch.c.epoch, sa.select(sa.func.max(memories.c.changed)).where(memories.c.world == WORLD).scalar_subquery()
)


@dataclass
class CacheEntry:
    """The index has every change up to `seen`, which is a memory's `changed` and then its key."""

    viewpoint: Viewpoint
    index: MemoryIndex
    seen: tuple[int, int] = (0, BEYOND_ANY_KEY)
    catching_up: asyncio.Lock = field(default_factory=asyncio.Lock)
    nbytes: int = 0


class IndexCache:
    def __init__(self, database: Database, embedder: str, most_bytes: int) -> None:
        self._database, self._embedder, self._most_bytes = database, embedder, most_bytes
        self._entries: dict[Viewpoint, CacheEntry] = {}
        self._epoch = 0
        self._in_use = threading.Lock()

    async def current(self, viewpoint: Viewpoint) -> list[MemoryIndex]:
        """The circle's index, which all its players share, and then the private one if there is one."""
        while True:
            entries = [self._take(each) for each in dict.fromkeys([replace(viewpoint, private_player=None), viewpoint])]
            async with AsyncExitStack() as held:
                for entry in entries:
                    await held.enter_async_context(entry.catching_up)
                if await self._catch_up(entries):
                    self._trim(spared=len(entries))
                    return [entry.index for entry in entries]

    async def use(self, indexes: Sequence[MemoryIndex], work: Callable[[], T]) -> T:
        """Runs whatever reads or changes indexes: one at a time, and off the event loop unless they are small."""
        return await self._alone(work, quick=sum(index.size for index in indexes) <= _FEW_TO_RANK)

    def clear(self) -> None:
        self._entries = {}

    def _take(self, viewpoint: Viewpoint) -> CacheEntry:
        entry = self._entries.pop(viewpoint, None) or CacheEntry(viewpoint, MemoryIndex(self._embedder))
        self._entries[viewpoint] = entry
        return entry

    async def _catch_up(self, entries: Sequence[CacheEntry]) -> bool:
        """A page a transaction, so that a long first read does not hold up other players' writes.

        False if all indexes had to be dropped.
        """
        known = self._epoch
        while entries:
            epoch, last, pages = await self._database.read(_news, entries)
            if epoch != known:
                if epoch != self._epoch:
                    self.clear()
                    self._epoch = epoch
                return False
            for entry, page in zip(entries, pages, strict=True):
                if page:
                    await self._alone(partial(entry.index.apply, page), quick=len(page) <= _FEW_TO_ADD)
                full = len(page) >= PAGE
                entry.seen = max((row.changed, row.key) for row in page) if full else (last, BEYOND_ANY_KEY)
                entry.nbytes = entry.index.nbytes
            entries = [entry for entry in entries if entry.seen[1] != BEYOND_ANY_KEY]
        return True

    async def _alone(self, work: Callable[[], T], quick: bool) -> T:
        def alone() -> T:
            with self._in_use:
                return work()

        if not (quick and self._in_use.acquire(blocking=False)):
            return await asyncio.to_thread(alone)
        try:
            return work()
        finally:
            self._in_use.release()

    def _trim(self, spared: int) -> None:
        entries = self._entries
        excess = sum(entry.nbytes for entry in entries.values()) - self._most_bytes
        while excess > 0 and len(entries) > spared:
            excess -= entries.pop(next(iter(entries))).nbytes


def _news(transaction: Transaction, entries: Sequence[CacheEntry]) -> tuple[int, int, list[list[MemoryChange]]]:
    """The caches' epoch, the last change to a memory of the world, and the next page for each entry."""
    epoch, last = transaction.execute(_CLOCK, {"world": entries[0].viewpoint.world}).one()
    return (
        epoch,
        last or 0,
        [_page(transaction, entry) if entry.seen < (last or 0, BEYOND_ANY_KEY) else [] for entry in entries],
    )


def _page(transaction: Transaction, entry: CacheEntry) -> list[MemoryChange]:
    asked = {**entry.viewpoint.parameters, "changed": entry.seen[0], "key": entry.seen[1], "most": PAGE}
    changes = _changes(entry.viewpoint.private_player is not None)
    return list(map(MemoryChange._make, transaction.execute(changes, asked).all()))


@cache
def _changes(private: bool) -> reading.Select:
    changed = sa.bindparam("changed", type_=sa.BigInteger)
    page = (
        sa.select(*memories.c["key", "changed", "kind", "live", "message", "at"], *reading.OF_A_MESSAGE)
        .select_from(reading.WITH_MESSAGE)
        .where(reading.in_index(memories, private, memories.c.changed >= changed), reading.MAY_KNOW)
        .where(sa.or_(memories.c.changed > changed, memories.c.key > sa.bindparam("key")))
        .order_by(memories.c.changed, memories.c.key)
        .limit(sa.bindparam("most"))
        .subquery()
    )
    return sa.select(page, *passages.c[reading.OF_A_PASSAGE]).outerjoin_from(
        page, passages, sa.and_(passages.c.world == WORLD, passages.c.memory == page.c.key)
    )
