"""Plain text: a post on each line."""

import codecs
from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa

from deroman.normalize.formats import spans
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.source import NOT_UTF8, Part, Source
from deroman.normalize.formats.tables.cells import whole
from deroman.normalize.formats.tables.table import ArrowRows, Reject, Results, TableFile, Texts


class PlainText(TableFile):
    format = "text"

    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, ReadOptions())
        self.columns = ["text"]

    def parts(self) -> list[Part | None]:
        return self.source.line_parts()

    def batches(self, part: Part | None = None, *, brief: bool = False) -> Iterator[ArrowRows]:
        done = 0
        for block in self.source.blocks(part):
            raw = spans.cut(block, *spans.split_lines(block))
            lines, rejects = spans.as_text(raw), []
            if lines.null_count:
                first = self.source.lines_before(part) + done + 1
                rejects = [
                    Reject(f"line {first + i}", NOT_UTF8, raw[i].as_py().decode(errors="replace"))
                    for i in np.flatnonzero(spans.as_mask(lines.is_null()))
                ]
                lines = lines.drop_null()
            done += len(raw)
            yield ArrowRows(pa.Table.from_arrays([lines], self.columns), rejects)

    def texts(self) -> Iterator[Texts]:
        return ((rows.strings("text"), None) for rows in self.checked())

    def write(self, sink: IO[bytes], results: Results) -> None:
        if self.source.bom:
            sink.write(codecs.BOM_UTF8)
        for block in self.source.blocks():
            starts, ends = spans.split_lines(block)
            sink.write(spans.splice(block, starts, ends, whole(results(len(starts))["native"])))
