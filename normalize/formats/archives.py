"""Zip archives, opened only if they are safe to unpack."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PureWindowsPath
from typing import IO
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from deroman.normalize.formats.input_file import MB, InputFile

ALWAYS_ALLOWED_BYTES = 256 * MB
MAX_EXPANSION = 100
MAX_MEMBERS = 200_000

_ENCRYPTED = 0x1
_GROWTH = 8
"""The most that converting multiplies a member's size by, escapes included."""


@contextmanager
def open_archive(file: InputFile) -> Iterator[ZipFile]:
    """zipfile never gives more bytes than a member states, so the stated sizes can be trusted."""
    with file.open_raw() as raw:
        with file.reading():
            try:
                # Apple writes UTF-8 names without saying so.
                archive = ZipFile(raw, metadata_encoding="utf-8")
            except UnicodeDecodeError:
                archive = ZipFile(raw)
        with archive:
            _check(file, archive.infolist())
            yield archive


def _check(file: InputFile, members: list[ZipInfo]) -> None:
    expanded = sum(member.file_size for member in members)
    if expanded > max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * file.size):
        raise file.error(
            f"expands to {expanded // MB:,} MB, past the limit of {ALWAYS_ALLOWED_BYTES // MB} MB "
            f"or {MAX_EXPANSION} times the archive's size; if you trust it, unpack it first"
        )
    if len(members) > MAX_MEMBERS:
        raise file.error(f"has more members than the limit of {MAX_MEMBERS:,}")
    for member in members:
        # Windows' rules see both kinds of slash, and drive letters.
        path = PureWindowsPath(member.filename)
        if path.anchor or ".." in path.parts:
            raise file.error(f"the member name {member.filename!r} leads outside the archive")
        if member.flag_bits & _ENCRYPTED:
            raise file.error("is protected by a password; unpack it first")
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise file.error("is packed by a method other than deflate; unpack it first")


def member_file(file: InputFile, archive: ZipFile, member: ZipInfo) -> InputFile:
    return InputFile(
        f"{file.name}/{member.filename}",
        lambda: archive.open(member),
        member.file_size,
        file.read_options,
    )


def copy_member(member: ZipInfo, archive: ZipFile) -> IO[bytes]:
    """Open a new member that has the name, date, mode and compression of another."""
    copy = ZipInfo(member.filename, member.date_time)
    for attribute in ("compress_type", "comment", "create_system", "external_attr"):
        setattr(copy, attribute, getattr(member, attribute))
    return archive.open(copy, "w", force_zip64=member.file_size * _GROWTH > ZIP64_LIMIT)
