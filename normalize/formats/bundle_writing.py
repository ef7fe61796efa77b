"""A folder or an archive converted as one input, to a folder, an archive or one table."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import pyarrow as pa

from deroman.normalize.formats.archives import copy_member
from deroman.normalize.formats.bundles import Member, archive_members
from deroman.normalize.formats.chats.log import SCHEMA
from deroman.normalize.formats.detection import ARCHIVE
from deroman.normalize.formats.options import CHAT_FORMATS, ReadOptions
from deroman.normalize.formats.output import compressed
from deroman.normalize.formats.posts import POSTS, posts_of
from deroman.normalize.formats.tables.table import Results, TableFile, Texts, write_converted


class Bundle:
    """Its files are opened one at a time, for their texts and then again to be written."""

    def __init__(self, members: list[Member], options: ReadOptions) -> None:
        self.members = members
        self._options = options

    def files(self) -> Iterator[tuple[str, TableFile]]:
        """Each file that holds messages, also inside a folder's archives, with its path."""
        for member in self.members:
            if member.format == ARCHIVE:
                with archive_members(member.source, self._options) as inner:
                    for name, file in Bundle(inner, self._options).files():
                        yield f"{member.name}/{name}", file
            elif member.format:
                yield member.name, member.table(self._options)

    def texts(self) -> Iterator[Texts]:
        for _, file in self.files():
            yield from file.texts()

    def write_member(self, member: Member, sink: IO[bytes], results: Results) -> None:
        if member.format == ARCHIVE:
            with archive_members(member.source, self._options) as inner:
                Bundle(inner, self._options).write_archive(sink, results)
        elif member.format:
            file = member.table(self._options)
            file.read_through()
            with compressed(sink, member.name if file.source.compression else "") as packed:
                file.write(packed, results)
        else:
            sink.writelines(member.source.raw_chunks())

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
        only_chats = all(file.format in CHAT_FORMATS for _, file in self.files())
        schema = SCHEMA if only_chats else POSTS

        def pairs() -> Iterator[tuple[pa.Table, pa.Table]]:
            for name, file in self.files():
                as_posts = posts_of(file)
                for rows, found in file.converted(results):
                    table = rows.table(schema) if only_chats else as_posts(rows).select(POSTS.names)
                    yield (
                        table.append_column("file", pa.repeat(_printable(name), len(table))),
                        found,
                    )

        write_converted(sink, format, schema.append(pa.field("file", pa.string())), pairs())


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()
