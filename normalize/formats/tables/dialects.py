"""How a delimited file is laid out: its delimiter, its quoting and its header."""

import re
from typing import NamedTuple

from deroman.normalize.formats import spans
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.source import BLOCK_BYTES, Source
from deroman.normalize.formats.tables.columns import HEADER_ROWS, filled, find_header, names_text
from deroman.normalize.formats.tables.fields import Dialect, Fields

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=.?"?[\r\n]')


class Layout(NamedTuple):
    dialect: Dialect
    header: list[str]
    first_row: int
    """How many rows precede the data, the header included."""


def find_layout(source: Source, options: ReadOptions, usual: str) -> Layout:
    """The delimiter is the one that makes the best header; `usual` wins a tie."""
    delimiters = dict.fromkeys(usual + _DELIMITERS)
    layout = max(
        (_layout_with(source.head, delimiter, options) for delimiter in delimiters),
        key=lambda found: (names_text(found.header, options), filled(found.header)),
    )
    dialect = layout.dialect
    if dialect.delimiter == "\t":
        dialect = dialect._replace(quoting=_is_quoted(source, layout))
    if len(layout.header) == 1 and not _header_line_has(source.head, layout):
        dialect = dialect._replace(delimiter="")
    return layout._replace(dialect=dialect)


def _header_line_has(head: str, layout: Layout) -> bool:
    return len(Fields.scan(head.encode(), layout.dialect).first_rows(layout.first_row)[-1]) > 1


def _layout_with(head: str, delimiter: str, options: ReadOptions) -> Layout:
    data = head.encode()
    rows = Fields.scan(data, Dialect(delimiter, padded=True)).first_rows(HEADER_ROWS)
    if _EXCEL_HINT.match(head):
        rows[0] = []
    index = find_header(rows, options)
    if index is None:
        return Layout(Dialect(delimiter), [], len(rows))
    as_typed = Fields.scan(data, Dialect(delimiter)).first_rows(index + 1)[-1]
    padded = len(as_typed) > 1 and all(name.startswith(" ") for name in as_typed[1:])
    header = [name.strip() for name in rows[index]]
    # Spreadsheets pad rows with empty cells.
    while not header[-1] and not any(filled(row[len(header) - 1 :]) for row in rows[index:]):
        header.pop()
    return Layout(Dialect(delimiter, padded=padded), header, index + 1)


def _is_quoted(source: Source, layout: Layout) -> bool:
    """Whether a TSV file is quoted as Excel does it, judged by the first blocks with a quote."""
    sample = b""
    for block in source.blocks():
        sample += block if b'"' in block else b""
        if len(sample) > BLOCK_BYTES:
            break
    if not sample:
        return False
    fields = Fields.scan(sample, layout.dialect._replace(quoting=False))
    has_quote = fields.in_row(spans.matches(fields.values, '"'))
    well_formed = spans.matches(fields.values, r'^("([^"]|"")*" *|[^"]*)$')
    whole = fields.widths == len(layout.header)
    # A quoted line break leaves a part of a row on a line; a stray quote is in a whole row.
    broken, stray = (has_quote & ~whole).sum(), (fields.in_row(~well_formed) & whole).sum()
    if broken or stray:
        return bool(broken >= stray)
    needed = spans.matches(fields.values, r'^"(.*[",;].*)?"$').any()
    return bool(needed) or any(f'"{name}"' in source.head for name in layout.header)
