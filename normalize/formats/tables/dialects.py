"""How a delimited file is laid out: its delimiter, its quoting and its header."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from deroman.models.arrays.columns import matches
from deroman.normalize.formats.input_file import MB, InputFile
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.tables.columns import HEADER_ROWS, filled, find_header, names_text
from deroman.normalize.formats.tables.fields import Dialect, Fields

_SAMPLE_BYTES = 8 * MB
_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=.?"?[\r\n]')


class Layout(NamedTuple):
    dialect: Dialect
    header: list[str]
    first_row: int
    """How many rows precede the data, the header included."""


def find_layout(file: InputFile, usual: str) -> Layout:
    """The delimiter is the one that makes the best header; `usual` wins a tie."""
    delimiters, read_options = dict.fromkeys(usual + _DELIMITERS), file.read_options
    if read_options.header:
        layout = max(
            (_layout_with(file.head, delimiter, read_options) for delimiter in delimiters),
            key=lambda found: (names_text(found.header, read_options), filled(found.header)),
        )
    else:
        layout = _headless_layout(file.head, delimiters)
    dialect = layout.dialect
    if dialect.delimiter == "\t":
        dialect = dialect._replace(quoting=_is_quoted(file, layout))
    if len(layout.header) == 1 and not (layout.first_row and _header_line_has(file.head, layout)):
        dialect = dialect._replace(delimiter="")
    return layout._replace(dialect=dialect)


def _headless_layout(head: str, delimiters: Iterable[str]) -> Layout:
    """The delimiter is the one that splits the most rows alike, and least like prose."""
    best, layout = (0.5, 0.0), Layout(Dialect(","), [""] * bool(head.strip()), 0)
    for delimiter in delimiters:
        rows = Fields.scan(head.encode(), Dialect(delimiter)).first_rows(HEADER_ROWS)
        if rows := [row for row in rows if filled(row)]:
            width, count = Counter(map(len, rows)).most_common(1)[0]
            spaced = sum(cell.startswith(" ") for row in rows for cell in row)
            score = (count / len(rows), -spaced / len(rows) / max(1, width - 1))
            if width > 1 and score > best:
                dialect = Dialect(delimiter, padded=score[1] == -1)
                best, layout = (
                    score,
                    Layout(dialect, [""] * width, int(bool(_EXCEL_HINT.match(head)))),
                )
    return layout


def _header_line_has(head: str, layout: Layout) -> bool:
    return len(Fields.scan(head.encode(), layout.dialect).first_rows(layout.first_row)[-1]) > 1


def _layout_with(head: str, delimiter: str, read_options: ReadOptions) -> Layout:
    data = head.encode()
    rows = Fields.scan(data, Dialect(delimiter, padded=True)).first_rows(HEADER_ROWS)
    if _EXCEL_HINT.match(head):
        rows[0] = []
    index = find_header(rows, read_options)
    if index is None:
        return Layout(Dialect(delimiter), [], len(rows))
    as_typed = Fields.scan(data, Dialect(delimiter)).first_rows(index + 1)[-1]
    padded = len(as_typed) > 1 and all(name.startswith(" ") for name in as_typed[1:])
    header = [name.strip() for name in rows[index]]
    # Spreadsheets pad rows with empty cells.
    while not header[-1] and not any(filled(row[len(header) - 1 :]) for row in rows[index:]):
        header.pop()
    return Layout(Dialect(delimiter, padded=padded), header, index + 1)


def _is_quoted(file: InputFile, layout: Layout) -> bool:
    """Whether a TSV file is quoted as Excel does it, judged by the first blocks with a quote."""
    sample = b""
    for block in file.blocks():
        sample += block if b'"' in block else b""
        if len(sample) > _SAMPLE_BYTES:
            break
    if not sample:
        return False
    fields = Fields.scan(sample, layout.dialect._replace(quoting=False))
    has_quote = fields.in_row(matches(fields.values, '"'))
    well_formed = matches(fields.values, r'^("([^"]|"")*" *|[^"]*)$')
    whole = fields.widths == len(layout.header)
    # A quoted line break leaves a part of a row on a line; a stray quote is in a whole row.
    broken, stray = (has_quote & ~whole).sum(), (fields.in_row(~well_formed) & whole).sum()
    if broken and (Fields.scan(sample, layout.dialect).widths == len(layout.header)).all():
        return True
    if broken or stray:
        return bool(broken >= stray)
    needed = matches(fields.values, r'^"(.*[",;].*)?"$').any()
    return bool(needed) or any(f'"{name}"' in file.head for name in layout.header if name)
