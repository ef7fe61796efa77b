"""A hash table over 64-bit keys, for looking up a whole array of them at once."""

import numpy as np

from deroman.models.arrays.jit import index, kernel, record_type, subkernel
from deroman.models.arrays.ragged import MIXER, Array

# Cells count from 1, so that an empty one is zeros.
_CELL = record_type([("key", np.int64), ("number", np.int32)], align=False)
_MIN_CELLS = 256
_QUICK_GROWTH = 1 << 16  # cells, up to which growing costs more than memory does


class Index:
    """Numbers 64-bit keys from 0 in the order in which it first meets them."""

    def __init__(self, keys: Array | None = None) -> None:
        self.size, expected = 0, 0 if keys is None else len(keys)
        self._cells = np.zeros(max(_MIN_CELLS, 1 << (expected * 8 // 5 + 1).bit_length()), _CELL)
        if keys is not None:
            self.add(keys)

    def find(self, keys: Array) -> Array:
        """Each key's number, or -1."""
        numbers = np.empty(len(keys), np.int32)
        _probe(self._cells, keys, numbers, numbers, 0, self.size, -1)
        return numbers

    def add(self, keys: Array) -> tuple[Array, Array]:
        """Each key's number, and where in `keys` the new ones first stand."""
        numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
        known, done = self.size, 0
        while True:
            room, new = len(self._cells) * 5 // 8, firsts[self.size - known :]
            done, self.size = _probe(self._cells, keys, numbers, new, done, self.size, room)
            if done == len(keys):
                return numbers, firsts[: self.size - known]
            grown = np.zeros(len(self._cells) * (4 if room < _QUICK_GROWTH else 2), _CELL)
            _move(self._cells, grown)
            self._cells = grown


@subkernel
def _place(cells: Array, key: int) -> int:
    """The key's cell, or the empty one where it belongs."""
    last = len(cells) - 1
    cell = ((key * MIXER) >> 32) & last
    while cells[index(cell)].number and cells[index(cell)].key != key:
        cell = (cell + 1) & last
    return index(cell)


@kernel
def _probe(
    cells: Array, keys: Array, numbers: Array, firsts: Array, start: int, size: int, room: int
) -> tuple[int, int]:
    """Look keys up from `start` on, adding new ones until there are `room`; if that is -1, none.

    Fills `numbers`, and `firsts` for new keys. Returns how many keys are done, and the new size.
    """
    added = 0
    for at in range(start, len(keys)):
        cell = cells[_place(cells, keys[index(at)])]
        if not cell.number and room >= 0:
            if size + added == room:
                return at, room
            firsts[added] = at
            added += 1
            cell.key, cell.number = keys[at], size + added
        numbers[index(at)] = cell.number - 1
    return len(keys), size + added


@kernel
def _move(cells: Array, target: Array) -> None:
    for at in range(len(cells)):
        if cells[at].number:
            cell = target[_place(target, cells[at].key)]
            cell.key, cell.number = cells[at].key, cells[at].number
