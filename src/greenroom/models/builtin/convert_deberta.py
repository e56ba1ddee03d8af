"""Builds an 8-bit ONNX graph of a DeBERTa-v3 classifier straight from its safetensors, without torch.

The graph reads one sequence. Besides its `tokens`, it takes the `distances` that occur between them, as rows of the
model's table of relative positions, and `pairs`, which picks one of those rows for each pair of tokens.
It gives the classifier's `logits`, and a `summary`: the tokens' mean, two thirds of the way through the layers.
"""

import math
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from greenroom.models.builtin.onnx_graph import Graph
from greenroom.models.builtin.weights import Floats, Weights
from greenroom.types import JsonObject

# A Hadamard matrix: a rotation that mixes 32 values evenly.
_MIX = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5) / math.sqrt(32)).astype(np.float32)
# ONNX's number for the type.
_FLOAT = 1


def convert(config: JsonObject, source: Path, folder: Path, report: Callable[[int, int], None]) -> None:
    """Writes `model.onnx`, and its weights beside it as they are made."""
    layers = config["num_hidden_layers"]
    with (folder / "weights.bin").open("wb") as store:
        graph = _Deberta(config, Weights([source]), store)
        hidden = graph.embed(lambda: report(0, layers))
        for layer in range(layers):
            hidden = graph.layer(hidden, f"deberta.encoder.layer.{layer}")
            if layer + 1 == layers * 2 // 3:
                graph.summarize(hidden)
            report(layer + 1, layers)
        graph.classify(hidden)
    inputs = {"tokens": ["n"], "distances": ["d"], "pairs": ["n", "n"]}
    (folder / "model.onnx").write_bytes(graph.model(inputs, {"logits": [1, None], "summary": [1, None]}))


class _Deberta(Graph):
    def __init__(self, config: JsonObject, weights: Weights, store: BinaryIO) -> None:
        super().__init__(store)
        self._source = weights
        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self._width = config["hidden_size"]
        self._evened: dict[str, tuple[str, str]] = {}
        table = weights["deberta.encoder.rel_embeddings.weight"]
        table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + self._epsilon)
        self._positions = (
            table * weights["deberta.encoder.LayerNorm.weight"] + weights["deberta.encoder.LayerNorm.bias"]
        )
        pairs = self.op("Unsqueeze", "pairs", self.integers([0]))
        self._pairs = self.op("Expand", pairs, self.integers([self._heads, 1, 1]))
        self._pairs_reversed = self.op("Transpose", self._pairs, perm=[0, 2, 1])

    def embed(self, report: Callable[[], None]) -> str:
        name = "deberta.embeddings.word_embeddings.weight"
        scales: list[Floats] = []

        def rows() -> Iterable[NDArray[np.int8]]:
            for block in self._source.blocks(name):
                report()
                levels, scale = _quantize(block, 127)
                scales.append(scale)
                yield levels

        table = self.weight_in_pieces(rows(), "int8", self._source.shapes[name])
        levels = self.op("Cast", self.op("Gather", table, "tokens"), to=_FLOAT)
        scale = self.op("Gather", self.weight(np.concatenate(scales)), "tokens")
        return self._norm(self.op("Mul", levels, scale), "deberta.embeddings")

    def layer(self, hidden: str, name: str) -> str:
        attended = self._linear(self._attend(hidden, f"{name}.attention.self"), f"{name}.attention.output.dense")
        hidden = self._norm(self.op("Add", attended, hidden), f"{name}.attention.output")
        inner = self.op("Gelu", self._linear(hidden, f"{name}.intermediate.dense"))
        return self._norm(self.op("Add", self._linear(inner, f"{name}.output.dense"), hidden), f"{name}.output")

    def summarize(self, hidden: str) -> None:
        self.op("ReduceMean", hidden, self.integers([0]), output="summary")

    def classify(self, hidden: str) -> None:
        pooled = self.op("Gelu", self._linear(self.op("Gather", hidden, self.integers([0])), "pooler.dense"))
        weight, bias = (self.weight(self._source[f"classifier.{part}"]) for part in ("weight", "bias"))
        self.op("Gemm", pooled, weight, bias, output="logits", transB=1)

    def _attend(self, hidden: str, name: str) -> str:
        """A score has three terms: content to content, content to position, and position to content."""
        by_head = self.integers([-1, self._heads, self._width // self._heads])
        query, key, value = (
            self.op(
                "Transpose", self.op("Reshape", self._linear(hidden, f"{name}.{part}_proj"), by_head), perm=[1, 0, 2]
            )
            for part in ("query", "key", "value")
        )
        content = self.op("MatMul", query, self.op("Transpose", key, perm=[0, 2, 1]))
        to_position = self._by_position(query, f"{name}.key_proj", self._pairs)
        from_position = self._by_position(key, f"{name}.query_proj", self._pairs_reversed)
        scores = self.op("Sum", content, to_position, self.op("Transpose", from_position, perm=[0, 2, 1]))
        scale = self.weight(np.array(1 / math.sqrt(3 * self._width / self._heads), np.float32))
        mixed = self.op("MatMul", self.op("Softmax", self.op("Mul", scores, scale)), value)
        return self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), self.integers([-1, self._width]))

    def _by_position(self, content: str, projection: str, pairs: str) -> str:
        # The projected positions do not depend on the text, so they are worked out here, once.
        table = self._positions @ self._source[f"{projection}.weight"].T + self._source[f"{projection}.bias"]
        halves = self.weight(table.reshape(len(table), self._heads, -1).astype(np.float16))
        rows = self.op("Cast", self.op("Gather", halves, "distances"), to=_FLOAT)
        scores = self.op("MatMul", content, self.op("Transpose", rows, perm=[1, 2, 0]))
        return self.op("GatherElements", scores, pairs, axis=2)

    def _linear(self, values: str, name: str) -> str:
        weight = self._source[f"{name}.weight"]
        if values not in self._evened:
            self._evened[values] = self._even_out(values, weight.shape[1])
        evened, peaks = self._evened[values]
        # Seven bits: with eight, the integer product overflows on processors that have only AVX2.
        levels, scales = _quantize((weight.reshape(-1, len(_MIX)) @ _MIX).reshape(weight.shape), 63)
        stored = self.weight(levels.T), self.weight(scales.ravel())
        product = self.op("com.microsoft.DynamicQuantizeMatMul", evened, *stored)
        return self.op("Add", self.op("Mul", product, peaks), self.weight(self._source[f"{name}.bias"]))

    def _even_out(self, values: str, width: int) -> tuple[str, str]:
        """The fast integer product has one scale for its whole input, which a few huge values would set.

        So those are spread over their neighbours by a rotation, which the weights undo, and each token is divided
        by its own peak. That is as exact as scales for small blocks, and twice as fast.
        """
        runs = self.op("Reshape", values, self.integers([-1, len(_MIX)]))
        mixed = self.op("Reshape", self.op("MatMul", runs, self.weight(_MIX)), self.integers([-1, width]))
        peaks = self.op("ReduceMax", self.op("Abs", mixed), self.integers([1]))
        return self.op("Div", mixed, peaks), peaks

    def _norm(self, values: str, name: str) -> str:
        weight, bias = (self.weight(self._source[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        return self.op("LayerNormalization", values, weight, bias, epsilon=self._epsilon)


def _quantize(values: Floats, top: int) -> tuple[NDArray[np.int8], Floats]:
    """Levels from -top to top, and a scale for each row."""
    scales = np.maximum(np.abs(values).max(-1, keepdims=True), 1e-12) / top
    return np.rint(values / scales).astype(np.int8), scales
