"""Sentence vectors from MiniLM."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from greenroom.models.builtin.hub import Repository
from greenroom.models.builtin.runtime import open_model
from greenroom.models.builtin.work import Work, in_background
from greenroom.models.protocol import Progress

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    from greenroom.models.builtin.weights import Floats

_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MOST_TOKENS = 256


class Embedder:
    name = "Xenova/all-MiniLM-L6-v2"
    dimensions = 384

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._repository, self._progress = Repository(self.name, folder, _REVISION), progress
        self._model: tuple[InferenceSession, Tokenizer] | None = None
        self._loading = threading.Lock()

    async def fetch(self) -> Path:
        return await in_background(self._download, self._progress)

    def embed(self, texts: Sequence[str]) -> "Floats":
        """A row of length one for each text. It blocks, and fetches the model if that has not been done."""
        import numpy as np

        with self._loading:
            if self._model is None:
                self._model = open_model(self._download(Work(self._progress)), self._repository.home, _MOST_TOKENS)
        session, tokenizer = self._model
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        # One at a time: the model scales its 8-bit values over a whole batch, so neighbours would change a vector.
        for row, text in enumerate(texts):
            ids = np.array([tokenizer.encode(text).ids], np.int64)
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            mean = session.run(None, feed)[0][0].mean(0)
            vectors[row] = mean / np.linalg.norm(mean)
        return vectors

    def _download(self, work: Work) -> Path:
        self._repository.download("tokenizer.json", work)
        return self._repository.download("onnx/model_quantized.onnx", work)
