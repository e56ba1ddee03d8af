"""Reads safetensors one tensor at a time, so that converting a model never holds all of it in memory."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]

# numpy has no bfloat16; its bits are the top half of a float32's.
_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_BLOCK_ROWS = 8192


class Weights:
    """Raises ValueError or KeyError for a file that is damaged or holds something else."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.shapes: dict[str, tuple[int, ...]] = {}
        self._places: dict[str, tuple[Path, int, str]] = {}
        for file in files:
            with file.open("rb") as stream:
                size = int.from_bytes(stream.read(8), "little")
                if size > file.stat().st_size:
                    raise ValueError(f"{file.name} is not a safetensors file")
                header = json.loads(stream.read(size))
            header.pop("__metadata__", None)
            for name, entry in header.items():
                self.shapes[name] = tuple(entry["shape"])
                self._places[name] = (file, 8 + size + entry["data_offsets"][0], entry["dtype"])

    def __getitem__(self, name: str) -> Floats:
        return self._rows(name, 0, self.shapes[name][0])

    def blocks(self, name: str) -> Iterator[Floats]:
        """A large table, some rows at a time."""
        rows = self.shapes[name][0]
        for start in range(0, rows, _BLOCK_ROWS):
            yield self._rows(name, start, min(_BLOCK_ROWS, rows - start))

    def _rows(self, name: str, start: int, count: int) -> Floats:
        file, offset, kind = self._places[name]
        if kind not in _TYPES:
            raise ValueError(f"its weights are stored as {kind}")
        stored, row = np.dtype(_TYPES[kind]), self.shapes[name][1:]
        width = math.prod(row)
        values = np.fromfile(file, stored, count * width, offset=offset + start * width * stored.itemsize)
        if kind == "BF16":
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(count, *row)
