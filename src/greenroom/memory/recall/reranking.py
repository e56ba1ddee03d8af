"""The optional second reading of the best matches, by a cross-encoder."""

import asyncio
from dataclasses import replace
from functools import partial
from pathlib import Path

from greenroom.errors import GreenroomError
from greenroom.memory.recall.store import Memory
from greenroom.models.builtin.reranker import Reranker
from greenroom.models.builtin.work import in_background
from greenroom.models.protocol import Progress

DEPTH = 30
# It is blended in, since it knows nothing of neighbours, speakers or dates.
_WEIGHT = 0.3
_SCORES_KEPT = 2000


class Reranking:
    """If the model cannot be had, the order stays as it was and `problem` says why."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._load = partial(in_background, partial(Reranker, folder), progress)
        self._model: Reranker | None = None
        self._busy = asyncio.Lock()
        # By hash, so that no words are kept. A turn's second search mostly meets the first one's pairs.
        self._scores: dict[int, float] = {}
        self.problem: str | None = None

    async def rerank(self, query: str, memories: list[Memory]) -> list[Memory]:
        best, rest = memories[:DEPTH], memories[DEPTH:]
        odds = await self._read(query, [f"{memory.speaker}: {memory.text}" for memory in best]) if best else None
        if odds is None:
            return memories
        # Only raising scores keeps these above the rest.
        raised = [
            replace(one, score=one.score + _WEIGHT * (own - min(odds))) for one, own in zip(best, odds, strict=True)
        ]
        return sorted(raised, key=lambda memory: -memory.score) + rest

    async def _read(self, query: str, passages: list[str]) -> list[float] | None:
        async with self._busy:
            if self._model is None and self.problem is None:
                try:
                    self._model = await self._load()
                except (GreenroomError, ValueError, KeyError) as error:
                    self.problem = f"Recall goes without its reranker. {error}"
            if self._model is None:
                return None
            if len(self._scores) > _SCORES_KEPT:
                self._scores.clear()
            unread = [passage for passage in passages if hash((query, passage)) not in self._scores]
            scores = await asyncio.to_thread(self._model.scores, query, unread)
            self._scores |= {hash((query, passage)): score for passage, score in zip(unread, scores, strict=True)}
            return [self._scores[hash((query, passage))] for passage in passages]
