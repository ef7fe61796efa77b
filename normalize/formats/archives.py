"""Zip archives, opened only if they are safe to unpack."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PureWindowsPath
from typing import IO
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from deroman.normalize.formats.source import MB, Source

ALWAYS_ALLOWED_BYTES = 256 * MB
MOST_EXPANSION = 100
MOST_MEMBERS = 200_000

_ENCRYPTED = 0x1
_GROWTH = 8
"""The most that converting multiplies a member's size by, escapes included."""


@contextmanager
def open_archive(source: Source) -> Iterator[ZipFile]:
    """zipfile never gives more bytes than a member states, so the stated sizes can be trusted."""
    with source.open_raw() as raw:
        with source.reading():
            try:
                # Apple writes UTF-8 names without saying so.
                archive = ZipFile(raw, metadata_encoding="utf-8")
            except UnicodeDecodeError:
                archive = ZipFile(raw)
        with archive:
            _check(source, archive.infolist())
            yield archive


def _check(source: Source, members: list[ZipInfo]) -> None:
    expanded = sum(member.file_size for member in members)
    if expanded > max(ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * source.size):
        raise source.error(
            f"expands to {expanded // MB:,} MB, past the limit of {ALWAYS_ALLOWED_BYTES // MB} MB "
            f"or {MOST_EXPANSION} times the archive's size; if you trust it, unpack it first"
        )
    if len(members) > MOST_MEMBERS:
        raise source.error(f"has more members than the limit of {MOST_MEMBERS:,}")
    for member in members:
        # Windows' rules see both kinds of slash, and drive letters.
        path = PureWindowsPath(member.filename)
        if path.anchor or ".." in path.parts:
            raise source.error(f"the member name {member.filename!r} leads outside the archive")
        if member.flag_bits & _ENCRYPTED:
            raise source.error("is protected by a password; unpack it first")
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise source.error("is packed by a method other than deflate; unpack it first")


def member_source(source: Source, archive: ZipFile, member: ZipInfo) -> Source:
    return Source(
        f"{source.name}/{member.filename}", lambda: archive.open(member), member.file_size
    )


def copy_member(member: ZipInfo, archive: ZipFile) -> IO[bytes]:
    """Open a new member that has the name, date, mode and compression of another."""
    copy = ZipInfo(member.filename, member.date_time)
    for attribute in ("compress_type", "comment", "create_system", "external_attr"):
        setattr(copy, attribute, getattr(member, attribute))
    return archive.open(copy, "w", force_zip64=member.file_size * _GROWTH > ZIP64_LIMIT)
