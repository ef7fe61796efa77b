"""Stretches of a file's bytes as Arrow arrays, and the file with those stretches replaced."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deroman.models.arrays.columns import Mask

Offsets = NDArray[np.int64]

_LF, _CR = b"\n\r"


def _line_ends(data: bytes) -> Mask:
    """Marks the first byte of each LF, CRLF or CR."""
    codes = np.frombuffer(data, np.uint8)
    ends: Mask = codes == _LF
    if b"\r" in data:
        returns = codes == _CR
        ends[1:] &= ~returns[:-1]
        ends |= returns
    return ends


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(_line_ends(data)))


def split_lines(data: bytes) -> tuple[Offsets, Offsets]:
    """Where each line starts and ends, without its line end."""
    codes, ends = np.frombuffer(data, np.uint8), np.flatnonzero(_line_ends(data))
    following = codes[np.minimum(ends + 1, len(data) - 1)]
    nexts = ends + 1 + ((codes[ends] == _CR) & (following == _LF))
    starts = np.append(0, nexts)
    if starts[-1] == len(data):
        return starts[:-1], ends
    return starts, np.append(ends, len(data))


def _indices(values: Offsets) -> pa.Array:
    # pa.array() would import pandas, which takes longer than converting a line.
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values)])


def _tiles(data: bytes, starts: Offsets, ends: Offsets, first: int, last: int) -> pa.Array:
    """`data[first:last]` as gap, span, gap, ..., gap, without a copy."""
    cuts = np.empty(2 * len(starts) + 2, np.int32)
    cuts[0], cuts[1:-1:2], cuts[2:-1:2], cuts[-1] = first, starts, ends, last
    buffers = [None, pa.py_buffer(cuts), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(cuts) - 1, buffers)


def cut(data: bytes, starts: Offsets, ends: Offsets) -> pa.Array:
    """The bytes of each span. Spans are in order and do not overlap."""
    tiles = _tiles(data, starts, ends, 0, len(data))
    return tiles.take(_indices(np.arange(1, len(tiles), 2)))


def splice(
    data: bytes,
    starts: Offsets,
    ends: Offsets,
    new: pa.Array,
    within: tuple[int, int] | None = None,
) -> pa.Buffer:
    """The data, or the stretch `within`, with each span replaced by its entry of `new`."""
    tiles = _tiles(data, starts, ends, *(within or (0, len(data))))
    order = np.arange(len(tiles))
    order[1::2] = len(tiles) + np.arange(len(new))
    return joined(pa.concat_arrays([tiles, new.cast(pa.binary())]).take(_indices(order)))


def joined(strings: pa.Array) -> pa.Buffer:
    """All the strings end to end, without a copy."""
    if not len(strings):
        return pa.py_buffer(b"")
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset)
    return data[int(bounds[0]) : int(bounds[-1])]


def as_text(raw: pa.Array) -> pa.Array:
    """Bytes as strings, with null for those that are not UTF-8."""
    try:
        return raw.cast(pa.string())
    except pa.ArrowInvalid:
        return pa.array([_decoded(value) for value in raw.to_pylist()], pa.string())


def _decoded(value: bytes | None) -> str | None:
    try:
        return None if value is None else value.decode()
    except UnicodeDecodeError:
        return None


def present(strings: pa.Array, characters: Iterable[str]) -> list[str]:
    """Those of the characters that occur at all; much faster than asking row by row."""
    data = joined(strings).to_pybytes()
    return [character for character in characters if character.encode() in data]


def lengths(strings: pa.Array) -> Offsets:
    """Each string's length in bytes."""
    sizes: Offsets = pc.binary_length(strings).fill_null(0).to_numpy().astype(np.int64)
    return sizes
