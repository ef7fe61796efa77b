"""Excel workbooks. The first sheet with a column of text is the table."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape

from deroman.models.errors import DeromanError
from deroman.normalize.formats.archives import copy_member, member_file, open_archive
from deroman.normalize.formats.input_file import Extent, InputFile
from deroman.normalize.formats.tables import columns
from deroman.normalize.formats.tables.cells import value_text
from deroman.normalize.formats.tables.rows import RecordRows
from deroman.normalize.formats.tables.table import RecordFile, Results
from deroman.normalize.formats.tables.workbook_writing import extend_sheet, last_formula_column

_BATCH_ROWS = 20_000

Row = list[Any]


class _Sheet(NamedTuple):
    title: str
    member: str
    """Its file in the archive."""
    header_row: int
    header: list[str]


class Workbook(RecordFile):
    format = "xlsx"

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        with open_archive(file):
            pass  # refuses a workbook that expands past the limit
        with self._open() as reader:
            found = [
                self._find_table(reader, sheet.name, relation.target)
                for sheet, relation in reader.parser.find_sheets()
                if relation.Type.endswith("/worksheet")
            ]
        self._sheet = max(
            filter(None, found),
            key=lambda s: (
                columns.names_text(s.header, file.read_options),
                columns.filled(s.header) > 1,
            ),
            default=_Sheet("", "", 0, []),
        )
        header = self._sheet.header
        self._names = columns.unique_names(header)
        # Empty columns to the left of the table are its margin.
        self.columns = [name for name, given in zip(self._names, header, strict=True) if given]
        self._row_numbers: list[int] = []

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with self.file.open_raw() as raw, warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about features that it would not save
            try:
                reader = ExcelReader(raw, read_only=True, data_only=True, keep_links=False)
                reader.read()
                yield reader
            except DeromanError:
                raise
            except Exception as error:  # openpyxl passes on whatever broken XML causes
                raise self.file.error(f"not a readable xlsx workbook ({error})") from error

    def _find_table(self, reader: Any, title: str, member: str) -> _Sheet | None:
        rows = [
            [(value_text(value) or "").strip() for value in row]
            for row in islice(_rows(reader, title), columns.HEADER_ROWS)
        ]
        if not self.file.read_options.header:
            names = columns.unique_names([""] * max(map(len, rows), default=0))
            return _Sheet(title, member, 0, names)
        index = columns.find_header(rows, self.file.read_options)
        return None if index is None else _Sheet(title, member, index + 1, rows[index])

    def _numbered_records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        with self._open() as reader:
            for number, row in enumerate(_rows(reader, self._sheet.title), 1):
                if number <= self._sheet.header_row or not row:
                    continue
                if len(row) > len(self._names):
                    padding = [""] * (len(row) - len(self._sheet.header))
                    self._names = columns.unique_names(self._sheet.header + padding)
                record = {k: v for k, v in zip(self._names, row, strict=False) if v is not None}
                if not record.keys() <= set(self.columns):
                    self.columns = [n for n in self._names if n in record or n in self.columns]
                yield number, record

    def _batches(self, extent: Extent | None, brief: bool) -> Iterator[RecordRows]:
        if not self.columns:
            return
        numbers: list[int] = []
        records = self._numbered_records()
        while batch := list(islice(records, _BATCH_ROWS)):
            numbers += [number for number, _ in batch]
            yield RecordRows([record for _, record in batch])
        self._row_numbers = numbers

    def _added_cells(self, results: Results) -> Iterator[tuple[int, Row]]:
        if self._sheet.header_row:
            yield self._sheet.header_row, columns.added_names(self.columns, results(0).column_names)
        for start in range(0, len(self._row_numbers), _BATCH_ROWS):
            numbers = self._row_numbers[start : start + _BATCH_ROWS]
            for number, result in zip(numbers, results(len(numbers)).to_pylist(), strict=True):
                yield number, [value_text(x) if isinstance(x, list) else x for x in result.values()]

    def write(self, sink: IO[bytes], results: Results) -> None:
        """Only the sheet's XML changes, so formulas, styles, charts and other sheets survive."""
        with open_archive(self.file) as archive, ZipFile(sink, "w") as copy:
            for member in archive.infolist():
                chunks = member_file(self.file, archive, member).raw_chunks
                with copy_member(member, copy) as new:
                    if member.filename == self._sheet.member:
                        used = max(len(self._names), last_formula_column(chunks()))
                        extend_sheet(chunks(), new, used + 1, self._added_cells(results))
                    else:
                        new.writelines(chunks())


def _rows(reader: Any, title: str) -> Iterator[Row]:
    """Every row from the first, without the empty cells at its end."""
    sheet = reader.wb[title]
    sheet.reset_dimensions()  # some writers state a wrong size
    for values in sheet.iter_rows(values_only=True):
        row = [_plain(value) for value in values]
        while row and row[-1] in (None, ""):
            row.pop()
        yield row


def _plain(value: object) -> object:
    return unescape(value) if isinstance(value, str) and "_x" in value else value
