"""Any input as posts in one schema."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import as_mask, matches
from deroman.models.errors import DeromanError
from deroman.normalize.formats.bundles import archive_members, folder_members
from deroman.normalize.formats.detection import ARCHIVE, detect, open_table
from deroman.normalize.formats.input_file import Extent, InputFile
from deroman.normalize.formats.locations import (
    FileInfo,
    Location,
    has_random_access,
    is_folder,
    list_files,
)
from deroman.normalize.formats.options import CHAT_FORMATS, TABLE_FORMATS, ReadOptions
from deroman.normalize.formats.tables.authors import read_authors
from deroman.normalize.formats.tables.cells import null_if_empty
from deroman.normalize.formats.tables.rows import Reject, Rows
from deroman.normalize.formats.tables.table import TableFile
from deroman.normalize.formats.times import TIME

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
        ("chat_id", pa.string()),
    ]
)
"""What the readers give."""
REJECTS = pa.schema([(name, pa.string()) for name in Reject._fields])


@dataclass
class PostBatch:
    posts: pa.Table
    rejects: pa.Table
    note: str = ""
    """What the user should be told, once."""


@dataclass(frozen=True)
class Piece:
    """As much of an input as one task reads."""

    info: FileInfo
    read_options: ReadOptions
    format: str | None
    """None for a file in a folder that is not read, for the reason `why_not`."""
    extent: Extent | None = None
    why_not: str = ""
    broken: bool = False
    """Whether reading it is an error. Otherwise a file with no format is read as one reject."""
    is_attachment: bool = False


def pieces(
    location: Location, read_options: ReadOptions, skip: Callable[[FileInfo], bool] | None = None
) -> list[Piece]:
    """A file, folder or glob in pieces, which are the same whatever number of workers reads them.

    Files to `skip` have none.
    """
    if not is_folder(location):
        [info] = list_files(location)
        file = InputFile.listed(info, read_options)
        return [] if skip and skip(info) else _file_pieces(info, file, detect(file))
    found = []
    for member in folder_members(location, read_options, skip):
        assert member.info
        if member.format:
            found += _file_pieces(member.info, member.file.unread(), member.format)
        elif member.why_not:
            unread = (member.why_not, member.broken, member.is_attachment)
            found.append(Piece(member.info, read_options, None, None, *unread))
    return found


def _file_pieces(info: FileInfo, file: InputFile, format: str) -> list[Piece]:
    extents: list[Extent | None] = [None]
    if format != ARCHIVE:
        table = open_table(file, format)
        if table.columns:
            table.roles()  # refused now, not in the middle of a run
        if has_random_access(info.location):
            extents = table.extents()
    return [Piece(info, file.read_options, format, extent) for extent in extents]


def read_posts(piece: Piece) -> Iterator[PostBatch]:
    """A malformed row is a reject; a file that cannot be read at all is a DeromanError."""
    file = InputFile.listed(piece.info, piece.read_options)
    if piece.broken:
        raise DeromanError(piece.why_not)
    if piece.format is None:
        yield _batch(READ_POSTS.empty_table(), [Reject("whole file", piece.why_not, "")])
    elif piece.format == ARCHIVE:
        with archive_members(file) as members:
            for member in members:
                if member.format:
                    yield from _read(member.table(), None, f"{member.name}, ")
                elif member.why_not:
                    reject = Reject(member.name, member.why_not, "")
                    yield _batch(READ_POSTS.empty_table(), [reject])
    else:
        yield from _read(open_table(file, piece.format), piece.extent)


def _batch(posts: pa.Table, rejects: list[Reject], note: str = "") -> PostBatch:
    return PostBatch(posts, pa.Table.from_pylist([r._asdict() for r in rejects], REJECTS), note)


def _read(table: TableFile, extent: Extent | None, within: str = "") -> Iterator[PostBatch]:
    for rows in table.batches(extent):
        posts = as_posts(table, rows) if len(rows) else READ_POSTS.empty_table()
        if table.format == "text":
            posts = posts.filter(matches(posts["text"].combine_chunks(), r"\S"))
        rejects = [reject._replace(place=within + reject.place) for reject in rows.rejects]
        yield _batch(posts, rejects, table.note)


def as_posts(table: TableFile, rows: Rows, apart: Collection[str] = ()) -> pa.Table:
    """A file's rows in the READ_POSTS schema. The columns `apart` do not go into `extra`."""
    roles, written = table.roles(), table.written_times(rows)
    used = {roles.id, roles.author, roles.text, *apart}
    extra, times = rows.others({*used, *roles.time}), table.times.read(written)
    # A time that could not be read is not lost.
    unread = as_mask(times.is_null()) & matches(written, r"\S")
    if unread.any() and table.format not in CHAT_FORMATS:
        extra = pc.if_else(unread, rows.others(used), extra)
    authors = read_authors(rows, roles)
    columns = {
        "id": null_if_empty(rows.strings(roles.id)) if roles.id else None,
        "author": authors.name,
        "created_at": times,
        "text": rows.strings(roles.text),
        "extra": extra,
        "author_id": authors.id,
        "handle": authors.handle,
        "written_time": null_if_empty(written),
        "from_chat": pa.repeat(_is_chat(table), len(rows)),
    } | table.post_columns(rows)
    return pa.table(
        [columns.get(field.name) or pa.nulls(len(rows), field.type) for field in READ_POSTS],
        schema=READ_POSTS,
    )


def read_columns(location: Location) -> pa.Table:
    """A whole table with every cell as a string; an empty cell is the empty string."""
    file = InputFile.of(location, ReadOptions())
    format = detect(file)
    if format not in TABLE_FORMATS:
        raise file.error(f"is not a table ({', '.join(TABLE_FORMATS)}) with a header")
    table = open_table(file, format)
    batches = list(table.checked())
    return pa.table(
        {
            name: pa.chunked_array(
                [rows.strings(name).fill_null("") for rows in batches], pa.string()
            )
            for name in table.columns
        }
    )


def _is_chat(table: TableFile) -> bool:
    """By its format, or by the two columns of a chat that `convert` has saved as a table."""
    return table.format in CHAT_FORMATS or {"chat", "author_id"} <= set(table.columns)
