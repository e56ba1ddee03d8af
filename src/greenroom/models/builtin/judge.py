"""The built-in judge and sentiment rater: one entailment model, which does one thing at a time on a thread."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from greenroom.errors import ModelError
from greenroom.models.builtin import entailment, manner, verdict
from greenroom.models.builtin.embedder import Embedder
from greenroom.models.builtin.evidence import Ranker
from greenroom.models.builtin.hub import HubError
from greenroom.models.builtin.work import in_background
from greenroom.models.protocol import Progress
from greenroom.types import Answer, Line, Question, Rating

T = TypeVar("T")


class BuiltinJudge:
    lookahead = 1

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._folder, self._progress = folder, progress
        self._embedder = Embedder(folder, progress)
        self._ranker = Ranker(self._embedder.embed)
        self._model: entailment.Entailment | None = None
        self._thread = ThreadPoolExecutor(1, "greenroom-judge")
        self._starting, self._rating = asyncio.Lock(), asyncio.Lock()

    async def fetch(self) -> Path:
        try:
            converted = await in_background(partial(entailment.fetch, self._folder), self._progress)
            await self._embedder.fetch()
        except HubError as error:
            raise ModelError(
                f"The built-in judge is not on this computer yet. {error} "
                "Or name other models for judge and sentiment under [models]."
            ) from None
        return converted

    async def start(self) -> None:
        await self._started()

    async def aclose(self) -> None:
        """Frees the model, once the reading in hand has ended."""
        await self._run(lambda: None)
        self._model = None

    async def answer(self, transcript: Sequence[Line], questions: Sequence[Question]) -> list[Answer]:
        decide = partial(verdict.decide, await self._started(), self._ranker, transcript)
        return [await self._run(partial(decide, question)) for question in questions]

    async def rate(self, text: str) -> Rating:
        model = await self._started()
        # Ratings queue here rather than on the thread, so a question waits for one of them at most.
        async with self._rating:
            return await self._run(partial(manner.rate, model, text))

    async def _started(self) -> entailment.Entailment:
        async with self._starting:
            if self._model is None:
                self._model = await self._run(partial(self._load, await self.fetch()))
            return self._model

    def _load(self, converted: Path) -> entailment.Entailment:
        self._embedder.embed([])
        return entailment.Entailment(converted)

    async def _run(self, job: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, job)
