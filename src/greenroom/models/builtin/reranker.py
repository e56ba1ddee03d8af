"""A cross-encoder, which reads a query and a passage together. Its 8-bit graph is built from safetensors."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from greenroom.models.builtin.hub import Repository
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
            graph = _Bert(config, Weights([source.download("model.safetensors", work)]))
            (scratch / "model.onnx").write_bytes(graph.serialise())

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


class _Bert:
    """Writes the graph in ONNX's text syntax. It reads one sequence, so it needs no mask."""

    def __init__(self, config: JsonObject, weights: Weights) -> None:
        self._config, self._weights = config, weights
        self._lines: list[str] = []
        self._tensors: dict[str, Any] = {}

    def serialise(self) -> bytes:
        from onnx import numpy_helper, parser

        word, kind, position = (
            self._step("Gather", self._weights[f"bert.embeddings.{name}_embeddings.weight"], name)
            for name in ("word", "token_type", "position")
        )
        hidden = self._add_and_norm(word, self._step("Add", kind, position), "bert.embeddings")
        for layer in range(self._config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"bert.encoder.layer.{layer}")
        pooled = self._linear(self._step("Gather<axis=1>", hidden, np.array(0, np.int64)), "bert.pooler.dense")
        odds = self._linear(self._step("Tanh", pooled), "classifier")
        model = parser.parse_model(
            '<ir_version: 10, opset_import: ["" : 20, "com.microsoft" : 1]>\n'
            f"bert (int64[1, n] word, int64[1, n] token_type, int64[1, n] position) => (float[1, 1] {odds})\n"
            "{\n" + "\n".join(self._lines) + "\n}"
        )
        model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in self._tensors.items())
        return bytes(model.SerializeToString())

    def _layer(self, hidden: str, name: str) -> str:
        heads = self._config["num_attention_heads"]
        attend = f"com.microsoft.MultiHeadAttention<num_heads={heads}>"
        parts = [self._linear(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self._linear(self._step(attend, *parts), f"{name}.attention.output.dense")
        hidden = self._add_and_norm(attended, hidden, f"{name}.attention.output")
        inner = self._step("Gelu", self._linear(hidden, f"{name}.intermediate.dense"))
        return self._add_and_norm(self._linear(inner, f"{name}.output.dense"), hidden, f"{name}.output")

    def _linear(self, values: str, name: str) -> str:
        weight = self._weights[f"{name}.weight"].T
        # Seven bits' worth of levels: with eight, sums overflow on processors that lack VNNI.
        scales = np.maximum(np.abs(weight).max(0), 1e-12) / 63
        levels, zeros = np.rint(weight / scales).astype(np.int8), np.zeros(len(scales), np.int8)
        bias = self._weights[f"{name}.bias"]
        return self._step("com.microsoft.DynamicQuantizeMatMul", values, levels, scales, zeros, bias)

    def _add_and_norm(self, one: str, other: str, name: str) -> str:
        norm = f"LayerNormalization<epsilon={self._config['layer_norm_eps']:.1e}>"
        learnt = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self._step(norm, self._step("Add", one, other), *learnt)

    def _step(self, operator: str, *inputs: Any) -> str:
        """An input is the name of an earlier result, or an array."""
        output = f"v{len(self._lines)}"
        names = [each if isinstance(each, str) else f"{output}_{number}" for number, each in enumerate(inputs)]
        self._tensors |= {name: each for name, each in zip(names, inputs, strict=True) if not isinstance(each, str)}
        self._lines.append(f"{output} = {operator}({', '.join(names)})")
        return output
