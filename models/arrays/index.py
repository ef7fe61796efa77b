"""A hash table over 64-bit keys, for looking up a whole array of them at once."""

import numpy as np

from deroman.models.arrays.jit import kernel
from deroman.models.arrays.ragged import MIXER, Array

_EMPTY_CELLS = np.full((256, 2), -1, np.int64)  # a key, and its number or -1


class Index:
    """Numbers 64-bit keys from 0 in the order in which it first meets them."""

    def __init__(self, keys: Array | None = None) -> None:
        self.size = 0
        self._cells = _EMPTY_CELLS.copy()
        if keys is not None:
            self.add(keys)

    def find(self, keys: Array) -> Array:
        """Each key's number, or -1."""
        numbers = np.empty(len(keys), np.int32)
        _probe(self._cells, keys, numbers, numbers, self.size, -1)
        return numbers

    def add(self, keys: Array) -> tuple[Array, Array]:
        """Each key's number, and where in `keys` the new ones first stand."""
        numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
        known, done = self.size, 0
        while True:
            room = len(self._cells) // 2
            probed, size = _probe(
                self._cells,
                keys[done:],
                numbers[done:],
                firsts[self.size - known :],
                self.size,
                room,
            )
            if done:
                firsts[self.size - known : size - known] += done
            self.size, done = size, done + probed
            if done == len(keys):
                return numbers, firsts[: size - known]
            self._grow()

    def _grow(self) -> None:
        used = self._cells[self._cells[:, 1] >= 0]
        keys = np.empty(self.size, np.int64)
        keys[used[:, 1]] = used[:, 0]
        self._cells, self.size = np.full((4 * len(self._cells), 2), -1, np.int64), 0
        self.add(keys)


@kernel
def _probe(
    cells: Array, keys: Array, numbers: Array, firsts: Array, size: int, room: int
) -> tuple[int, int]:
    """Look keys up, adding new ones until `room` is reached; with a negative `room`, add none.

    Fills `numbers`, and `firsts` for new keys. Returns how many keys were done, and the new size.
    """
    last = len(cells) - 1
    added = 0
    for at in range(len(keys)):
        cell = ((keys[at] * MIXER) >> 32) & last
        while cells[cell, 1] >= 0 and cells[cell, 0] != keys[at]:
            cell = (cell + 1) & last
        if cells[cell, 1] < 0 and room >= 0:
            if size + added == room:
                return at, room
            cells[cell, 0] = keys[at]
            cells[cell, 1] = size + added
            firsts[added] = at
            added += 1
        numbers[at] = cells[cell, 1]
    return len(keys), size + added
