"""A cross-encoder, which reads a query and a passage together. Its 8-bit graph is built from safetensors."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from greenroom.models.builtin.hub import Repository
from greenroom.models.builtin.onnx_graph import Graph
from greenroom.models.builtin.runtime import open_model
from greenroom.models.builtin.weights import Weights
from greenroom.models.builtin.work import Preparation, make_once
from greenroom.types import JsonObject

NAME = "cross-encoder/ms-marco-MiniLM-L6-v2"
# Renamed whenever the graph changes, so that an older conversion is not loaded.
_CONVERTED = "reranker-1"
_MOST_TOKENS = 256


class Reranker:
    """Loading and scoring block."""

    def __init__(self, folder: Path, work: Preparation) -> None:
        source = Repository(NAME, folder)

        def make(scratch: Path) -> None:
            scratch.mkdir()
            shutil.copyfile(source.download("tokenizer.json", work), scratch / "tokenizer.json")
            config = json.loads(source.download("config.json", work).read_bytes())
            source_weights = Weights([source.download("model.safetensors", work)])
            with (scratch / "weights.bin").open("wb") as store:
                (scratch / "model.onnx").write_bytes(_Bert(config, source_weights, store).serialise())

        home = make_once(folder / _CONVERTED, make, work)
        shutil.rmtree(source.home, ignore_errors=True)
        self._session, self._tokenizer = open_model(home / "model.onnx", home, _MOST_TOKENS)

    def scores(self, query: str, passages: Sequence[str]) -> list[float]:
        """The log odds that each passage answers the query."""
        found = []
        for passage in passages:
            pair = self._tokenizer.encode(query, passage)
            columns = {"word": pair.ids, "token_type": pair.type_ids, "position": range(len(pair.ids))}
            feed = {name: np.array([values], np.int64) for name, values in columns.items()}
            found.append(float(self._session.run(None, feed)[0].item()))
        return found


class _Bert(Graph):
    """It reads one sequence, so it needs no mask."""

    def __init__(self, config: JsonObject, source: Weights, store: BinaryIO) -> None:
        super().__init__(store)
        self._config, self._source = config, source

    def serialise(self) -> bytes:
        word, kind, position = (
            self.op("Gather", self.weight(self._source[f"bert.embeddings.{name}_embeddings.weight"]), name)
            for name in ("word", "token_type", "position")
        )
        hidden = self._add_and_norm(word, self.op("Add", kind, position), "bert.embeddings")
        for layer in range(self._config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"bert.encoder.layer.{layer}")
        pooled = self._linear(self.op("Gather", hidden, self.integers(0), axis=1), "bert.pooler.dense")
        odds = self._linear(self.op("Tanh", pooled), "classifier")
        return self.model(dict.fromkeys(("word", "token_type", "position"), (1, "n")), {odds: (1, 1)})

    def _layer(self, hidden: str, name: str) -> str:
        parts = [self._linear(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attention = self.op("com.microsoft.MultiHeadAttention", *parts, num_heads=self._config["num_attention_heads"])
        attended = self._linear(attention, f"{name}.attention.output.dense")
        hidden = self._add_and_norm(attended, hidden, f"{name}.attention.output")
        inner = self.op("Gelu", self._linear(hidden, f"{name}.intermediate.dense"))
        return self._add_and_norm(self._linear(inner, f"{name}.output.dense"), hidden, f"{name}.output")

    def _linear(self, values: str, name: str) -> str:
        weight = self._source[f"{name}.weight"].T
        # Seven bits' worth of levels: with eight, sums overflow on processors that lack VNNI.
        scales = np.maximum(np.abs(weight).max(0), 1e-12) / 63
        levels, zeros = np.rint(weight / scales).astype(np.int8), np.zeros(len(scales), np.int8)
        bias = self._source[f"{name}.bias"]
        return self.op("com.microsoft.DynamicQuantizeMatMul", values, *map(self.weight, (levels, scales, zeros, bias)))

    def _add_and_norm(self, one: str, other: str, name: str) -> str:
        learnt = (self.weight(self._source[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        return self.op(
            "LayerNormalization", self.op("Add", one, other), *learnt, epsilon=self._config["layer_norm_eps"]
        )
