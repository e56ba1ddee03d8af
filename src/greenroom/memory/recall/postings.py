"""An inverted index in one array: which rows hold a term."""

from collections.abc import Sequence

import numpy as np

from greenroom.memory.recall.arrays import Rows, with_room

_UNSORTED_MOST = 8192


class Postings:
    """An entry is a term's id above a row's number. New ones wait unsorted at the end until there are many."""

    def __init__(self) -> None:
        self._entries = np.zeros(0, np.uint64)
        self._size = self._sorted = 0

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

    def find(self, term: int) -> Rows:
        if self._size - self._sorted > _UNSORTED_MOST:
            self._entries[self._sorted : self._size].sort()
            # The stable sort merges two sorted runs in one pass.
            self._entries[: self._size].sort(kind="stable")
            self._sorted = self._size
        old, new = self._entries[: self._sorted], self._entries[self._sorted : self._size]
        low, high = np.uint64(term << 32), np.uint64(term << 32 | 0xFFFFFFFF)
        found = np.concatenate([old[old.searchsorted(low) : old.searchsorted(high)], new[(new >= low) & (new < high)]])
        return (found - low).astype(np.intp)
