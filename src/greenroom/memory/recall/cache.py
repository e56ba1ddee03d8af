"""Keeps the indexes that were last used, and catches them up from the database."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, TypeVar

import sqlalchemy as sa

from greenroom.memory.recall import reading
from greenroom.memory.recall.index import MemoryChange, MemoryIndex
from greenroom.memory.recall.tables import cache_epoch, memories, passages
from greenroom.storage.database import Database, Transaction
from greenroom.storage.schema import key_counter
from greenroom.timeline.scopes import PLAYER, PRIVATE, PUBLIC, WORLD, Viewpoint
from greenroom.timeline.tables import messages

T = TypeVar("T")

PAGE = 4000
# Up to this many passages, the way to a thread and back is a good share of the work.
_FEW_TO_RANK, _FEW_TO_ADD = 5000, 100

# Above every mark that this database has given to what a statement sees.
_SQLITE_END = sa.select(key_counter.c.last + 1).scalar_subquery()
_POSTGRESQL_END = sa.literal_column("(SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint)", sa.BigInteger)
# The caches' epoch, and a mark below which every change is committed.
_SQLITE_CLOCK = sa.select(cache_epoch.c.epoch, _SQLITE_END)
# The planner cannot tell how large a world is, and would read whole tables to join a few changes.
_POSTGRESQL_CLOCK = sa.text("""
    SELECT epoch, pg_snapshot_xmin(pg_current_snapshot())::text::bigint,
        set_config('enable_hashjoin', 'off', true), set_config('enable_seqscan', 'off', true),
        set_config('enable_mergejoin', 'off', true), set_config('jit', 'off', true)
    FROM memory_cache_epoch
""")


@dataclass
class CacheEntry:
    """The index has every change below the mark `seen`."""

    viewpoint: Viewpoint
    index: MemoryIndex
    seen: int = 0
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
        read = self._database.peek if all(entry.seen for entry in entries) else self._database.read
        epoch, settled, pages = await read(_news, entries)
        for entry, first in zip(entries, pages, strict=True) if epoch == known else ():
            page = first
            while page:
                await self._alone(partial(entry.index.apply, page), quick=len(page) <= _FEW_TO_ADD)
                last = max((row.changed, row.key) for row in page)
                page = (await self._database.read(_news, [entry], last))[2][0] if len(page) >= PAGE else []
            entry.seen, entry.nbytes = settled, entry.index.nbytes
        if epoch != known and epoch != self._epoch:
            self.clear()
            self._epoch = epoch
        return epoch == known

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


def _news(
    transaction: Transaction, entries: Sequence[CacheEntry], after: tuple[int, int] | None = None
) -> tuple[int, int, list[list[MemoryChange]]]:
    """The clock, and each entry's next page. `after` is the `changed` and the key at which the last page ended."""
    on_postgresql, pages = transaction.on_postgresql, []
    epoch, settled, *_ = transaction.execute(_POSTGRESQL_CLOCK if on_postgresql else _SQLITE_CLOCK, {}).one()
    for entry in entries:
        changed, key = after or (entry.seen, 0)
        asked = {**entry.viewpoint.parameters, "changed": changed, "key": key, "most": PAGE}
        changes = _changes(entry.viewpoint.private_player is not None, on_postgresql, first=not entry.seen)
        pages.append(list(map(MemoryChange._make, transaction.execute(changes, asked).all())))
    return epoch, settled, pages


@cache
def _changes(private: bool, on_postgresql: bool, first: bool) -> sa.Select[*tuple[Any, ...]]:
    changed, key = (sa.bindparam(name, type_=sa.BigInteger) for name in ("changed", "key"))
    # Rows from a save file have another database's marks, which may lie ahead. Only the first read needs them.
    is_ours = sa.true() if first else memories.c.changed < (_POSTGRESQL_END if on_postgresql else _SQLITE_END)
    page = (
        sa.select(
            *memories.c["key", "changed", "kind", "live", "message", "at"],
            *messages.c["conversation", "speaker", "speaker_id"],
        )
        .add_columns(messages.c.kind.label("role"))
        .select_from(reading.WITH_MESSAGE)
        .where(_in_index(private, memories.c.changed >= changed, is_ours), reading.MAY_KNOW)
        .where(sa.or_(memories.c.changed > changed, memories.c.key > key))
        .order_by(memories.c.changed, memories.c.key)
        .limit(sa.bindparam("most"))
        .subquery()
    )
    return sa.select(page, *passages.c["start", "stop", "traits", "terms", "embedder", "vector"]).outerjoin_from(
        page, passages, sa.and_(passages.c.world == WORLD, passages.c.memory == page.c.key)
    )


def _in_index(private: bool, *also: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """The circle's rows, or else the others that a private talk may draw on.

    This only says which indexes to walk, so each branch is whole. `MAY_KNOW` decides.
    """
    ours = sa.and_(memories.c.world == WORLD, *also)
    if not private:
        return sa.and_(ours, memories.c.scope == PUBLIC)
    return sa.and_(ours, memories.c.scope == PRIVATE) | sa.and_(
        ours, memories.c.player == PLAYER, memories.c.scope != PUBLIC
    )
