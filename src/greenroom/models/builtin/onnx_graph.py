"""Writes an ONNX graph, with its weights in a file beside it.

The `onnx` package would add 19 MB to every install for these few messages. The field numbers are those of `onnx.proto`.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

_TYPES = {"float32": 1, "int8": 3, "int64": 7, "float16": 10}
_OPERATOR_SETS = {"": 20, "com.microsoft": 1}
_IR_VERSION = 10
_ALIGNMENT = 64


class Graph:
    """Each step returns the name of its result. A dimension of a shape is a size, a name, or None for any."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def op(self, operator: str, *inputs: str, output: str = "", **attributes: float | list[int]) -> str:
        """An operator outside ONNX's own set is written with its domain, as in `com.microsoft.Gelu`."""
        domain, _, name = operator.rpartition(".")
        output = output or f"v{len(self._nodes)}"
        described = [_attribute(*each) for each in attributes.items()]
        self._nodes.append(_message({1: list(inputs), 2: output, 4: name, 5: described, 7: domain}))
        return output

    def integers(self, values: int | Sequence[int]) -> str:
        """Kept in the graph itself, where shape inference can read them."""
        array = np.array(values, np.int64)
        return self._constant(array.shape, "int64", {9: array.tobytes()})

    def weight(self, array: NDArray[Any]) -> str:
        return self.weight_in_pieces([array], array.dtype.name, array.shape)

    def weight_in_pieces(self, pieces: Iterable[NDArray[Any]], kind: str, shape: Sequence[int]) -> str:
        self._weights.write(bytes(-self._weights.tell() % _ALIGNMENT))
        offset = self._weights.tell()
        for piece in pieces:
            self._weights.write(piece.tobytes())
        place = {"location": Path(self._weights.name).name, "offset": offset, "length": self._weights.tell() - offset}
        return self._constant(shape, kind, {13: [_message({1: k, 2: str(v)}) for k, v in place.items()], 14: 1})

    def model(self, inputs: Mapping[str, Sequence[Any]], outputs: Mapping[str, Sequence[Any]]) -> bytes:
        """The shapes of the inputs, which are whole numbers, and of the outputs, which are floats."""
        ends = {11: [_value("int64", *each) for each in inputs.items()]}
        ends[12] = [_value("float32", *each) for each in outputs.items()]
        graph = _message({1: self._nodes, 2: "graph", 5: self._constants, **ends})
        sets = [_message({1: domain, 2: version}) for domain, version in _OPERATOR_SETS.items()]
        return _message({1: _IR_VERSION, 7: graph, 8: sets})

    def _constant(self, shape: Sequence[int], kind: str, data: dict[int, Any]) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(_message({1: list(shape), 2: _TYPES[kind], 8: name, **data}))
        return name


def _attribute(name: str, value: float | list[int]) -> bytes:
    field, kind = (8, 7) if isinstance(value, list) else (2, 1) if isinstance(value, float) else (3, 2)
    return _message({1: name, field: value, 20: kind})


def _value(kind: str, name: str, shape: Sequence[Any]) -> bytes:
    sizes = [_message({} if size is None else {2 if isinstance(size, str) else 1: size}) for size in shape]
    return _message({1: name, 2: _message({1: _message({1: _TYPES[kind], 2: _message({1: sizes})})})})


def _message(fields: Mapping[int, Any]) -> bytes:
    """Protocol Buffers' encoding. A list is a repeated field, and bytes may be another message."""
    pieces = []
    for number, given in fields.items():
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, int):
                pieces += [_varint(number << 3), _varint(value % 2**64)]
            elif isinstance(value, float):
                pieces += [_varint(number << 3 | 5), struct.pack("<f", value)]
            else:
                data = value.encode() if isinstance(value, str) else value
                pieces += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(pieces)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
