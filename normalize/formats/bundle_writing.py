"""A folder or an archive converted as one input, to a folder, an archive or one table."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import pyarrow as pa

from deroman.normalize.formats.archives import copy_member
from deroman.normalize.formats.bundles import Member, archive_members
from deroman.normalize.formats.chats.log import SCHEMA, ChatLog
from deroman.normalize.formats.compression import compressed
from deroman.normalize.formats.detection import ARCHIVE
from deroman.normalize.formats.options import CHAT_FORMATS
from deroman.normalize.formats.posts import POSTS, as_posts
from deroman.normalize.formats.tables.table import Results, TableFile, Texts, write_converted


class Bundle:
    """Its files are opened one at a time, for their texts and then again to be written."""

    def __init__(self, members: list[Member]) -> None:
        self.members = members
        self._notes: dict[str, None] = {}
        self._outlines: dict[object, ChatLog] = {}  # not by name, which a zip may repeat

    @property
    def note(self) -> str:
        return "\n".join(self._notes)

    def tables(self) -> Iterator[tuple[str, TableFile]]:
        """Each file that holds messages, also inside a folder's archives, with its path."""
        for member in self.members:
            if member.format == ARCHIVE:
                with archive_members(member.file) as inner:
                    for name, table in Bundle(inner).tables():
                        yield f"{member.name}/{name}", table
            elif member.format:
                yield member.name, member.table()

    def texts(self) -> Iterator[Texts]:
        for name, table in self.tables():
            # Numbered files are the pages of one chat, or the parts of one table.
            source = _printable(re.sub(r"\d+(?=[^/]*$)", "", name))
            for batch in table.texts():
                yield *batch, pa.repeat(source, len(batch[0]))
            self._notes |= dict.fromkeys(table.note.splitlines())
            if isinstance(table, ChatLog):
                self._outlines[table.file.open_raw] = table.outline()

    def write_member(self, member: Member, sink: IO[bytes], results: Results) -> None:
        if member.format == ARCHIVE:
            with archive_members(member.file) as inner:
                Bundle(inner).write_archive(sink, results)
        elif member.format:
            table = self._outlines.pop(member.file.open_raw, None) or member.table()
            table.read_through()
            with compressed(sink, member.name if table.file.codec else "") as packed:
                table.write(packed, results)
        else:
            sink.writelines(member.file.raw_chunks())

    def write_archive(self, sink: IO[bytes], results: Results) -> None:
        with ZipFile(sink, "w") as archive:
            for member in self.members:
                with copy_member(member.entry, archive) as copy:
                    if not member.entry.is_dir():
                        self.write_member(member, copy, results)

    def write_folder(self, folder: Path, results: Results) -> None:
        for member in self.members:
            path = folder / member.name
            (path if member.entry.is_dir() else path.parent).mkdir(parents=True, exist_ok=True)
            if not member.entry.is_dir():
                with path.open("xb") as file:
                    # A private file stays private.
                    allowed = (member.entry.external_attr >> 16 or 0o666) | 0o600
                    path.chmod(path.stat().st_mode & allowed & 0o777)
                    self.write_member(member, file, results)

    def write_as(self, format: str, sink: IO[bytes], results: Results) -> None:
        """Chats have their own columns; with a table among them, all take the posts' schema."""
        only_chats, keys = True, dict[str, str | None]()
        for _, table in self.tables():
            only_chats &= table.format in CHAT_FORMATS
            keys |= table.partition
        own = SCHEMA if only_chats else POSTS
        added = [*(key for key in keys if key not in (*own.names, "file")), "file"]

        def pairs() -> Iterator[tuple[pa.Table, pa.Table]]:
            for name, table in self.tables():
                values = table.partition | {"file": _printable(name)}
                for rows, found in table.converted(results):
                    posts = rows.table(own) if only_chats else as_posts(table, rows, added[:-1])
                    posts = posts.select(own.names)
                    for key in added:
                        value = pa.scalar(values.get(key), pa.string())
                        posts = posts.append_column(key, pa.repeat(value, len(posts)))
                    yield posts, found
                self._notes |= dict.fromkeys(table.note.splitlines())

        schema = pa.schema([*own, *((key, pa.string()) for key in added)])
        write_converted(sink, format, schema, results(0).schema, pairs())


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()
