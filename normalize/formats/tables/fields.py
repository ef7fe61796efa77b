"""Finds the fields of delimited text.

Unlike the usual CSV parsers, this takes a quote that is never properly closed as a plain
character, so that it cannot swallow the rows after it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deroman.models.arrays.columns import Mask, as_mask
from deroman.models.arrays.jit import kernel, subkernel
from deroman.normalize.formats import spans
from deroman.normalize.formats.input_file import MAX_LINE_BYTES
from deroman.normalize.formats.spans import Offsets

_LF, _CR, _SPACE, _QUOTE = b'\n\r "'
_STRAY, _UNFINISHED = -1, -2
_MAX_QUOTED_BYTES = MAX_LINE_BYTES // 4


class Dialect(NamedTuple):
    delimiter: str
    """Empty for a file of one column."""
    quoting: bool = True
    padded: bool = False
    """Whether spaces follow each delimiter."""


@subkernel
def _closing_quote(data: NDArray[np.uint8], start: int, delimiter: int, final: bool) -> int:
    at = start + 1
    while at < len(data):
        if data[at] != _QUOTE:
            at += 1
        elif at + 1 < len(data) and data[at + 1] == _QUOTE:
            at += 2
        else:
            after = at + 1
            while after < len(data) and data[after] == _SPACE:
                after += 1
            if after == len(data) or data[after] == delimiter:
                return at
            return at if data[after] == _LF or data[after] == _CR else _STRAY
    return _STRAY if final or at - start > _MAX_QUOTED_BYTES else _UNFINISHED


@kernel
def _scan(
    data: NDArray[np.uint8],
    delimiter: int,
    quoting: bool,
    padded: bool,
    final: bool,
    starts: Offsets,
    ends: Offsets,
    quoted: Mask,
    row_fields: Offsets,
    row_starts: Offsets,
) -> int:
    """Fill the arrays of `Fields`, and return the number of whole rows."""
    at = fields = rows = 0
    while at < len(data) or fields > row_fields[rows]:
        while padded and fields > row_fields[rows] and at < len(data) and data[at] == _SPACE:
            at += 1
        start, close = at, _STRAY
        if quoting and at < len(data) and data[at] == _QUOTE:
            close = _closing_quote(data, at, delimiter, final)
            if close == _UNFINISHED:
                break
            at = max(at, close)
        while at < len(data) and data[at] != delimiter and data[at] != _LF and data[at] != _CR:
            at += 1
        quoted[fields] = close >= 0
        starts[fields], ends[fields] = (start + 1, close) if close >= 0 else (start, at)
        fields += 1
        if at + 1 < len(data) and data[at] == _CR and data[at + 1] == _LF:
            at += 1
        if at == len(data) or data[at] != delimiter:
            rows += 1
            row_fields[rows], row_starts[rows] = fields, min(at + 1, len(data))
        at = min(at + 1, len(data))
    return rows


@dataclass
class Fields:
    """The whole rows of a block."""

    data: bytes
    starts: Offsets
    ends: Offsets
    """Each field's bytes, without the quotes around it."""
    quoted: Mask
    row_fields: Offsets
    row_starts: Offsets
    """Each row's first field and first byte, and then those past the last row."""

    @classmethod
    def scan(cls, data: bytes, dialect: Dialect, *, final: bool = True) -> "Fields":
        """Unless `final`, a row whose quote is still open at the end is left out."""
        delimiter = ord(dialect.delimiter) if dialect.delimiter else -1
        codes = np.frombuffer(data, np.uint8)
        max_rows = spans.count_lines(data) + 2
        max_fields = max_rows + np.count_nonzero(codes == delimiter)
        starts, ends = np.empty((2, max_fields), np.int64)
        quoted = np.empty(max_fields, np.bool_)
        row_fields, row_starts = np.zeros((2, max_rows), np.int64)
        arrays = (starts, ends, quoted, row_fields, row_starts)
        rows = _scan(codes, delimiter, dialect.quoting, dialect.padded, final, *arrays)
        done = row_fields[rows]
        return cls(
            data,
            starts[:done],
            ends[:done],
            quoted[:done],
            row_fields[: rows + 1],
            row_starts[: rows + 1],
        )

    @cached_property
    def values(self) -> pa.Array:
        """Each field's text; null if it is not UTF-8."""
        values = spans.as_text(spans.cut(self.data, self.starts, self.ends))
        if b'""' not in self.data:
            return values
        return pc.if_else(self.quoted, pc.replace_substring(values, '""', '"'), values)

    @property
    def widths(self) -> Offsets:
        return np.diff(self.row_fields)

    def filled(self) -> Mask:
        """For each field, whether it holds more than spaces."""
        return (self.ends > self.starts) & ~as_mask(pc.ascii_is_space(self.values))

    def in_row(self, flags: Mask) -> Mask:
        """For each row, whether any of its fields is flagged."""
        return np.diff(np.append(0, np.cumsum(flags))[self.row_fields]) > 0

    def first_rows(self, count: int) -> list[list[str]]:
        bounds = self.row_fields[: count + 1]
        cells = self.values[: bounds[-1]].fill_null("\ufffd").to_pylist()
        return [cells[bounds[row] : bounds[row + 1]] for row in range(len(bounds) - 1)]


def scan_blocks(blocks: Iterable[bytes], dialect: Dialect) -> Iterator[Fields]:
    """A row that a block leaves unfinished starts the next."""
    rest = b""
    for block in blocks:
        fields = Fields.scan(rest + block, dialect, final=False)
        rest = fields.data[fields.row_starts[-1] :]
        yield fields
    if rest:
        yield Fields.scan(rest, dialect)
