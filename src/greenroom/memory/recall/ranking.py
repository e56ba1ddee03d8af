"""Scores every passage that may be known."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from greenroom.memory.embedding import Floats
from greenroom.memory.recall.shelf import Shelf
from greenroom.memory.recall.text import term_ids, terms


@dataclass(frozen=True)
class Hit:
    """`leans_on` are the other memories that lent it some of its score."""

    memory: int
    start: int
    stop: int
    score: float
    related: bool
    leans_on: list[int]


def rank(
    shelves: Sequence[Shelf],
    text: str,
    vector: Floats | None,
    hidden: Collection[int],
    excluded: Collection[int],
    k: int,
) -> list[Hit]:
    hits: dict[int, Hit] = {}
    for shelf in shelves:
        rows = shelf.in_order(hidden, excluded)
        scores = np.zeros(shelf.size)
        for term in set(term_ids(terms(text)).tolist()):
            found, _ = shelf.postings.find(term)
            scores[found] += np.log(1 + shelf.size / (len(found) + 0.5))
        scores = scores[rows] + (0 if vector is None else 8 * shelf.vectors.cosines(vector, rows)[0])
        for at in np.argsort(scores):
            memory, start, stop = (int(shelf[name][rows[at]]) for name in ("memory", "start", "stop"))
            hits[memory] = Hit(memory, start, stop, float(scores[at]), bool(scores[at] > 0), [])
    return sorted(hits.values(), key=lambda hit: -hit.score)[:k]
