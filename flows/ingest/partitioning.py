"""Dividing work into bounded shares. Only the data decides, never the number of workers."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Item = TypeVar("Item")

ROW_BYTES = 100
"""About what a post's other columns take."""


def lengths(column: pa.ChunkedArray) -> NDArray[np.int64]:
    return np.asarray(pc.binary_length(column).fill_null(0), np.int64)


def weights(posts: pa.Table) -> NDArray[np.int64]:
    """About how many bytes of memory each post takes."""
    return lengths(posts["text"]) + lengths(posts["extra"]) + ROW_BYTES


def grouped(items: Iterable[Item], size: Callable[[Item], float], limit: float) -> list[list[Item]]:
    """Neighbours in groups within the limit. A larger item is a group by itself."""
    groups: list[list[Item]] = []
    total = 0.0
    for item in items:
        if not groups or total + size(item) > limit:
            groups.append([])
            total = 0.0
        groups[-1].append(item)
        total += size(item)
    return groups
