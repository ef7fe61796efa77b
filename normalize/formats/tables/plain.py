"""Plain text: a post on each line."""

import codecs
from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa

from deroman.models.arrays.columns import as_mask, whole
from deroman.normalize.formats import spans
from deroman.normalize.formats.input_file import NOT_UTF8, Extent, InputFile
from deroman.normalize.formats.tables.roles import Roles
from deroman.normalize.formats.tables.rows import ArrowRows, Reject
from deroman.normalize.formats.tables.table import Results, TableFile, Texts


class PlainText(TableFile):
    format = "text"

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        self.columns = ["text"]

    def roles(self) -> Roles:
        return Roles("text", None, None, ())

    def extents(self) -> list[Extent | None]:
        return self.file.line_extents()

    def _batches(self, extent: Extent | None, brief: bool) -> Iterator[ArrowRows]:
        done = 0
        for block in self.file.blocks(extent):
            raw = spans.cut(block, *spans.split_lines(block))
            lines, rejects = spans.as_text(raw), []
            if lines.null_count:
                first = self.file.lines_before(extent) + done + 1
                rejects = [
                    Reject(f"line {first + i}", NOT_UTF8, raw[i].as_py().decode(errors="replace"))
                    for i in np.flatnonzero(as_mask(lines.is_null()))
                ]
                lines = lines.drop_null()
            done += len(raw)
            yield ArrowRows(pa.Table.from_arrays([lines], self.columns), rejects)

    def texts(self) -> Iterator[Texts]:
        return ((rows.strings("text"), None) for rows in self.checked())

    def write(self, sink: IO[bytes], results: Results) -> None:
        if self.file.bom:
            sink.write(codecs.BOM_UTF8)
        for block in self.file.blocks():
            starts, ends = spans.split_lines(block)
            sink.write(spans.splice(block, starts, ends, whole(results(len(starts))["native"])))
