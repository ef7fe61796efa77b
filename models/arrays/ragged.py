"""Many strings, or rows of numbers, in two flat arrays."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deroman.models.arrays.jit import index, kernel, subkernel, wide

Array = NDArray[Any]
_LARGE = pa.large_string()
MIXER = 0x2545F4914F6CDD1D
"""An odd number that spreads a hash's bits when it is multiplied by it."""


def numbers_to_arrow(numbers: Array, present: Array | None = None) -> pa.Array:
    """Unlike `pyarrow.array`, this never imports pandas, which takes a third of a second."""
    buffers = [_validity(present), pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def presence(values: pa.Array | pa.ChunkedArray) -> Array:
    """Which values are not null."""
    if isinstance(values, pa.ChunkedArray):
        return np.concatenate([np.ones(0, bool), *map(presence, values.chunks)])
    if values.null_count in (0, len(values)):
        return np.full(len(values), not values.null_count)
    bits = np.unpackbits(np.frombuffer(values.buffers()[0], np.uint8), bitorder="little")
    return bits[values.offset : values.offset + len(values)].view(bool)


def _validity(present: Array | None) -> pa.Buffer | None:
    return None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))


def offsets_of(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, 0, np.int64, offsets[1:])
    return offsets


def row_sums(values: Array, offsets: Array) -> Array:
    """The sum of each row's whole numbers or truth values."""
    sums: Array = np.diff(offsets_of(values)[offsets])
    return sums


def ranges(starts: Array, lengths: Array) -> Array:
    """All of `range(start, start + length)` for each pair, end to end."""
    offsets = offsets_of(lengths)
    indices: Array = (starts - offsets[:-1]).repeat(lengths)
    indices += np.arange(len(indices))
    return indices


class Ragged(NamedTuple):
    """Row `i` is `data[offsets[i]:offsets[i + 1]]`. Strings are rows of UTF-8 bytes."""

    data: Array
    offsets: Array

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Ragged":
        encoded = list(map(str.encode, strings))
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls(np.frombuffer(bytearray().join(encoded), np.uint8), offsets_of(lengths))

    @classmethod
    def of_lines(cls, lines: bytes) -> "Ragged":
        """The reverse of `as_lines`."""
        data = np.frombuffer(lines, np.uint8)
        is_end = data == ord("\n")
        ends = is_end.nonzero()[0]
        return cls(data[~is_end], np.append(0, ends - np.arange(len(ends))))

    @classmethod
    def from_arrow(cls, strings: pa.Array | pa.ChunkedArray) -> "Ragged":
        """A copy of an Arrow array of strings. A null becomes an empty string."""
        if not len(strings):
            return cls.of([])
        if isinstance(strings, pa.ChunkedArray):
            return cls.join([cls.from_arrow(chunk) for chunk in strings.chunks])
        if strings.type not in (pa.string(), _LARGE):
            strings = strings.cast(_LARGE)
        _, offset_buffer, data = strings.buffers()
        offsets = np.frombuffer(
            offset_buffer,
            np.int64 if strings.type == _LARGE else np.int32,
            strings.offset + len(strings) + 1,
        )
        offsets = offsets[strings.offset :].astype(np.int64)
        content = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
        every = cls(content.copy(), offsets - offsets[0])
        if strings.null_count:
            return every.spans(every.offsets[:-1], every.lengths * presence(strings))
        return every

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.data for part in parts]), offsets_of(lengths))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        lengths: Array = self.offsets[1:] - self.offsets[:-1]
        return lengths

    def row_of_each(self) -> Array:
        """For each element of `data`, its row."""
        return np.arange(self.size).repeat(self.lengths)

    def take(self, rows: Array) -> "Ragged":
        starts = self.offsets[rows]
        return self.spans(starts, self.offsets[rows + 1] - starts)

    def spans(self, starts: Array, lengths: Array) -> "Ragged":
        """New rows cut out of `data`."""
        offsets = offsets_of(lengths)
        data = np.empty(offsets[-1], self.data.dtype)
        width = self.data.itemsize
        _copy(self.data.view(np.uint8), starts, offsets, width, data.view(np.uint8))
        return Ragged(data, offsets)

    def tails(self, rows: Array, skipped: Array) -> "Ragged":
        """Some rows, each without its first so many elements."""
        starts = self.offsets[rows] + skipped
        return self.spans(starts, self.offsets[rows + 1] - starts)

    def each_followed_by(self, last: Array | int) -> "Ragged":
        """The rows with one more element each."""
        offsets = self.offsets + np.arange(len(self.offsets))
        data, is_old = np.empty(offsets[-1], self.data.dtype), np.ones(offsets[-1], bool)
        data[offsets[1:] - 1], is_old[offsets[1:] - 1] = last, False
        data[is_old] = self.data
        return Ragged(data, offsets)

    def as_lines(self) -> bytes:
        """Strings without line breaks, each with one after it, for a pattern to search at once."""
        return self.each_followed_by(ord("\n")).data.tobytes()

    def slice(self, start: int, stop: int) -> "Ragged":
        offsets = self.offsets[start : stop + 1]
        return Ragged(
            self.data[offsets[0] : offsets[-1]], offsets - offsets[0] if start else offsets
        )

    def to_arrow(self, kind: pa.DataType = _LARGE, present: Array | None = None) -> pa.Array:
        """As `large_string`, or as `string` if that is asked for and they fit."""
        offsets = self.offsets
        if kind != _LARGE and len(self.data) < 2**31:
            offsets = offsets.astype(np.int32)
        else:
            kind = _LARGE
        buffers = [_validity(present), pa.py_buffer(offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(kind, self.size, buffers)

    def to_list(self) -> list[str]:
        strings: list[str] = self.to_arrow().to_pylist()
        return strings

    def hashes(self) -> Array:
        """64 bits for each string: enough to stand for it among billions."""
        return hash_spans(self.data, self.offsets[:-1], self.offsets[1:])


def hash_spans(data: Array, starts: Array, ends: Array) -> Array:
    hashes = np.empty(len(starts), np.int64)
    _hash(data, starts, ends, hashes)
    return hashes


@subkernel
def row_length(rows: Ragged, row: int) -> int:
    return wide(rows.offsets[index(row + 1)] - rows.offsets[index(row)])


@subkernel
def copy_span(source: Array, start: int, stop: int, target: Array, size: int) -> int:
    """Append part of `source` to the `size` elements of `target`, and return the new size."""
    for at in range(start, stop):
        target[index(size + at - start)] = source[index(at)]
    return size + stop - start


@subkernel
def copy_row(source: Ragged, row: int, target: Array, size: int) -> int:
    return copy_span(
        source.data, source.offsets[index(row)], source.offsets[index(row + 1)], target, size
    )


@kernel
def _copy(source: Array, starts: Array, offsets: Array, width: int, target: Array) -> None:
    """Fill row `i` of `target` from `starts[i]` on. Both are bytes, `width` to an element."""
    for row in range(len(starts)):
        shift = (starts[row] - offsets[row]) * width
        for at in range(offsets[row] * width, offsets[row + 1] * width):
            target[index(at)] = source[index(at + shift)]


@subkernel
def hash_span(data: Array, start: int, end: int) -> int:
    value = wide(0x243F6A8885A308D3)
    for at in range(start, end):
        value = (value ^ data[index(at)]) * MIXER
        value ^= (value >> 29) & 0x7FFFFFFFF
    return value


@kernel
def _hash(data: Array, starts: Array, ends: Array, hashes: Array) -> None:
    """Fill `hashes` with one for each span of `data`."""
    for row in range(len(hashes)):
        hashes[row] = hash_span(data, starts[row], ends[row])
