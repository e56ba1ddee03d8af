"""Small helpers for the arrays of an index."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Rows: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]
Array = TypeVar("Array", bound=NDArray[Any])


def with_room(array: Array, rows: int) -> Array:
    """The array, or a longer copy padded with zeros. It grows by a share, so that appending stays cheap."""
    if rows <= len(array):
        return array
    grown: Any = np.zeros((rows + rows // 4, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown  # type: ignore[no-any-return]


def highest(values: NDArray[Any], count: int) -> Rows:
    """Where the `count` highest values are, in no order."""
    return np.arange(len(values)) if count >= len(values) else np.argpartition(values, -count)[-count:]
