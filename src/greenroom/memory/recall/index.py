"""One character's memories in one scope, as arrays. Only a cache: the database has the last word."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from greenroom.memory.embedding import Floats
from greenroom.memory.recall.store import CATEGORIES, MESSAGE
from greenroom.timeline.words import words

Rows: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]
Array = TypeVar("Array", bound=NDArray[Any])

_NEW_AT_MOST = 8192

# Two categories this close in meaning are one.
_SAME_MEANING = 0.7
_BYTES_A_USE = 200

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


def with_room(array: Array, rows: int) -> Array:
    """The array, or a longer copy padded with zeros. It grows by a share, so that appending stays cheap."""
    if rows <= len(array):
        return array
    grown: Any = np.zeros((rows + rows // 4, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown  # type: ignore[no-any-return]


def among(values: NDArray[Any], wanted: Collection[int]) -> Flags:
    """Like `np.isin`, which takes longer to choose its method than this takes to answer."""
    if not len(wanted):
        return np.zeros(values.shape, np.bool_)
    listed = np.sort(np.fromiter(wanted, np.int64, len(wanted)))
    return np.asarray(listed.take(listed.searchsorted(values), mode="clip") == values)


def highest(values: NDArray[Any], count: int) -> Rows:
    """Where the `count` highest values are, in no order."""
    if count >= len(values):
        return np.arange(len(values))
    # `argpartition` is slow where many values are equal, as most of ours are. A sort is not.
    least = np.sort(values)[-count]
    above = np.flatnonzero(values > least)
    return np.concatenate([above, np.flatnonzero(values == least)[len(above) - count :]])


class Postings:
    """An entry is a term's id above a row's number. New ones are sorted apart, at the end, until there are many."""

    def __init__(self) -> None:
        self._entries = np.zeros(0, np.uint64)
        self._size = self._sorted = self._looked_at = 0

    @property
    def nbytes(self) -> int:
        return self._entries.nbytes

    def extend(self, first_row: int, packed_terms: Sequence[bytes]) -> None:
        """Adds rows, each given as the bytes of its distinct `term_ids`."""
        ids = np.frombuffer(b"".join(packed_terms), "<u4").astype(np.uint64)
        rows = np.arange(first_row, first_row + len(packed_terms), dtype=np.uint64)
        end = self._size + len(ids)
        self._entries = with_room(self._entries, end)
        self._entries[self._size : end] = ids << 32 | np.repeat(rows, [len(each) // 4 for each in packed_terms])
        self._size = end

    def terms_of(self, row: int) -> list[int]:
        entries = self._entries[: self._size]
        return list((entries[entries.astype(np.uint32) == row] >> 32).tolist())

    def find(self, terms: Sequence[int]) -> tuple[Rows, Rows]:
        """For each use of any of them: the term's place in `terms`, and the row."""
        # The stable sort is quick where most is in order already, and merges two sorted runs in one pass.
        if self._looked_at < self._size:
            self._entries[self._sorted : self._size].sort(kind="stable")
            self._looked_at = self._size
        if self._size - self._sorted > _NEW_AT_MOST:
            self._entries[: self._size].sort(kind="stable")
            self._sorted = self._size
        lows = np.array(terms, np.uint64) << 32
        bounds = np.array([lows, lows | 0xFFFFFFFF])
        old, new = self._entries[: self._sorted], self._entries[self._sorted : self._size]
        starts, stops = np.concatenate([old.searchsorted(bounds), new.searchsorted(bounds) + len(old)], axis=1)
        counts = stops - starts
        places = np.arange(counts.sum()) + (stops - counts.cumsum()).repeat(counts)
        return (np.arange(2 * len(terms)) % max(len(terms), 1)).repeat(counts), self._entries[places].astype(
            np.uint32
        ).astype(np.intp)


def pack(vector: Floats) -> bytes:
    """Only the direction is kept."""
    return bytes(np.rint(vector * (127 / max(float(np.abs(vector).max()), 1e-12))).astype(np.int8).tobytes())


class Vectors:
    """A matrix in which any row may be missing, and the signs of its values for a quick first look."""

    def __init__(self) -> None:
        self._start_over(0)

    @property
    def nbytes(self) -> int:
        return self._levels.nbytes + self._scales.nbytes + sum(bits.nbytes for bits in self._signs)

    def put(self, rows: Sequence[int], packed: Sequence[bytes]) -> None:
        if not rows:
            return
        width = len(packed[-1])
        if width != self._levels.shape[1]:
            self._start_over(width)
        # A model that was replaced under the same name may have left vectors of another width.
        fitting = b"".join(each if len(each) == width else bytes(width) for each in packed)
        levels, places = np.frombuffer(fitting, np.int8).reshape(-1, width), np.array(rows)
        self._make_room(places)
        lengths = np.linalg.norm(levels.astype(np.float32), axis=1)
        self._levels[places] = levels
        self._scales[places] = np.where(lengths > 0, 1 / np.maximum(lengths, 1), 0)
        for bits, new in zip(self._signs, _signs(levels), strict=True):
            bits[places] = new

    def cosines(self, query: Floats, rows: Rows) -> Floats:
        """The query's cosine with each of these rows: NaN for one that has no vector."""
        if len(query) != self._levels.shape[1]:
            return np.full(len(rows), np.nan, np.float32)
        self._make_room(rows)
        products, scales = np.einsum("ij,j->i", self._levels.take(rows, 0), query), self._scales.take(rows)
        return np.where(scales > 0, products * scales, np.float32(np.nan))

    def direction(self, row: int) -> Floats | None:
        known = row < len(self._scales) and self._scales[row] > 0
        return self._levels[row] * self._scales[row] if known else None

    def likeliest(self, query: Floats, rows: Rows, count: int) -> Rows:
        """Where in `rows` the vectors are that share most signs with the query. Far quicker than `cosines`."""
        if len(rows) <= count or len(query) != self._levels.shape[1]:
            return np.arange(min(len(rows), count))
        self._make_room(rows)
        size = int(rows.max()) + 1
        shared = np.zeros(size, np.uint16)
        for bits, own in zip(self._signs, _signs(query[None]), strict=True):
            shared += np.bitwise_count(bits[:size] ^ ~own)
        shared *= self._scales[:size] > 0
        return highest(shared.take(rows).astype(np.int32), count)

    def _start_over(self, width: int) -> None:
        self._levels, self._scales = np.zeros((0, width), np.int8), np.zeros(0, np.float32)
        self._signs = [np.zeros(0, np.uint64) for _ in range(0, width, 64)]

    def _make_room(self, rows: Rows) -> None:
        size = int(rows.max(initial=0)) + 1
        self._levels, self._scales = with_room(self._levels, size), with_room(self._scales, size)
        self._signs = [with_room(bits, size) for bits in self._signs]


def _signs(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    """One row for each 64 dimensions, with a word for each vector."""
    padded = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), np.bool_)
    padded[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(padded, axis=1).view(np.uint64).T


class Categories:
    def __init__(self) -> None:
        self._numbers: dict[frozenset[int], int] = {}
        # For each category: the message that each live record gave it to.
        self._uses: list[dict[int, int]] = []
        self._vectors = Vectors()
        self._embedded: set[int] = set()

    @property
    def nbytes(self) -> int:
        return self._vectors.nbytes + sum(map(len, self._uses)) * _BYTES_A_USE

    def put(self, record: int, message: int, live: bool, terms: bytes, vector: bytes | None) -> None:
        number = self._numbers.setdefault(frozenset(np.frombuffer(terms, "<u4").tolist()), len(self._numbers))
        if number == len(self._uses):
            self._uses.append({})
        if live:
            self._uses[number][record] = message
        else:
            self._uses[number].pop(record, None)
        if vector and number not in self._embedded:
            self._embedded.add(number)
            self._vectors.put([number], [vector])

    def discard(self, records: Collection[int]) -> None:
        for uses in self._uses:
            for record in uses.keys() & records:
                del uses[record]

    def like(self, terms: Sequence[int], vector: Floats | None, hidden: Collection[int]) -> dict[int, int]:
        """The records that gave this category or a near-duplicate of it, each with its message."""
        numbers = {self._numbers.get(frozenset(terms), -1)} - {-1}
        if vector is not None:
            cosines = self._vectors.cosines(vector, np.arange(len(self._uses)))
            numbers.update(np.flatnonzero(cosines >= _SAME_MEANING).tolist())
        found: dict[int, int] = {}
        for number in numbers:
            found |= self._uses[number]
        for record in found.keys() & hidden:
            del found[record]
        return found


class MemoryChange(NamedTuple):
    """A passage, after the columns of its memory and its message. A memory with no text has a null `start`."""

    key: int
    changed: int
    kind: str
    live: bool
    message: int
    at: str
    conversation: int
    speaker: str
    speaker_id: str
    role: str
    start: int
    stop: int
    traits: int
    terms: bytes
    embedder: str | None
    vector: bytes | None


class Speaker(NamedTuple):
    """`role` is `player` or `character`."""

    role: str
    id: str
    name: str


_NOBODY = Speaker("", "", "")


class MemoryIndex:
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

    def apply(self, changes: Sequence[MemoryChange]) -> None:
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

    def _describe(self, change: MemoryChange) -> tuple[Any, ...]:
        if change.kind == MESSAGE:
            place = (change.message, change.conversation)
            speaker = Speaker(change.role, change.speaker_id, change.speaker)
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
