"""The passages that one search may see, side by side in the order that they were said."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from greenroom.memory.embedding import Floats
from greenroom.memory.recall.arrays import Flags, Rows
from greenroom.memory.recall.shelf import Shelf, Speaker

_SECONDS_BETWEEN_SITTINGS = 3600


class View:
    """A passage's number here is its *place*.

    What is dead, hidden or excluded has no place, so it is nobody's neighbour and counts in no statistic.
    """

    def __init__(self, shelves: Sequence[Shelf], hidden: Collection[int], excluded: Collection[int]) -> None:
        self._shelves, self._hidden = shelves, hidden
        self._parts = [(shelf, shelf.in_order(hidden, excluded)) for shelf in shelves]
        self._columns: dict[str, NDArray[Any]] = {}
        self.size = sum(len(rows) for _, rows in self._parts)

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self._columns:
            self._columns[column] = self._joined(lambda shelf, rows: shelf[column].take(rows))
        return self._columns[column]

    @cached_property
    def sittings(self) -> Rows:
        """A rising number for each run of a conversation that has no long pause in it."""
        breaks = (np.diff(self["thread"]) != 0) | (np.abs(np.diff(self["seconds"])) > _SECONDS_BETWEEN_SITTINGS)
        return np.concatenate([[0], np.cumsum(breaks)])

    def beside(self, places: Rows, step: int) -> tuple[Rows, Flags]:
        """The places `step` further on, and whether each is in the same thread."""
        moved = np.clip(places + step, 0, self.size - 1)
        return moved, (moved == places + step) & (self["thread"][moved] == self["thread"][places])

    def holders(self, term: int) -> Rows:
        """The places that hold the term, in order."""
        found = [places[shelf.postings.find(term)] for shelf, places in zip(self._shelves, self._places, strict=True)]
        joined = np.concatenate(found)
        return np.sort(joined[joined >= 0])

    def cosines(self, vector: Floats) -> Floats:
        """NaN for a passage that has no vector yet."""
        return self._joined(lambda shelf, rows: shelf.vectors.cosines(vector, rows))

    def spoken_by(self, speakers: Collection[Speaker]) -> Flags:
        def on_shelf(shelf: Shelf, rows: Rows) -> Flags:
            chosen = np.zeros(len(shelf.speakers), np.bool_)
            chosen[[shelf.speakers[speaker] for speaker in speakers if speaker in shelf.speakers]] = True
            return chosen.take(shelf["speaker"].take(rows))

        return self._joined(on_shelf) if speakers else np.zeros(self.size, np.bool_)

    def filed_under(self, terms: Sequence[int], vector: Floats | None) -> dict[int, int]:
        """The messages that were given this category, each with a record that says so."""
        found = (shelf.categories.like(terms, vector, self._hidden) for shelf in self._shelves)
        return {message: record for uses in found for record, message in uses.items()}

    @cached_property
    def _places(self) -> list[Rows]:
        """For each shelf, each row's place, or -1."""
        tables, first = [], 0
        for shelf, rows in self._parts:
            tables.append(np.full(shelf.size, -1))
            tables[-1][rows] = np.arange(first, first + len(rows))
            first += len(rows)
        return tables

    def _joined(self, read: Callable[[Shelf, Rows], NDArray[Any]]) -> NDArray[Any]:
        pieces = [read(shelf, rows) for shelf, rows in self._parts]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
