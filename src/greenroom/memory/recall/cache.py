"""Keeps the shelves that were last used, and catches them up from the database."""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from greenroom.memory.recall import reading
from greenroom.memory.recall.reading import Change, Reader
from greenroom.memory.recall.shelf import Shelf
from greenroom.storage.database import Database
from greenroom.timeline.scopes import Viewpoint

T = TypeVar("T")

_ABOVE_ANY_KEY = 2**62


@dataclass
class Entry:
    reader: Reader
    shelf: Shelf
    seen: int = 0
    nbytes: int = 0
    catching_up: asyncio.Lock = field(default_factory=asyncio.Lock)

    def apply(self, changes: list[Change]) -> None:
        self.shelf.apply(changes)
        self.nbytes = self.shelf.nbytes


class Cache:
    def __init__(self, database: Database, embedder: str, most_bytes: int) -> None:
        self._database, self._embedder, self._most_bytes = database, embedder, most_bytes
        self._entries: dict[Viewpoint, Entry] = {}
        self._epoch = 0
        self._in_use = threading.Lock()

    async def current(self, viewpoint: Viewpoint) -> list[Entry]:
        """The circle's shelf, which all its players share, and then the private one if there is one."""
        epoch, changed = await self._database.read(reading.clock, viewpoint.world)
        if epoch != self._epoch:
            self.clear()
            self._epoch = epoch
        entries = [self._take(each) for each in dict.fromkeys([replace(viewpoint, private_player=None), viewpoint])]
        for entry in entries:
            async with entry.catching_up:
                if entry.seen < changed:
                    await self._catch_up(entry)
                    entry.seen = changed
        self._trim(spared=len(entries))
        return entries

    async def use(self, work: Callable[[], T]) -> T:
        """Runs whatever reads or changes a shelf: off the event loop, one at a time."""

        def alone() -> T:
            with self._in_use:
                return work()

        return await asyncio.to_thread(alone)

    def clear(self) -> None:
        self._entries = {}

    def _take(self, viewpoint: Viewpoint) -> Entry:
        entry = self._entries.pop(viewpoint, None) or Entry(Reader(viewpoint), Shelf(self._embedder))
        self._entries[viewpoint] = entry
        return entry

    async def _catch_up(self, entry: Entry) -> None:
        """A page a transaction, so that a long first read does not hold up other players' writes."""
        after: tuple[int, int] | None = (entry.seen, _ABOVE_ANY_KEY)
        while after:
            changes = await self._database.read(entry.reader.changes, after)
            if changes or not entry.nbytes:
                await self.use(partial(entry.apply, changes))
            after = max((row.changed, row.key) for row in changes) if len(changes) >= reading.PAGE else None

    def _trim(self, spared: int) -> None:
        entries = self._entries
        excess = sum(entry.nbytes for entry in entries.values()) - self._most_bytes
        while excess > 0 and len(entries) > spared:
            excess -= entries.pop(next(iter(entries))).nbytes
