"""Builds the 8-bit graph of a BERT model from its publisher's safetensors."""

import json
import shutil
from pathlib import Path
from typing import BinaryIO

import numpy as np

from greenroom.models.builtin.hub import Repository
from greenroom.models.builtin.onnx_graph import Graph
from greenroom.models.builtin.weights import Weights
from greenroom.models.builtin.work import Preparation, make_once
from greenroom.types import JsonObject

_FLOAT32 = 1


def converted(source: Repository, target: Path, work: Preparation) -> Path:
    """The folder with its `model.onnx` and `tokenizer.json`. The download is not kept."""

    def make(scratch: Path) -> None:
        scratch.mkdir()
        shutil.copyfile(source.download("tokenizer.json", work), scratch / "tokenizer.json")
        config = json.loads(source.download("config.json", work).read_bytes())
        weights = Weights([source.download("model.safetensors", work)])
        with (scratch / "weights.bin").open("wb") as store:
            (scratch / "model.onnx").write_bytes(_Bert(config, weights, store).serialise())

    home = make_once(target, make, work)
    shutil.rmtree(source.home, ignore_errors=True)
    return home


def inputs(tokens: list[int], types: list[int]) -> dict[str, object]:
    columns = {"word": tokens, "token_type": types, "position": range(len(tokens))}
    return {name: np.array([values], np.int64) for name, values in columns.items()}


class _Bert(Graph):
    """It reads one sequence, so it needs no mask."""

    def __init__(self, config: JsonObject, source: Weights, store: BinaryIO) -> None:
        super().__init__(store)
        self._config, self._source = config, source

    def serialise(self) -> bytes:
        """A classifier gives its log odds, and any other model a vector for each token."""
        classifies = "classifier.weight" in self._source.shapes
        top = "bert." if classifies else ""
        word, kind, position = (self._look_up(f"{top}embeddings", name) for name in ("word", "token_type", "position"))
        hidden = self._add_and_norm(word, self.op("Add", kind, position), f"{top}embeddings")
        for layer in range(self._config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"{top}encoder.layer.{layer}")
        given = dict.fromkeys(("word", "token_type", "position"), (1, "n"))
        if not classifies:
            return self.model(given, {hidden: (1, "n", self._config["hidden_size"])})
        pooled = self._linear(self.op("Gather", hidden, self.integers(0), axis=1), "bert.pooler.dense")
        return self.model(given, {self._linear(self.op("Tanh", pooled), "classifier"): (1, 1)})

    def _look_up(self, tables: str, name: str) -> str:
        """In 16 bits, since a multilingual vocabulary is most of its model."""
        table = f"{tables}.{name}_embeddings.weight"
        halves = (block.astype(np.float16) for block in self._source.blocks(table))
        rows = self.op("Gather", self.weight_in_pieces(halves, "float16", self._source.shapes[table]), name)
        return self.op("Cast", rows, to=_FLOAT32)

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
