"""CSV and TSV."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa

from deroman.models.arrays.columns import as_mask, whole
from deroman.normalize.formats.input_file import NOT_UTF8, Extent, InputFile
from deroman.normalize.formats.spans import count_lines
from deroman.normalize.formats.tables.columns import added_names, unique_names
from deroman.normalize.formats.tables.dialects import find_layout
from deroman.normalize.formats.tables.fields import scan_blocks
from deroman.normalize.formats.tables.formulas import guard, unguard
from deroman.normalize.formats.tables.rows import ArrowRows, Reject
from deroman.normalize.formats.tables.table import Results, TableFile
from deroman.normalize.formats.tables.writers import write_delimited


class Delimited(TableFile):
    def __init__(self, file: InputFile, format: str) -> None:
        super().__init__(file)
        self.format = format
        self._layout = find_layout(file, "\t" if format == "tsv" else ",")
        self.columns = unique_names(unguard(pa.array(self._layout.header, pa.string())).to_pylist())

    def _batches(self, extent: Extent | None, brief: bool) -> Iterator[ArrowRows]:
        if not self.columns:
            return
        names = self.needed() if brief else self.columns
        for rows in self._as_written(names):
            columns = [unguard(whole(column)) for column in rows.cells.columns]
            yield ArrowRows(pa.table(columns, names), rows.rejects)

    def write(self, sink: IO[bytes], results: Results) -> None:
        if not self.columns:
            return
        tables = (
            [*map(whole, rows.cells.columns), *map(guard, map(whole, results(len(rows)).columns))]
            for rows in self._as_written(self.columns)
            if len(rows)
        )
        header = (
            [*self._layout.header, *added_names(self.columns, results(0).column_names)]
            if self.file.read_options.header
            else []
        )
        dialect = self._layout.dialect
        # Only a file that was read as unquoted TSV is sure to have no tab or line break in a cell.
        write_delimited(
            sink,
            self.format,
            header,
            tables,
            quoting=dialect.quoting or self.format == "csv" or not dialect.delimiter,
        )

    def _as_written(self, names: list[str]) -> Iterator[ArrowRows]:
        """The rows below the header that are not blank, with any formula guard still on."""
        width, to_skip, line = len(self.columns), self._layout.first_row, 1
        for fields in scan_blocks(self.file.blocks(), self._layout.dialect):
            values, widths, firsts = fields.values, fields.widths, fields.row_fields[:-1]
            undecoded = as_mask(values.is_null())
            filled = fields.filled()
            wanted = fields.in_row(filled)
            if width == 1:
                wanted |= fields.quoted[firsts]  # `""` is an empty text, not a blank row
            wanted[:to_skip] = False
            to_skip = max(0, to_skip - len(wanted))
            beyond = np.arange(len(values)) - np.repeat(firsts, widths) >= width
            not_text = fields.in_row(undecoded)
            faulty = not_text | (wanted & fields.in_row(filled & beyond))
            rejects, counted = [], 0
            for row in np.flatnonzero(faulty):
                start, end = fields.row_starts[row : row + 2]
                line, counted = line + count_lines(fields.data[counted:start]), start
                reason = NOT_UTF8 if not_text[row] else _too_wide(widths[row], width)
                record = fields.data[start:end].decode(errors="replace").rstrip("\r\n")
                rejects.append(Reject(f"line {line}", reason, record))
            line += count_lines(fields.data[counted : fields.row_starts[-1]])
            firsts, widths = firsts[wanted & ~faulty], widths[wanted & ~faulty]
            columns = [
                values.take(pa.array(firsts + index, mask=index >= widths))
                for index in map(self.columns.index, names)
            ]
            yield ArrowRows(pa.table(columns, names), rejects)


def _too_wide(cells: int, width: int) -> str:
    return f"{cells} cells under a header of {width}; a cell that holds the delimiter needs quotes"
