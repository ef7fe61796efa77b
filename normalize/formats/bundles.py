"""Folders and zip archives: many files, of which some hold messages."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from zipfile import ZipInfo

from deroman.models.errors import DeromanError
from deroman.normalize.formats.archives import member_source, open_archive
from deroman.normalize.formats.detection import ARCHIVE, detect, open_table
from deroman.normalize.formats.options import CHAT_FORMATS, TABLE_SUFFIXES, ReadOptions
from deroman.normalize.formats.source import Source, UnknownLayout, format_suffix
from deroman.normalize.formats.tables.table import TableFile

_TEXT_SUFFIXES = (".txt", ".text", ".log", ".weechatlog")
_SUFFIXES = (*_TEXT_SUFFIXES, *TABLE_SUFFIXES, ".json", ".xml", ".html", ".htm", ".zip")
_ATTACHMENT = re.compile(
    rb"\.(?:%b)\b" % "|".join(s[1:] for s in _SUFFIXES).encode(), re.IGNORECASE
)
_LONGEST_NAME = 255


@dataclass
class Member:
    name: str
    """Its path inside the folder or archive; a folder's ends with a slash."""
    source: Source
    entry: ZipInfo
    format: str | None = None
    """None for a file that is only copied."""
    why_not: str | None = None
    """Why a file that might have held messages is only copied."""

    def table(self, options: ReadOptions) -> TableFile:
        assert self.format
        return open_table(self.source.unread(), options, self.format)


def _raise(error: OSError) -> None:
    raise error


def folder_members(folder: Path, options: ReadOptions) -> list[Member]:
    """In order of name. Pipes, devices and broken links are passed over."""
    members = []
    for parent, folders, files in os.walk(folder, onerror=_raise):
        for path in (Path(parent, name) for name in folders + files):
            if path.is_file() or path.is_dir():
                name = path.relative_to(folder).as_posix()
                entry = ZipInfo.from_file(path, name, strict_timestamps=False)
                members.append(Member(entry.filename, Source.of(path), entry))
                if path.is_symlink() and path.is_dir():
                    members[-1].why_not = f"{path}: a link to a folder is not followed"
    members.sort(key=lambda member: member.name)
    _recognise(members, options)
    return _some_recognised(Source.of(folder), members)


@contextmanager
def archive_members(source: Source, options: ReadOptions) -> Iterator[list[Member]]:
    """In an archive that has a chat log, every other file is an attachment."""
    with open_archive(source) as archive:
        members = [
            Member(entry.filename, member_source(source, archive, entry), entry)
            for entry in archive.infolist()
        ]
        _recognise([m for m in members if format_suffix(m.name) != ".zip"], options)
        has_chat = any(member.format in CHAT_FORMATS for member in members)
        for member in members:
            if member.format == ARCHIVE or (has_chat and member.format not in CHAT_FORMATS):
                member.format = member.why_not = None
        yield _some_recognised(source, members)


def _some_recognised(source: Source, members: list[Member]) -> list[Member]:
    if not any(member.format for member in members):
        first = next((f" ({member.why_not})" for member in members if member.why_not), "")
        raise source.unknown(f"holds no chat log, table or text file{first}")
    return members


def _recognise(members: list[Member], options: ReadOptions) -> None:
    candidates = [member for member in members if _may_hold_messages(member.name)]
    broken = []
    for member in candidates:
        try:
            member.format = _format_of(member, options)
        except UnknownLayout as error:
            member.why_not = str(error)
        except DeromanError as error:
            broken.append((member, error))
        member.source = member.source.unread()
    attached = _attachments(candidates)
    for member in candidates:
        if member.name in attached:
            member.format, member.why_not = None, f"{member.source.name}: attached to a chat"
    for member, fault in broken:
        if member.name not in attached:
            raise fault


def _may_hold_messages(name: str) -> bool:
    hidden = any(part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(name).parts)
    return not hidden and not name.endswith("/") and format_suffix(name) in _SUFFIXES


def _format_of(member: Member, options: ReadOptions) -> str:
    format = detect(member.source, options)
    if format == ARCHIVE:
        with archive_members(member.source, options):
            return format
    if options.format in CHAT_FORMATS:
        # A chosen format is for the files that are in it, not for all that lie beside them.
        next(open_table(member.source, options, format).texts(), None)
    elif (
        format not in CHAT_FORMATS and (table := open_table(member.source, options, format)).columns
    ):
        table.roles()
    return format


def _attachments(candidates: list[Member]) -> set[str]:
    """The files that a WhatsApp or Telegram chat names, which are not ours to change."""
    attached: set[str] = set()
    chats = [member for member in candidates if member.format in ("whatsapp", "telegram")]
    for chat in chats if len(candidates) > 1 else []:
        folder = chat.name[: chat.name.rfind("/") + 1]
        mentions = b"\n".join(
            chunk[max(0, found.end() - _LONGEST_NAME) : found.end()]
            for chunk in chat.source.unread().chunks()
            for found in _ATTACHMENT.finditer(chunk)
        )
        attached.update(
            other.name
            for other in (candidates if mentions else [])
            if other is not chat
            and other.name.startswith(folder)
            and re.search(
                rb'[ "\x8e\x8f]%b\n' % re.escape(os.fsencode(other.name[len(folder) :])),
                mentions + b"\n",
            )
        )
    return attached
