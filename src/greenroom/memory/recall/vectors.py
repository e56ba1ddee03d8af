"""Vectors at 8 bits a dimension, in the database and in memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from greenroom.memory.embedding import Floats
from greenroom.memory.recall.arrays import Rows, highest, with_room


def pack(vector: Floats) -> bytes:
    """Only the direction is kept."""
    return bytes(np.rint(vector * (127 / max(float(np.abs(vector).max()), 1e-12))).astype(np.int8).tobytes())


class Vectors:
    """A matrix in which any row may be missing, and the signs of its values for a quick first look."""

    def __init__(self) -> None:
        self._start_over(0)

    @property
    def nbytes(self) -> int:
        return self._levels.nbytes + self._scales.nbytes + sum(words.nbytes for words in self._signs)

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
        for words, new in zip(self._signs, _signs(levels), strict=True):
            words[places] = new

    def cosines(self, query: Floats, rows: Rows) -> Floats:
        """The query's cosine with each of these rows: NaN for one that has no vector."""
        if len(query) != self._levels.shape[1]:
            return np.full(len(rows), np.nan, np.float32)
        self._make_room(rows)
        products, scales = np.einsum("ij,j->i", self._levels.take(rows, 0), query), self._scales.take(rows)
        return np.where(scales > 0, products * scales, np.float32(np.nan))

    def likeliest(self, query: Floats, rows: Rows, count: int) -> Rows:
        """Where in `rows` the vectors are that share most signs with the query. Far quicker than `cosines`."""
        if len(rows) <= count or len(query) != self._levels.shape[1]:
            return np.arange(min(len(rows), count))
        self._make_room(rows)
        size = int(rows.max()) + 1
        shared = np.zeros(size, np.uint16)
        for words, own in zip(self._signs, _signs(query[None]), strict=True):
            shared += np.bitwise_count(words[:size] ^ ~own)
        shared *= self._scales[:size] > 0
        return highest(shared.take(rows).astype(np.int32), count)

    def _start_over(self, width: int) -> None:
        self._levels, self._scales = np.zeros((0, width), np.int8), np.zeros(0, np.float32)
        self._signs = [np.zeros(0, np.uint64) for _ in range(0, width, 64)]

    def _make_room(self, rows: Rows) -> None:
        size = int(rows.max(initial=0)) + 1
        self._levels, self._scales = with_room(self._levels, size), with_room(self._scales, size)
        self._signs = [with_room(words, size) for words in self._signs]


def _signs(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    """One row for each 64 dimensions, with a word for each vector."""
    padded = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), np.bool_)
    padded[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(padded, axis=1).view(np.uint64).T
