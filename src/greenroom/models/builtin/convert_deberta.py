"""Builds an 8-bit ONNX graph of a DeBERTa-v3 classifier straight from its safetensors, without torch.

The graph reads one sequence. Besides its `tokens`, it takes the `distances` that occur between them, as rows of the
model's table of relative positions, and `pairs`, which picks one of those rows for each pair of tokens.
It gives the classifier's `logits`, and a `summary`: the tokens' mean, two thirds of the way through the layers.
"""

import math
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from greenroom.models.builtin.weights import Floats, Weights
from greenroom.types import JsonObject

# A Hadamard matrix: a rotation that mixes 32 values evenly.
_MIX = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5) / math.sqrt(32)).astype(np.float32)
_ALIGNMENT = 4096


def convert(config: JsonObject, source: Path, folder: Path, report: Callable[[int, int], None]) -> None:
    """Writes `model.onnx`, and its weights beside it as they are made."""
    layers = config["num_hidden_layers"]
    with (folder / "weights.bin").open("wb") as store:
        graph = _Graph(config, Weights([source]), store)
        hidden = graph.embed(lambda: report(0, layers))
        for layer in range(layers):
            hidden = graph.layer(hidden, f"deberta.encoder.layer.{layer}")
            if layer + 1 == layers * 2 // 3:
                graph.summarize(hidden)
            report(layer + 1, layers)
        graph.classify(hidden)
    onnx.save(graph.model(), folder / "model.onnx")


class _Graph:
    def __init__(self, config: JsonObject, weights: Weights, store: BinaryIO) -> None:
        self._weights, self._store = weights, store
        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self._width = config["hidden_size"]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._evened: dict[str, tuple[str, str]] = {}
        table = weights["deberta.encoder.rel_embeddings.weight"]
        table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + self._epsilon)
        self._positions = (
            table * weights["deberta.encoder.LayerNorm.weight"] + weights["deberta.encoder.LayerNorm.bias"]
        )
        pairs = self._op("Unsqueeze", "pairs", self._integers(0))
        self._pairs = self._op("Expand", pairs, self._integers(self._heads, 1, 1))
        self._pairs_reversed = self._op("Transpose", self._pairs, perm=[0, 2, 1])

    def embed(self, report: Callable[[], None]) -> str:
        name = "deberta.embeddings.word_embeddings.weight"
        scales: list[Floats] = []

        def rows() -> Iterable[NDArray[np.int8]]:
            for block in self._weights.blocks(name):
                report()
                levels, scale = _quantize(block, 127)
                scales.append(scale)
                yield levels

        table = self._stored(rows(), TensorProto.INT8, self._weights.shapes[name])
        levels = self._op("Cast", self._op("Gather", table, "tokens"), to=TensorProto.FLOAT)
        scale = self._op("Gather", self._constant(np.concatenate(scales)), "tokens")
        return self._norm(self._op("Mul", levels, scale), "deberta.embeddings")

    def layer(self, hidden: str, name: str) -> str:
        attended = self._linear(self._attend(hidden, f"{name}.attention.self"), f"{name}.attention.output.dense")
        hidden = self._norm(self._op("Add", attended, hidden), f"{name}.attention.output")
        inner = self._op("Gelu", self._linear(hidden, f"{name}.intermediate.dense"))
        return self._norm(self._op("Add", self._linear(inner, f"{name}.output.dense"), hidden), f"{name}.output")

    def summarize(self, hidden: str) -> None:
        self._nodes.append(helper.make_node("ReduceMean", [hidden, self._integers(0)], ["summary"]))

    def classify(self, hidden: str) -> None:
        pooled = self._op("Gelu", self._linear(self._op("Gather", hidden, self._integers(0)), "pooler.dense"))
        weight, bias = (self._constant(self._weights[f"classifier.{part}"]) for part in ("weight", "bias"))
        self._nodes.append(helper.make_node("Gemm", [pooled, weight, bias], ["logits"], transB=1))

    def model(self) -> onnx.ModelProto:
        shapes = {"tokens": ["n"], "distances": ["d"], "pairs": ["n", "n"]}
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, shape) for name, shape in shapes.items()]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None]) for name in ("logits", "summary")]
        graph = helper.make_graph(self._nodes, "deberta", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=10)

    def _attend(self, hidden: str, name: str) -> str:
        """A score has three terms: content to content, content to position, and position to content."""
        by_head = self._integers(-1, self._heads, self._width // self._heads)
        query, key, value = (
            self._op(
                "Transpose", self._op("Reshape", self._linear(hidden, f"{name}.{part}_proj"), by_head), perm=[1, 0, 2]
            )
            for part in ("query", "key", "value")
        )
        content = self._op("MatMul", query, self._op("Transpose", key, perm=[0, 2, 1]))
        to_position = self._by_position(query, f"{name}.key_proj", self._pairs)
        from_position = self._by_position(key, f"{name}.query_proj", self._pairs_reversed)
        scores = self._op("Sum", content, to_position, self._op("Transpose", from_position, perm=[0, 2, 1]))
        scale = self._constant(np.array(1 / math.sqrt(3 * self._width / self._heads), np.float32))
        mixed = self._op("MatMul", self._op("Softmax", self._op("Mul", scores, scale)), value)
        return self._op("Reshape", self._op("Transpose", mixed, perm=[1, 0, 2]), self._integers(-1, self._width))

    def _by_position(self, content: str, projection: str, pairs: str) -> str:
        # The projected positions do not depend on the text, so they are worked out here, once.
        table = self._positions @ self._weights[f"{projection}.weight"].T + self._weights[f"{projection}.bias"]
        halves = self._constant(table.reshape(len(table), self._heads, -1).astype(np.float16))
        rows = self._op("Cast", self._op("Gather", halves, "distances"), to=TensorProto.FLOAT)
        scores = self._op("MatMul", content, self._op("Transpose", rows, perm=[1, 2, 0]))
        return self._op("GatherElements", scores, pairs, axis=2)

    def _linear(self, values: str, name: str) -> str:
        weight = self._weights[f"{name}.weight"]
        if values not in self._evened:
            self._evened[values] = self._even_out(values, weight.shape[1])
        evened, peaks = self._evened[values]
        # Seven bits: with eight, the integer product overflows on processors that have only AVX2.
        levels, scales = _quantize((weight.reshape(-1, len(_MIX)) @ _MIX).reshape(weight.shape), 63)
        stored = self._constant(levels.T), self._constant(scales.ravel())
        product = self._op("DynamicQuantizeMatMul", evened, *stored, domain="com.microsoft")
        return self._op("Add", self._op("Mul", product, peaks), self._constant(self._weights[f"{name}.bias"]))

    def _even_out(self, values: str, width: int) -> tuple[str, str]:
        """The fast integer product has one scale for its whole input, which a few huge values would set.

        So those are spread over their neighbours by a rotation, which the weights undo, and each token is divided
        by its own peak. That is as exact as scales for small blocks, and twice as fast.
        """
        runs = self._op("Reshape", values, self._integers(-1, len(_MIX)))
        mixed = self._op("Reshape", self._op("MatMul", runs, self._constant(_MIX)), self._integers(-1, width))
        peaks = self._op("ReduceMax", self._op("Abs", mixed), self._integers(1))
        return self._op("Div", mixed, peaks), peaks

    def _norm(self, values: str, name: str) -> str:
        weight, bias = (self._constant(self._weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        return self._op("LayerNormalization", values, weight, bias, epsilon=self._epsilon)

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def _integers(self, *values: int) -> str:
        self._constants.append(numpy_helper.from_array(np.array(values, np.int64), f"c{len(self._constants)}"))
        return self._constants[-1].name

    def _constant(self, array: NDArray[Any]) -> str:
        return self._stored([array], helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)

    def _stored(self, pieces: Iterable[NDArray[Any]], kind: int, shape: tuple[int, ...]) -> str:
        self._store.write(bytes(-self._store.tell() % _ALIGNMENT))
        offset = self._store.tell()
        for piece in pieces:
            self._store.write(piece.tobytes())
        tensor = TensorProto(name=f"c{len(self._constants)}", dims=shape, data_location=TensorProto.EXTERNAL)
        tensor.data_type = kind
        place = {"location": Path(self._store.name).name, "offset": offset, "length": self._store.tell() - offset}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return tensor.name


def _quantize(values: Floats, top: int) -> tuple[NDArray[np.int8], Floats]:
    """Levels from -top to top, and a scale for each row."""
    scales = np.maximum(np.abs(values).max(-1, keepdims=True), 1e-12) / top
    return np.rint(values / scales).astype(np.int8), scales
