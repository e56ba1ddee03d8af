"""The entailment model: does a text show that a statement is true, show that it is false, or neither?"""

import json
import math
import shutil
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from greenroom.models.builtin.hub import Repository
from greenroom.models.builtin.runtime import open_model
from greenroom.models.builtin.work import Preparation, make_once

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_NAME = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
_REVISION = "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"
# Renamed whenever the graph changes, so that an older conversion is not loaded.
_CONVERTED = "entailment-1"
_MOST_TOKENS = 256
_POSITION_BUCKETS = 256
_FARTHEST = 511


class Probabilities(NamedTuple):
    """Probabilities that sum to one."""

    true: float
    open: float
    false: float


def fetch(folder: Path, work: Preparation) -> Path:
    source = Repository(_NAME, folder, _REVISION)

    def make(scratch: Path) -> None:
        config, tokenizer, weights = (
            source.download(file, work) for file in ("config.json", "tokenizer.json", "model.safetensors")
        )
        from greenroom.models.builtin.convert_deberta import convert

        scratch.mkdir()
        convert(json.loads(config.read_bytes()), weights, scratch, partial(work.report, "Preparing the judge"))
        shutil.copyfile(tokenizer, scratch / "tokenizer.json")

    converted = make_once(folder / _CONVERTED, make, work)
    shutil.rmtree(source.home, ignore_errors=True)
    return converted


class Entailment:
    """Loading and reading block."""

    def __init__(self, converted: Path) -> None:
        self._session, self._tokenizer = open_model(converted / "model.onnx", converted, _MOST_TOKENS)

    def count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def read(self, text: str, statement: str) -> Probabilities:
        odds = [math.exp(logit) for logit in self._run("logits", text, statement)]
        return Probabilities(*(each / sum(odds) for each in odds))

    def summarize(self, text: str, statement: str) -> list[float]:
        """What the model has made of the pair before its last layers narrow that down to a reading."""
        return self._run("summary", text, statement)

    def _run(self, output: str, text: str, statement: str) -> list[float]:
        import numpy as np

        tokens = np.array(self._tokenizer.encode(text, statement).ids, np.int64)
        distances, pairs = np.unique(relative_positions(len(tokens)), return_inverse=True)
        feed = {"tokens": tokens, "distances": distances, "pairs": pairs.reshape(len(tokens), -1).astype(np.int64)}
        values: list[float] = self._session.run([output], feed)[0][0].tolist()
        return values


def relative_positions(length: int) -> "NDArray[np.int64]":
    """DeBERTa's row for each pair of tokens: exact for near ones, in logarithmic steps for far ones."""
    import numpy as np

    near = _POSITION_BUCKETS // 2
    apart = np.subtract.outer(np.arange(length), np.arange(length))
    far = np.ceil(np.log(np.maximum(abs(apart), near) / near) / np.log(_FARTHEST / near) * (near - 1)) + near
    return (np.where(abs(apart) <= near, apart, far * np.sign(apart)) + _POSITION_BUCKETS).astype(np.int64)
