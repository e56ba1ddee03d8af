"""The passages that one search may see, and how near each is to a query, in words and in meaning."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from greenroom.memory.embedding import Floats
from greenroom.memory.recall.index import Flags, MemoryIndex, Rows, Speaker
from greenroom.memory.recall.query import SearchQuery

_SECONDS_BETWEEN_SITTINGS = 3600
_SHORTLIST, _SAMPLE = 1000, 500
_MOST_TERMS = 24
_NEXT_TO = np.array([[-1], [1]])
# Statistics start from an imagined past, so that with three memories a word is still rare and a vector still near.
IMAGINED_PASSAGES, _IMAGINED_VECTORS, _USUAL_SPREAD = 100, 10, 0.1


class Passage(NamedTuple):
    position: int
    speaker: Speaker
    traits: int
    terms: list[int]
    vector: Floats | None


class SearchView:
    """A passage's number here is its *place*.

    What is dead, hidden or excluded has no place, so it is nobody's neighbour and counts in no statistic.
    """

    def __init__(self, indexes: Sequence[MemoryIndex], hidden: Collection[int], excluded: Collection[int]) -> None:
        self._indexes, self._hidden = indexes, hidden
        parts = [(index, index.in_order(hidden, excluded)) for index in indexes]
        # Most searches then have one part, which needs no joining.
        self._parts = [part for part in parts if len(part[1])] or parts[:1]
        self._columns: dict[str, NDArray[Any]] = {}
        *self._firsts, self.size = accumulate((len(rows) for _, rows in self._parts), initial=0)

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self._columns:
            self._columns[column] = self._joined(lambda index, rows: index[column].take(rows))
        return self._columns[column]

    def at(self, column: str, places: Rows) -> NDArray[np.int64]:
        """The same as `view[column][places]`, without laying out the whole column."""
        return self._picked(places, np.int64, lambda index, rows: index[column][rows])

    @cached_property
    def sittings(self) -> Rows:
        """A rising number for each run of a conversation that has no long pause in it."""
        threads, seconds = self["thread"], self["seconds"]
        breaks = (threads[1:] != threads[:-1]) | (np.abs(seconds[1:] - seconds[:-1]) > _SECONDS_BETWEEN_SITTINGS)
        edges = np.concatenate([[-1], breaks.nonzero()[0], [self.size - 1]])
        return np.arange(len(edges) - 1).repeat(edges[1:] - edges[:-1])

    def beside(self, places: Rows, steps: int | Rows) -> tuple[Rows, Flags]:
        """The places `steps` further on, and whether each is in the same thread. A column of steps gives a row each."""
        wanted, threads = places + steps, self["thread"]
        moved = np.minimum(np.maximum(wanted, 0), self.size - 1)
        return moved, (moved == wanted) & (threads[moved] == threads[places])

    def holders(self, terms: Sequence[int]) -> list[Rows]:
        """For each term, the places that hold it, in order."""
        pairs = []
        for index, places in self._places:
            numbers, rows = index.postings.find(terms)
            found = places[rows]
            pairs.append((numbers << 32 | found)[found >= 0])
        joined = np.sort(np.concatenate(pairs))
        edges, held = joined.searchsorted(np.arange(len(terms) + 1) << 32).tolist(), joined & 0xFFFFFFFF
        return [held[start:stop] for start, stop in pairwise(edges)]

    def cosines(self, vector: Floats, places: Rows) -> Floats:
        """NaN for a passage that has no vector yet."""
        return self._picked(places, np.float32, lambda index, rows: index.vectors.cosines(vector, rows))

    def likeliest(self, vector: Floats, count: int) -> Rows:
        """From each index, up to `count` places among which those nearest in meaning are likely to be."""
        parts = zip(self._parts, self._firsts, strict=True)
        return np.concatenate([first + index.vectors.likeliest(vector, rows, count) for (index, rows), first in parts])

    def spoken_by(self, speakers: Collection[Speaker]) -> Flags:
        def in_index(index: MemoryIndex, rows: Rows) -> Flags:
            chosen = np.zeros(len(index.speakers), np.bool_)
            chosen[[index.speakers[speaker] for speaker in speakers if speaker in index.speakers]] = True
            return chosen.take(index["speaker"].take(rows))

        return self._joined(in_index) if speakers else np.zeros(self.size, np.bool_)

    def passage(self, memory: int, start: int) -> Passage:
        index, row = next(
            (index, int(row))
            for index in self._indexes
            for row in np.flatnonzero((index["memory"] == memory) & (index["start"] == start))
        )
        position, speaker, traits = (int(index[column][row]) for column in ("position", "speaker", "traits"))
        terms, vector = index.postings.terms_of(row), index.vectors.direction(row)
        return Passage(position, [*index.speakers][speaker], traits, terms, vector)

    @cached_property
    def events(self) -> Flags:
        return self.spoken_by([each for index in self._indexes for each in index.speakers if each.role == "event"])

    def filed_under(self, terms: Sequence[int], vector: Floats | None) -> dict[int, int]:
        """The messages that were given this category, each with a record that says so."""
        found = (index.categories.like(terms, vector, self._hidden) for index in self._indexes)
        return {message: record for uses in found for record, message in uses.items()}

    @cached_property
    def _places(self) -> list[tuple[MemoryIndex, Rows]]:
        """For each index, each row's place, or -1."""
        tables = []
        for (index, rows), first in zip(self._parts, self._firsts, strict=True):
            places = np.full(index.size, -1)
            places[rows] = np.arange(first, first + len(rows))
            tables.append((index, places))
        return tables

    def _picked(self, places: Rows, kind: type, read: Callable[[MemoryIndex, Rows], NDArray[Any]]) -> NDArray[Any]:
        if len(self._parts) == 1:
            ((index, rows),) = self._parts
            return read(index, rows[places]).astype(kind, copy=False)
        found: NDArray[Any] = np.empty(places.shape, kind)
        for (index, rows), first in zip(self._parts, self._firsts, strict=True):
            own = (places >= first) & (places < first + len(rows))
            found[own] = read(index, rows[places[own] - first])
        return found

    def _joined(self, read: Callable[[MemoryIndex, Rows], NDArray[Any]]) -> NDArray[Any]:
        pieces = [read(index, rows) for index, rows in self._parts]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


class Closeness:
    """`scores` are z-scores, which suit any embedder. A passage that has no vector, or was not measured, is average."""

    def __init__(self, view: SearchView, vector: Floats | None) -> None:
        self._view, self._vector = view, vector
        self.cosines, self.scores = np.zeros((2, view.size), np.float32)
        self._measured = np.zeros(view.size, np.bool_)
        self.mean, self.spread = 0.0, _USUAL_SPREAD
        if vector is None or not view.size:
            return
        places = np.arange(0, view.size, -(-view.size // _SAMPLE))
        cosines = view.cosines(vector, places)
        known = cosines[~np.isnan(cosines)]
        self.mean = float(known.mean()) if len(known) else 0.0
        squares = ((known - self.mean) ** 2).sum() + _USUAL_SPREAD**2 * _IMAGINED_VECTORS
        self.spread = float(squares / (len(known) + _IMAGINED_VECTORS)) ** 0.5
        self._keep(places, cosines)
        if len(places) < view.size:
            self.measure(view.likeliest(vector, _SHORTLIST))

    def measure(self, places: Rows) -> None:
        places = places[~self._measured[places]]
        if self._vector is not None and len(places):
            self._keep(places, self._view.cosines(self._vector, places))

    def _keep(self, places: Rows, cosines: Floats) -> None:
        self._measured[places] = True
        known = ~np.isnan(cosines)
        self.cosines[places[known]] = cosines[known]
        self.scores[places[known]] = (cosines[known] - self.mean) / self.spread


class Term(NamedTuple):
    holders: Rows
    weight: float
    rarity: float


class SharedWords:
    """`terms` are the query's most telling ones that any passage holds. `scores` sum their worth for each passage."""

    def __init__(self, view: SearchView, query: SearchQuery) -> None:
        found = []
        for (term, weight), holders in zip(query.terms.items(), view.holders([*query.terms]), strict=True):
            places = holders
            if term in query.name_terms:
                # Next to its owner's message, a name is a greeting and not a subject.
                beside, there = view.beside(holders, _NEXT_TO)
                places = holders[~(there & view.spoken_by(query.named)[beside]).any(0)]
            if len(places):
                found.append(Term(places, weight, rarity(len(places), view.size + IMAGINED_PASSAGES)))
        self.terms = sorted(found, key=lambda term: -term.weight * term.rarity)[:_MOST_TERMS]
        # A longer query matches more, but is not that much surer.
        self.scale = 1 / math.sqrt(1 + sum(term.weight * term.rarity for term in self.terms))
        self.scores = np.zeros(view.size, np.float32)
        for each in self.terms:
            self.scores[each.holders] += each.weight * each.rarity * self.scale


def rarity(holding: int, size: int) -> float:
    """BM25's inverse document frequency."""
    return math.log1p((size - holding + 0.5) / (holding + 0.5))
