"""What one character has in one scope, as arrays. Only a cache: the database has the last word."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from greenroom.memory.recall.arrays import Rows, among, with_room
from greenroom.memory.recall.categories import Categories
from greenroom.memory.recall.postings import Postings
from greenroom.memory.recall.reading import Change
from greenroom.memory.recall.store import CATEGORIES, MESSAGE
from greenroom.memory.recall.vectors import Vectors
from greenroom.timeline.words import words

# A thread is a conversation, or the passages of one added memory. `position` is the key that puts it in time order.
_COLUMNS = {
    "memory": np.int64,
    "position": np.int64,
    "thread": np.int64,
    "speaker": np.int32,
    "seconds": np.int64,
    "start": np.int32,
    "stop": np.int32,
    "traits": np.int16,
    "live": np.bool_,
}
_BYTES_BESIDE_A_ROW = 150
_BYTES_WHEN_EMPTY = 60_000


class Speaker(NamedTuple):
    """`role` is `player` or `character`."""

    role: str
    id: str
    name: str


_NOBODY = Speaker("", "", "")


class Shelf:
    def __init__(self, embedder: str) -> None:
        self.postings, self.vectors, self.categories = Postings(), Vectors(), Categories()
        self.speakers: dict[Speaker, int] = {}
        self.speakers_by_first_word: dict[str, list[Speaker]] = {}
        self.speakers_by_id: dict[tuple[str, str | None], list[Speaker]] = {}
        self.size = 0
        self._embedder = embedder
        self._columns: dict[str, NDArray[Any]] = {name: np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self._first_rows: dict[int, int] = {}
        self._order, self._order_keys = np.zeros(0, np.intp), np.zeros(0, np.complex128)

    @property
    def nbytes(self) -> int:
        indexes = self.postings.nbytes + self.vectors.nbytes + self.categories.nbytes
        columns = sum(column.nbytes for column in self._columns.values())
        return indexes + columns + self.size * _BYTES_BESIDE_A_ROW + _BYTES_WHEN_EMPTY

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    def apply(self, changes: Sequence[Change]) -> None:
        """Takes in new memories, and the present state of known ones. A memory's passages all come together."""
        first_new, new, terms = self.size, [], []
        rows, flags, embedded, vectors = [], [], [], []
        previous, row = None, 0
        for change in sorted((each for each in changes if each.start is not None), key=attrgetter("key", "start")):
            vector = change.vector if change.embedder == self._embedder else None
            if change.kind == CATEGORIES:
                self.categories.put(change.key, change.message, change.live, change.terms, vector)
                continue
            row = row + 1 if change.key == previous else self._first_rows.setdefault(change.key, self.size)
            previous = change.key
            if row == self.size:
                self.size += 1
                new.append(self._describe(change))
                terms.append(change.terms)
            rows.append(row)
            flags.append(change.live)
            if vector:
                embedded.append(row)
                vectors.append(vector)
        if new:
            for name, values in zip(_COLUMNS, zip(*new, strict=True), strict=True):
                self._columns[name] = with_room(self._columns[name], self.size)
                self._columns[name][first_new : self.size] = values
            self.postings.extend(first_new, terms)
        self["live"][rows] = flags
        self.vectors.put(embedded, vectors)

    def discard(self, keys: Collection[int]) -> None:
        self["live"][among(self["memory"], keys)] = False
        self.categories.discard(keys)

    def has_more_than(self, messages: Collection[int]) -> bool:
        """False for a short chat, all of which is in the prompt already."""
        known = set(messages)
        return any(position not in known for position in self["position"])

    def in_order(self, hidden: Collection[int], excluded: Collection[int]) -> Rows:
        """The live rows, thread by thread and each in time order, without these memories and these messages."""
        if len(self._order) < self.size:
            # Complex numbers sort by one part and then the other.
            known = len(self._order)
            keys = self["thread"][known:] + 1j * self["position"][known:]
            new = np.argsort(keys, kind="stable")
            at = self._order_keys.searchsorted(keys[new])
            self._order = np.insert(self._order, at, new + known)
            self._order_keys = np.insert(self._order_keys, at, keys[new])
        shown = self["live"].copy()
        for column, unwanted in (("memory", hidden), ("position", excluded)):
            if unwanted:
                late = np.flatnonzero(self[column] >= min(unwanted))
                shown[late[among(self[column][late], unwanted)]] = False
        return self._order.compress(shown.take(self._order))

    def _describe(self, change: Change) -> tuple[Any, ...]:
        if change.kind == MESSAGE:
            place, speaker = (
                (change.message, change.conversation),
                Speaker(change.role, change.speaker_id, change.speaker),
            )
        else:
            place, speaker = (change.key, change.key), _NOBODY
        if speaker not in self.speakers:
            self.speakers[speaker] = len(self.speakers)
            self.speakers_by_id.setdefault((speaker.role, speaker.id), []).append(speaker)
            for word in words(speaker.name)[:1]:
                self.speakers_by_first_word.setdefault(word, []).append(speaker)
        when = wall_seconds(change.at)
        return change.key, *place, self.speakers[speaker], when, change.start, change.stop, change.traits, True


def wall_seconds(at: str) -> int:
    """Seconds since 1970 by the speaker's own clock, so that "Monday" is their Monday."""
    return int(datetime.fromisoformat(at).replace(tzinfo=UTC).timestamp())
