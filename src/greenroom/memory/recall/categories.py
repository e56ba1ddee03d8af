"""The categories that a character's thoughts gave to its exchanges."""

from collections.abc import Collection, Sequence

import numpy as np

from greenroom.memory.embedding import Floats
from greenroom.memory.recall.vectors import Vectors

# Two categories this close in meaning are one.
_SAME_MEANING = 0.7
_BYTES_A_USE = 200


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
