"""Folders, globs and zip archives: many files, of which some hold messages."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from zipfile import ZipInfo

from deroman.models.errors import DeromanError
from deroman.normalize.formats.archives import member_file, open_archive
from deroman.normalize.formats.compression import format_suffix
from deroman.normalize.formats.detection import ARCHIVE, detect, open_table
from deroman.normalize.formats.input_file import InputFile, UnknownLayout
from deroman.normalize.formats.locations import FileInfo, Location, list_files, shown
from deroman.normalize.formats.options import CHAT_FORMATS, TABLE_SUFFIXES, ReadOptions
from deroman.normalize.formats.tables.table import TableFile

_LOG_SUFFIXES = (".txt", ".text", ".log", ".weechatlog", ".json", ".xml", ".html", ".htm")
_SUFFIXES = (*_LOG_SUFFIXES, *TABLE_SUFFIXES, ".zip", ".xls")
_ATTACHMENT = re.compile(
    rb"\.(?:%b)\b" % "|".join(s[1:] for s in _SUFFIXES).encode(), re.IGNORECASE
)
_MAX_NAME_LENGTH = 255


@dataclass
class Member:
    entry: ZipInfo
    file: InputFile
    info: FileInfo | None = None
    """None inside an archive."""
    format: str | None = None
    """None for a file that is only copied."""
    why_not: str = ""
    """Why a file that might have held messages is only copied."""
    broken: bool = False
    is_attachment: bool = False

    @property
    def name(self) -> str:
        """Its path inside the folder or archive; a folder's ends with a slash."""
        return self.entry.filename

    def table(self) -> TableFile:
        assert self.format
        return open_table(self.file.unread(), self.format)


def folder_members(
    folder: Location, read_options: ReadOptions, skip: Callable[[FileInfo], bool] | None = None
) -> list[Member]:
    """In order of name, without those to `skip`."""
    members: list[Member] = []
    skipped: list[Member] = []
    for info in list_files(folder):
        member = Member(ZipInfo(info.name), InputFile.listed(info, read_options), info)
        member.entry.file_size = info.size
        if isinstance(path := info.location, Path):
            member.entry = ZipInfo.from_file(path, info.name, strict_timestamps=False)
            if path.is_symlink() and path.is_dir():
                member.why_not = f"{path}: a link to a folder is not followed"
        (skipped if skip and not member.entry.is_dir() and skip(info) else members).append(member)
    _recognise(members, skipped)
    return members


@contextmanager
def archive_members(file: InputFile) -> Iterator[list[Member]]:
    """In an archive that has a chat log, every other file is an attachment."""
    with open_archive(file) as archive:
        members = [Member(entry, member_file(file, archive, entry)) for entry in archive.infolist()]
        _recognise([m for m in members if format_suffix(m.name) != ".zip"], [])
        has_chat = any(member.format in CHAT_FORMATS for member in members)
        for member in members:
            if member.format == ARCHIVE or (has_chat and member.format not in CHAT_FORMATS):
                member.format, member.why_not = None, member.why_not if member.broken else ""
        yield checked(file.name, members)


def checked(bundle: Location, members: list[Member]) -> list[Member]:
    """The members, if none is broken and some hold messages."""
    for member in members:
        if member.broken:
            raise DeromanError(member.why_not)
    if not any(member.format for member in members):
        first = next((f" ({member.why_not})" for member in members if member.why_not), "")
        raise UnknownLayout(f"{shown(bundle)}: holds no chat log, table or text file{first}")
    return members


def _recognise(members: list[Member], skipped: list[Member]) -> None:
    candidates = [member for member in members if _may_hold_messages(member.name)]
    for member in candidates:
        format = None
        try:
            format = detect(member.file)
            _try_reading(member.file, format)
            member.format = format
        except DeromanError as error:
            # Exports are full of JSON that was never meant as a table.
            is_ours = format != "json" and not isinstance(error, UnknownLayout)
            member.why_not, member.broken = str(error), is_ours
        member.file = member.file.unread()
    # A new file may be an attachment of a chat that has been read before.
    for member in skipped if candidates else []:
        if format_suffix(member.name) in _LOG_SUFFIXES:
            with suppress(DeromanError):
                member.format = detect(member.file.unread())
    chats = [member for member in candidates + skipped if member.format in ("whatsapp", "telegram")]
    for member in _attachments(chats, candidates):
        member.format, member.broken, member.is_attachment = None, False, True
        member.why_not = f"{member.file.name}: attached to a chat"


def _may_hold_messages(name: str) -> bool:
    hidden = any(part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(name).parts)
    return not hidden and not name.endswith("/") and format_suffix(name) in _SUFFIXES


def _try_reading(file: InputFile, format: str) -> None:
    if format == ARCHIVE:
        with archive_members(file):
            return
    if file.read_options.format in CHAT_FORMATS:
        # A chosen format is for the files that are in it, not for all that lie beside them.
        next(open_table(file, format).texts(), None)
    elif format not in CHAT_FORMATS and (table := open_table(file, format)).columns:
        table.roles()


def _attachments(chats: list[Member], candidates: list[Member]) -> Iterator[Member]:
    """The files that were sent in a WhatsApp or Telegram chat, which are not ours to change."""
    folders = {chat.name[: chat.name.rfind("/") + 1] for chat in chats if chat.format == "telegram"}
    sent = tuple(f"{folder}files/" for folder in folders)
    yield from (member for member in candidates if member.name.startswith(sent))
    for chat in chats:
        if chat.format != "whatsapp" or all(member is chat for member in candidates):
            continue
        folder = chat.name[: chat.name.rfind("/") + 1]
        mentions = b"".join(
            chunk[max(0, found.end() - _MAX_NAME_LENGTH) : found.end()] + b"\n"
            for chunk in chat.file.unread().chunks()
            for found in _ATTACHMENT.finditer(chunk)
        )
        for other in candidates if mentions else []:
            name = re.escape(os.fsencode(other.name[len(folder) :]))
            beside = other is not chat and other.name.startswith(folder)
            if beside and re.search(rb'[ "\x8e\x8f]%b\n' % name, mentions):
                yield other
