"""Arrow tables as JSONL, CSV, TSV, Parquet or xlsx."""

import codecs
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import concatenate, whole
from deroman.models.errors import DeromanError
from deroman.normalize.formats import spans
from deroman.normalize.formats.compression import format_suffix
from deroman.normalize.formats.options import TABLE_SUFFIXES
from deroman.normalize.formats.output import new_file
from deroman.normalize.formats.tables.cells import json_members
from deroman.normalize.formats.tables.formulas import guard


def write_table(path: Path, table: pa.Table, *, force: bool = False) -> None:
    """Write a table in the format of the path's suffix, whole or not at all."""
    format = TABLE_SUFFIXES.get(format_suffix(path))
    if format is None:
        raise DeromanError(f"{path}: a table's name ends in one of {', '.join(TABLE_SUFFIXES)}")
    with new_file(path, force=force) as sink:
        write_tables(sink, format, table.schema, [table])


def write_tables(
    sink: IO[bytes], format: str, schema: pa.Schema, tables: Iterable[pa.Table]
) -> None:
    if format == "jsonl":
        for table in tables:
            sink.write(spans.joined(json_members(table, "{", "}\n")))
    elif format == "parquet":
        from pyarrow.parquet import ParquetWriter

        with ParquetWriter(sink, schema) as writer:
            for table in tables:
                writer.write_table(table)
    elif format == "xlsx":
        from deroman.normalize.formats.tables.workbook_writing import write_workbook

        write_workbook(sink, schema.names, tables)
    else:
        header = guard(pa.array(schema.names, pa.string())).to_pylist()
        guarded = ([guard(whole(column)) for column in table.columns] for table in tables)
        write_delimited(sink, format, header, guarded)


def write_delimited(
    sink: IO[bytes],
    format: str,
    header: Sequence[str],
    batches: Iterable[Sequence[pa.Array]],
    *,
    quoting: bool = True,
) -> None:
    """Write batches of string columns as they are."""
    delimiter, line_end, special = ("\t", "\n", '"\t\r\n')
    if format == "csv":
        # Without the mark, Excel reads the file in the system's legacy code page.
        sink.write(codecs.BOM_UTF8)
        delimiter, line_end, special = (",", "\r\n", '",;\t\r\n')
    for columns in chain([[pa.array([name]) for name in header]] if header else [], batches):
        cells = [column.fill_null("") for column in columns]
        if quoting:
            cells = [_quoted(column, special) for column in cells]
        if len(cells) == 1:  # an empty line would not be a row
            cells = [pc.if_else(pc.equal(cells[0], ""), '""', cells[0])]
        cells[-1] = concatenate(cells[-1], line_end)
        sink.write(spans.joined(pc.binary_join_element_wise(*cells, delimiter)))


def _quoted(cells: pa.Array, special: str) -> pa.Array:
    found = "".join(spans.present(cells, special))
    if not found:
        return cells
    quotes = pc.if_else(pc.match_substring_regex(cells, f"[{found}]"), '"', "")
    doubled = pc.replace_substring(cells, '"', '""') if '"' in found else cells
    return concatenate(quotes, doubled, quotes)
