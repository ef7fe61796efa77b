"""Parquet. Every column keeps its type."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.source import BLOCK_BYTES, MB, PIECE_BYTES, Part, Source
from deroman.normalize.formats.tables.columns import unique_names
from deroman.normalize.formats.tables.table import ArrowRows, Results, TableFile

_PROBE_ROWS = 256
_MOST_ROWS = 65536


class Parquet(TableFile):
    format = "parquet"

    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        with self._open() as file:
            schema, metadata = file.schema_arrow, file.metadata
        self.columns = unique_names(schema.names)
        self._names_repeat = self.columns != schema.names
        self._schema = pa.schema(map(pa.Field.with_name, schema, self.columns), schema.metadata)
        self._group_bytes = [
            metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)
        ]

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        with self.source.reading(), self.source.open_raw() as raw:
            # Buffered reading, because one row group may be the whole file.
            yield pq.ParquetFile(raw, buffer_size=MB, pre_buffer=False)

    def schema(self) -> pa.Schema:
        return self._schema

    def parts(self) -> list[Part | None]:
        parts: list[Part | None] = []
        start = size = 0
        for end, group_bytes in enumerate(self._group_bytes, 1):
            size += group_bytes
            if size >= PIECE_BYTES or end == len(self._group_bytes):
                parts.append((start, end))
                start, size = end, 0
        return parts or [None]

    def batches(self, part: Part | None = None, *, brief: bool = False) -> Iterator[ArrowRows]:
        groups = list(range(*part or (0, len(self._group_bytes))))
        if not groups:
            return
        wanted = self.roles().needed if brief and not self._names_repeat else None
        with self._open() as file:
            # The stated sizes are those after dictionary encoding, so a row's size is measured.
            probe = next(file.iter_batches(_PROBE_ROWS, groups, wanted), None)
            if probe is None:
                return
            rows = min(_MOST_ROWS, BLOCK_BYTES * len(probe) // (probe.nbytes + 1) + 1)
            for batch in file.iter_batches(rows, groups, wanted):
                table = pa.Table.from_batches([batch])
                yield ArrowRows(table.rename_columns(self.columns) if self._names_repeat else table)

    def write(self, sink: IO[bytes], results: Results) -> None:
        self.write_as(self.format, sink, results)
