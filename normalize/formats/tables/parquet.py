"""Parquet. Every column keeps its type."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from deroman.normalize.formats.input_file import BLOCK_BYTES, MB, PIECE_BYTES, Extent, InputFile
from deroman.normalize.formats.tables.columns import unique_names
from deroman.normalize.formats.tables.rows import ArrowRows
from deroman.normalize.formats.tables.table import Results, TableFile

_PROBE_ROWS = 256
_MAX_ROWS = 65536


def _inner_paths(field: pa.Field) -> Iterator[str]:
    for inner in field.flatten() if pa.types.is_struct(field.type) else []:
        yield inner.name
        yield from _inner_paths(inner)


class Parquet(TableFile):
    format = "parquet"

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        with self._open() as parquet:
            schema, metadata = parquet.schema_arrow, parquet.metadata
        self.columns = unique_names(schema.names)
        self._names_repeat = self.columns != schema.names
        self._schema = pa.schema(map(pa.Field.with_name, schema, self.columns), schema.metadata)
        self.paths = [path for field in self._schema for path in _inner_paths(field)]
        self._group_bytes = [
            metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)
        ]

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        with self.file.reading(), self.file.open_raw() as raw:
            # Buffered reading, because one row group may be the whole file.
            yield pq.ParquetFile(raw, buffer_size=MB, pre_buffer=False)

    def schema(self) -> pa.Schema:
        return self._schema

    def extents(self) -> list[Extent | None]:
        extents: list[Extent | None] = []
        start = size = 0
        for end, group_bytes in enumerate(self._group_bytes, 1):
            size += group_bytes
            if size >= PIECE_BYTES or end == len(self._group_bytes):
                extents.append((start, end))
                start, size = end, 0
        return extents or [None]

    def _batches(self, extent: Extent | None, brief: bool) -> Iterator[ArrowRows]:
        groups = list(range(*extent or (0, len(self._group_bytes))))
        if not groups:
            return
        wanted = self.needed() if brief and not self._names_repeat else None
        with self._open() as parquet:
            # The stated sizes are those after dictionary encoding, so a row's size is measured.
            probe = next(parquet.iter_batches(_PROBE_ROWS, groups, wanted), None)
            if probe is None:
                return
            rows = min(_MAX_ROWS, BLOCK_BYTES * len(probe) // (probe.nbytes + 1) + 1)
            for batch in parquet.iter_batches(rows, groups, wanted):
                table = pa.Table.from_batches([batch])
                yield ArrowRows(table.rename_columns(self.columns) if self._names_repeat else table)

    def write(self, sink: IO[bytes], results: Results) -> None:
        self.write_as(self.format, sink, results)
