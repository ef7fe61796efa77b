"""Any input as posts in one schema."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from deroman.normalize.formats import spans
from deroman.normalize.formats.bundles import archive_members, folder_members
from deroman.normalize.formats.detection import ARCHIVE, detect, open_table
from deroman.normalize.formats.options import CHAT_FORMATS, TABLE_FORMATS, ReadOptions
from deroman.normalize.formats.source import Part, Source
from deroman.normalize.formats.tables.cells import null_if_empty
from deroman.normalize.formats.tables.table import ArrowRows, Reject, Rows, TableFile, read_authors
from deroman.normalize.formats.times import TIME, day_comes_first, read_times

POSTS = pa.schema(
    (name, TIME if name == "created_at" else pa.string())
    for name in ("id", "author", "created_at", "text", "extra")
)
READ_POSTS = pa.schema(
    [
        *POSTS,
        ("author_id", pa.string()),
        ("handle", pa.string()),
        ("written_time", pa.string()),  # as the file spells it, whatever it was taken to mean
        ("protected", pa.list_(pa.int32())),  # where each part not to be converted starts and ends
        ("from_chat", pa.bool_()),
    ]
)
"""What the readers give."""
REJECTS = pa.schema([(name, pa.string()) for name in Reject._fields])


class PostBatch(NamedTuple):
    posts: pa.Table
    rejects: pa.Table


@dataclass(frozen=True)
class Piece:
    """As much of an input as one task reads."""

    path: Path
    options: ReadOptions
    format: str | None
    """None for a file in a folder whose layout is unknown; it is read as one reject."""
    part: Part | None = None
    why_not: str = ""


def pieces(path: Path, options: ReadOptions) -> list[Piece]:
    """A file or a folder in pieces, which are the same whatever number of workers reads them."""
    if not path.is_dir():
        return _file_pieces(path, options, detect(Source.of(path), options))
    found = []
    for member in folder_members(path, options):
        if member.format:
            found += _file_pieces(path / member.name, options, member.format)
        elif member.why_not:
            found.append(Piece(path / member.name, options, None, why_not=member.why_not))
    return found


def _file_pieces(path: Path, options: ReadOptions, format: str) -> list[Piece]:
    if format == ARCHIVE:
        return [Piece(path, options, format)]
    file = open_table(Source.of(path), options, format)
    if file.columns:
        file.roles()  # refused now, not in the middle of a run
    return [Piece(path, options, format, part) for part in file.parts()]


def read_posts(piece: Piece) -> Iterator[PostBatch]:
    """A malformed row is a reject; a file that cannot be read at all is a DeromanError."""
    source = Source.of(piece.path)
    if piece.format is None:
        yield _batch(READ_POSTS.empty_table(), [Reject("whole file", piece.why_not, "")])
    elif piece.format == ARCHIVE:
        with archive_members(source, piece.options) as members:
            for member in members:
                if member.format:
                    yield from _read(member.table(piece.options), None, f"{member.name}, ")
                elif member.why_not:
                    yield _batch(
                        READ_POSTS.empty_table(), [Reject(member.name, member.why_not, "")]
                    )
    else:
        yield from _read(open_table(source, piece.options, piece.format), piece.part)


def _batch(posts: pa.Table, rejects: list[Reject]) -> PostBatch:
    return PostBatch(posts, pa.Table.from_pylist([r._asdict() for r in rejects], REJECTS))


def _read(file: TableFile, part: Part | None, within: str = "") -> Iterator[PostBatch]:
    as_posts = posts_of(file)
    for rows in file.batches(part):
        posts = as_posts(rows) if len(rows) else READ_POSTS.empty_table()
        if file.format == "text":
            posts = posts.filter(spans.matches(posts["text"].combine_chunks(), r"\S"))
        yield _batch(
            posts, [reject._replace(place=within + reject.place) for reject in rows.rejects]
        )


def posts_of(file: TableFile) -> Callable[[Rows], pa.Table]:
    """The function that puts this file's rows in the READ_POSTS schema."""
    day_first = cache(lambda: day_comes_first(_spelled_times(file, r) for r in file.batches()))

    def as_posts(rows: Rows) -> pa.Table:
        roles, nothing = file.roles(), pa.nulls(len(rows), pa.string())
        used = {roles.id, roles.author, roles.text}
        extra = rows.others({*used, *roles.time})
        spelled = _spelled_times(file, rows)
        typed = rows.cells[roles.time[0]] if isinstance(rows, ArrowRows) and roles.time else nothing
        if pa.types.is_timestamp(typed.type):
            times = typed.cast(TIME, safe=False)
        else:
            times = read_times(spelled, day_first)
            # A time that could not be read is not lost.
            if (unread := spans.as_mask(times.is_null()) & spans.matches(spelled, r"\S")).any():
                extra = pc.if_else(unread, rows.others(used), extra)
        authors = read_authors(rows, roles)
        columns = {
            "id": null_if_empty(rows.strings(roles.id)) if roles.id else nothing,
            "author": authors.name,
            "created_at": times,
            "text": rows.strings(roles.text),
            "extra": extra,
            "author_id": authors.id,
            "handle": authors.handle,
            "written_time": null_if_empty(spelled),
            "protected": pa.nulls(len(rows), pa.list_(pa.int32())),
            "from_chat": pa.repeat(file.format in CHAT_FORMATS, len(rows)),
        }
        return pa.table(columns | file.post_columns(rows), schema=READ_POSTS)

    return as_posts


def _spelled_times(file: TableFile, rows: Rows) -> pa.Array:
    columns = [rows.strings(name) for name in file.roles().time]
    if not columns:
        return pa.nulls(len(rows), pa.string())
    return pc.binary_join_element_wise(*columns, " ", null_handling="replace")


def read_columns(path: Path) -> pa.Table:
    """A whole table with every cell as a string; an empty cell is the empty string."""
    source, options = Source.of(path), ReadOptions()
    format = detect(source, options)
    if format not in TABLE_FORMATS:
        raise source.error(f"is not a table ({', '.join(TABLE_FORMATS)}) with a header")
    file = open_table(source, options, format)
    batches = list(file.checked())
    return pa.table(
        {
            name: pa.chunked_array(
                [rows.strings(name).fill_null("") for rows in batches], pa.string()
            )
            for name in file.columns
        }
    )
