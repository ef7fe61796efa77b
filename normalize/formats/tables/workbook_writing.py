"""Cells for xlsx, in a new workbook or at the end of an existing sheet's rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time
from decimal import Decimal
from html import escape
from itertools import chain
from math import isfinite
from typing import IO, Any

import openpyxl
import pyarrow as pa
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import column_index_from_string, get_column_letter

from deroman.models.errors import DeromanError
from deroman.normalize.formats.tables.cells import value_text

MAX_ROWS = 1_048_576
MAX_CHARACTERS = 32_767
_EXACT_DIGITS = 15

# What XML cannot hold, and what would be mistaken for the escape of such a character.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ROW = re.compile(rb"<((?:\w+:)?)row\b([^>]*?)(?:/>|>(.*?)</\1row\s*>)", re.DOTALL)
_CELL = re.compile(rb"<((?:\w+:)?c)\b([^>]*?)(?:/>|>(.*?)</\1\s*>)", re.DOTALL)
_REFERENCE = re.compile(rb"""\sr=["']([A-Z]*)(\d+)""")
_FORMULA = re.compile(rb""" r=["']([A-Z]{1,3})\d[^<>]*>\s*<(?:\w+:)?f\b""")
_SPANS = re.compile(rb"""\sspans=["'][^"']*["']""")
_DIMENSION = re.compile(rb"""(dimension ref=["'])(?:([A-Z]+\d+):)?([A-Z]+)(\d+)""")


def _escaped(text: str, row: int) -> str:
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(text) > MAX_CHARACTERS:
        raise DeromanError(
            f"row {row} has a cell of more than the {MAX_CHARACTERS:,} characters that xlsx "
            "can hold; write .csv, .jsonl or .parquet"
        )
    return text


def _fits_a_cell(value: object) -> bool:
    """Whether Excel holds the value exactly; any other is written as a string."""
    if isinstance(value, float):
        return isfinite(value) and float(f"{value:.16g}") == value
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= _EXACT_DIGITS
    return isinstance(value, date | time) and getattr(value, "tzinfo", None) is None


def write_workbook(sink: IO[bytes], header: Sequence[str], tables: Iterable[pa.Table]) -> None:
    held = []  # and counted first, since writing a full sheet takes minutes
    for table in tables:
        held.append(table)
        if sum(map(len, held)) >= MAX_ROWS:
            raise DeromanError(f"xlsx holds {MAX_ROWS:,} rows; write .csv, .jsonl or .parquet")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")

    def cell(value: object, row: int) -> object:
        if value is None or _fits_a_cell(value):
            return value
        text = WriteOnlyCell(sheet, _escaped(value_text(value) or "", row))
        text.data_type = "s"  # or a leading = would make it a formula
        return text

    rows = (row for table in held for row in zip(*map(_values, table.columns), strict=True))
    try:
        for number, row in enumerate(chain([header], rows), 1):
            sheet.append([cell(value, number) for value in row])
    finally:
        book.save(sink)  # also removes openpyxl's temporary file


def _values(column: pa.ChunkedArray) -> list[Any]:
    if column.type == pa.float32():
        column = column.cast(pa.string()).cast(pa.float64())  # 0.9, not 0.899999976
    values: list[Any] = column.to_pylist()
    return values


def last_formula_column(sheet: Iterator[bytes]) -> int:
    """A formula that was never calculated has no value, but its cell is taken."""
    letters, overlap = set(), b""
    for chunk in sheet:
        letters.update(_FORMULA.findall(overlap + chunk))
        overlap = chunk[-256:]
    return max((column_index_from_string(column.decode()) for column in letters), default=0)


def extend_sheet(
    old: Iterator[bytes], new: IO[bytes], first_column: int, added: Iterator[tuple[int, list[Any]]]
) -> None:
    """Copy a sheet's XML, putting the values for each numbered row from `first_column` on."""
    wanted, values = next(added, (0, []))
    last_column = first_column + len(values) - 1
    rest = _DIMENSION.sub(lambda found: _widened(found, last_column), next(old, b""), 1)
    number = 0
    while True:
        done = 0
        # Stopping at the last row's end keeps an unfinished row from being searched in vain.
        for row in _ROW.finditer(rest, 0, rest.rfind(b"row>") + len(b"row>")):
            reference = _REFERENCE.search(row[2])
            number = int(reference[2]) if reference else number + 1
            new.write(rest[done : row.start()])
            done = row.end()
            if number == wanted:
                new.write(_extended(row, number, first_column, values))
                wanted, values = next(added, (0, []))
            else:
                new.write(row[0])
        more = next(old, b"")
        rest = rest[done:] + more
        if not more:
            break
    new.write(rest)


def _widened(dimension: re.Match[bytes], last_column: int) -> bytes:
    last = get_column_letter(max(last_column, column_index_from_string(dimension[3].decode())))
    first = dimension[2] or dimension[3] + dimension[4]
    return b"%b%b:%b%b" % (dimension[1], first, last.encode(), dimension[4])


def _extended(row: re.Match[bytes], number: int, first_column: int, values: list[Any]) -> bytes:
    prefix, attributes, content = row.groups(b"")
    before, after, column = [], [], 0
    for cell in _CELL.finditer(content):
        reference = _REFERENCE.search(cell[2])
        column = column_index_from_string(reference[1].decode()) if reference else column + 1
        if column < first_column:
            before.append(cell[0])
        elif column >= first_column + len(values):
            after.append(cell[0])
    ours = [
        _cell_xml(prefix.decode(), column, number, value).encode()
        for column, value in enumerate(values, first_column)
        if value is not None
    ]
    cells = b"".join(before + ours + after)
    return b"<%brow%b>%b</%brow>" % (prefix, _SPANS.sub(b"", attributes), cells, prefix)


def _cell_xml(x: str, column: int, row: int, value: str | float) -> str:
    opening = f'<{x}c r="{get_column_letter(column)}{row}"'
    if not isinstance(value, str):
        return f"{opening}><{x}v>{value:.6g}</{x}v></{x}c>"
    text = f'<{x}t xml:space="preserve">{escape(_escaped(value, row), quote=False)}</{x}t>'
    return f'{opening} t="inlineStr"><{x}is>{text}</{x}is></{x}c>'
