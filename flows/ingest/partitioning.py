"""Dividing work into bounded shares. Only the data decides, never the number of workers."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deroman.flows.store.identity import TEXT_BITS, Positions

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


def cuts(positions: Positions, sizes: NDArray[np.int64], limit: int) -> list[int]:
    """Where to cut rows, sorted by author, into even stretches of about the limit.

    A cut moves to the nearest change of author. It stays inside an author only if that leaves a
    quarter of a stretch of them on each side, which is plenty to learn their habits from.
    """
    before = np.concatenate([[0], np.cumsum(sizes)])
    stretches = -(-before[-1] // limit)
    authors = positions >> TEXT_BITS
    found = set()
    for stretch in range(1, stretches):
        row = min(int(np.searchsorted(before, before[-1] * stretch // stretches)), len(sizes) - 1)
        start = int(np.searchsorted(authors, authors[row], "left"))
        end = int(np.searchsorted(authors, authors[row], "right"))
        distance, edge = min((abs(before[edge] - before[row]), edge) for edge in (start, end))
        found.add(edge if distance <= limit / 4 else row)
    return sorted(found - {0, len(sizes)})
