"""Vectors at 8 bits a dimension, in the database and in memory."""

from collections.abc import Sequence

import numpy as np

from greenroom.memory.embedding import Floats
from greenroom.memory.recall.arrays import Rows, with_room

# Rows are widened to floats a few at a time, so that the copy stays in the processor's cache.
_BLOCK = 512


def pack(vector: Floats) -> bytes:
    """Only the direction is kept."""
    return bytes(np.rint(vector * (127 / max(float(np.abs(vector).max()), 1e-12))).astype(np.int8).tobytes())


class Vectors:
    """A matrix in which any row may be missing."""

    def __init__(self) -> None:
        self._levels = np.zeros((0, 0), np.int8)
        self._scales = np.zeros(0, np.float32)

    @property
    def nbytes(self) -> int:
        return self._levels.nbytes + self._scales.nbytes

    def put(self, rows: Sequence[int], packed: Sequence[bytes]) -> None:
        if not rows:
            return
        width = len(packed[-1])
        if width != self._levels.shape[1]:
            self._levels, self._scales = np.zeros((0, width), np.int8), np.zeros(0, np.float32)
        # A model that was replaced under the same name may have left vectors of another width.
        fitting = b"".join(each if len(each) == width else bytes(width) for each in packed)
        levels = np.frombuffer(fitting, np.int8).reshape(-1, width)
        self._levels, self._scales = with_room(self._levels, max(rows) + 1), with_room(self._scales, max(rows) + 1)
        lengths = np.linalg.norm(levels.astype(np.float32), axis=1)
        self._levels[rows] = levels
        self._scales[rows] = np.where(lengths > 0, 1 / np.maximum(lengths, 1), 0)

    def cosines(self, query: Floats, rows: Rows) -> Floats:
        """The query's cosine with each of these rows: NaN for one that has no vector."""
        if len(query) != self._levels.shape[1] or not len(rows):
            return np.full(len(rows), np.nan, np.float32)
        size = int(rows.max()) + 1
        self._levels, self._scales = with_room(self._levels, size), with_room(self._scales, size)
        products = np.empty(size, np.float32)
        for start in range(0, size, _BLOCK):
            stop = min(start + _BLOCK, size)
            products[start:stop] = self._levels[start:stop].astype(np.float32) @ query
        scales = self._scales[:size]
        return np.where(scales > 0, products * scales, np.float32(np.nan)).take(rows)
