"""Arrays that grow at their end. Views of what they held before stay valid."""

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged


class GrowingArray:
    def __init__(self, dtype: type, *initial: int) -> None:
        self._room: Array = np.array(initial, dtype)
        self.values = self._room

    def extend(self, values: Array) -> None:
        size = len(self.values)
        if size + len(values) > len(self._room):
            self._room = np.empty(2 * (size + len(values)), self._room.dtype)
            self._room[:size] = self.values
        self._room[size : size + len(values)] = values
        self.values = self._room[: size + len(values)]


class GrowingRagged:
    def __init__(self, dtype: type) -> None:
        self._data, self._offsets = GrowingArray(dtype), GrowingArray(np.int64, 0)

    @property
    def values(self) -> Ragged:
        return Ragged(self._data.values, self._offsets.values)

    def extend(self, rows: Ragged) -> None:
        self._offsets.extend(len(self._data.values) + rows.offsets[1:])
        self._data.extend(rows.data)
