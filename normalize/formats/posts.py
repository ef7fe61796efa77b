"""Any input as posts in one schema."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.source import Part, Source
from deroman.normalize.formats.tables.jsonl import JsonLines
from deroman.normalize.formats.tables.plain import PlainText
from deroman.normalize.formats.tables.table import Reject, Rows, TableFile, read_authors
from deroman.normalize.formats.times import TIME, day_comes_first, read_times

POSTS = pa.schema(
    [
        ("id", pa.string()),
        ("author", pa.string()),
        ("created_at", TIME),
        ("text", pa.string()),
        ("extra", pa.string()),
    ]
)
REJECTS = pa.schema([(name, pa.string()) for name in Reject._fields])


class PostBatch(NamedTuple):
    posts: pa.Table
    rejects: pa.Table


@dataclass(frozen=True)
class Piece:
    """As much of an input as one task reads."""

    path: Path
    options: ReadOptions
    part: Part | None = None


def _open(path: Path, options: ReadOptions) -> TableFile:
    source = Source.of(path)
    return (JsonLines if source.head.startswith("{") else PlainText)(source, options)


def pieces(path: Path, options: ReadOptions) -> list[Piece]:
    files = sorted(p for p in path.rglob("*") if p.is_file()) if path.is_dir() else [path]
    return [Piece(file, options, part) for file in files for part in _open(file, options).parts()]


def read_posts(piece: Piece) -> Iterator[PostBatch]:
    file = _open(piece.path, piece.options)
    day_first = cache(
        lambda: day_comes_first(_spelled_times(file, rows) for rows in file.batches())
    )
    for rows in file.batches(piece.part):
        roles = file.roles()
        nothing = pa.nulls(len(rows), pa.string())
        posts = [
            rows.strings(roles.id) if roles.id else nothing,
            read_authors(rows, roles.author) if roles.author else nothing,
            read_times(_spelled_times(file, rows), day_first),
            rows.strings(roles.text),
            rows.others({roles.id, roles.author, roles.text, *roles.time}),
        ]
        yield PostBatch(
            pa.table(posts, schema=POSTS),
            pa.Table.from_pylist([r._asdict() for r in rows.rejects], REJECTS),
        )


def _spelled_times(file: TableFile, rows: Rows) -> pa.Array:
    columns = [rows.strings(name) for name in file.roles().time]
    if not columns:
        return pa.nulls(len(rows), pa.string())
    return pc.binary_join_element_wise(*columns, " ", null_handling="replace")
