"""Which row is the header, what its columns are for, and what ours may be called."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.source import Source

ADDED = ("native", "lang", "confidence")
HEADER_ROWS = 50
"""How far down a header is looked for."""

TEXT_NAMES = ("text", "message", "content", "body")
AUTHOR_NAMES = ("author", "user", "from", "sender")
# These count only where none of the usual names is present.
_RARER_TEXT_NAMES = (
    *("fulltext", "messagetext", "tweettext", "commenttext", "tweet", "comment", "post", "msg"),
    *("текст", "сообщение", "комментарий", "النص", "الرسالة"),
)
_RARER_AUTHOR_NAMES = (
    *("authorid", "userid", "fromid", "senderid", "username", "screenname", "authorname"),
    *("sendername", "nick", "nickname", "автор", "отправитель", "пользователь", "المرسل"),
)
AUTHOR_ID_NAMES = (
    *("authorid", "userid", "useridstr", "fromid", "senderid", "accountid", "authorchannelid"),
    *("authorfullname", "channelid", "channel"),
)
HANDLE_NAMES = ("username", "screenname", "handle", "acct", "login", "nick", "nickname")
_DISPLAY_NAMES = (*AUTHOR_NAMES, *_RARER_AUTHOR_NAMES, "name", "displayname", "authordisplayname")
_ID_NAMES = ("id", "idstr", "postid", "messageid", "msgid", "tweetid", "commentid")
_TIME_NAMES = (
    *("createdat", "createdutc", "created", "createdtime", "timestamp", "timestampms", "datetime"),
    *("publishedat", "published", "postedat", "sentat", "date", "time", "ts", "дата", "время"),
)
_CLOCK_BESIDE = {"date": "time", "дата": "время"}


class Roles(NamedTuple):
    text: str
    author: str | None
    id: str | None
    time: tuple[str, ...]
    """No column, one, or a date and a time of day."""
    author_ids: tuple[str, ...] = ()
    """Columns that may hold the author's stable id, the likeliest first."""
    handle: str | None = None

    @property
    def needed(self) -> list[str]:
        """The columns that converting reads."""
        return list(dict.fromkeys(filter(None, (self.text, self.author, *self.author_ids))))


def folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _named(columns: Sequence[str], names: Iterable[str]) -> list[str]:
    return [column for name in names for column in columns if folded(column) == name]


def find_roles(source: Source, columns: Sequence[str], options: ReadOptions) -> Roles:
    def only(found: list[str], role: str) -> str:
        if len(found) == 1:
            return found[0]
        problem = f"{' or '.join(found)} could be the {role}" if found else f"no {role} column"
        refuse = source.error if found else source.unknown
        raise refuse(f"{problem}; choose with --{role}-column among: {', '.join(columns)}")

    def chosen(name: str, role: str) -> str:
        found = [name] if name in columns else _named(columns, [folded(name)])
        if not found:
            listed = ", ".join(columns)
            raise source.unknown(f"no column {name!r} for --{role}-column; there are: {listed}")
        return only(found, role)

    if options.text_column:
        text = chosen(options.text_column, "text")
    else:
        text = only(_named(columns, TEXT_NAMES) or _named(columns, _RARER_TEXT_NAMES), "text")
    others = [column for column in columns if column != text]
    if options.author_column is None:
        found = _named(others, AUTHOR_NAMES) or _named(others, _RARER_AUTHOR_NAMES)[:1]
        author = only(found, "author") if found else None
    else:
        author = chosen(options.author_column, "author") if options.author_column else None
    time = _named(others, _TIME_NAMES)[:1]
    if time and folded(time[0]) in _CLOCK_BESIDE:
        time += _named(others, [_CLOCK_BESIDE[folded(time[0])]])[:1]
    roles = Roles(text, author, next(iter(_named(others, _ID_NAMES)), None), tuple(time))
    if not author or folded(author) not in _DISPLAY_NAMES:
        return roles  # the user groups the rows by something else
    handles = _named([column for column in others if column != author], HANDLE_NAMES)
    ids = _named(others, AUTHOR_ID_NAMES)
    return roles._replace(author_ids=tuple(ids), handle=next(iter(handles), None))


def names_text(row: Sequence[str], options: ReadOptions) -> bool:
    """Whether a row, taken as a header, has a column of text."""
    if options.text_column:
        return bool(_named(row, [folded(options.text_column)]))
    return bool(_named(row, (*TEXT_NAMES, *_RARER_TEXT_NAMES)))


def is_header(row: Sequence[str], options: ReadOptions) -> bool:
    """Whether a line of a file with no telling suffix is a header, not a sentence with commas."""
    if len(row) < 2 or not names_text(row, options):
        return False
    known = _named(row, (*AUTHOR_NAMES, *_RARER_AUTHOR_NAMES, *_ID_NAMES, *_TIME_NAMES))
    terse = all(re.fullmatch(r'"?[\w.-]*"?', cell) for cell in row) and _named(row, TEXT_NAMES)
    return bool(known or terse or options.text_column)


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> int | None:
    """The header's index. Whatever stands above it is narrower: titles, notes and blank rows."""
    widths = [0 if row and row[0].startswith("# ") else filled(row) for row in rows]
    named = [
        index
        for index, row in enumerate(rows)
        if widths[index]
        and names_text(row, options)
        and all(above <= 1 or above < widths[index] for above in widths[:index])
    ]
    if named:
        return next((index for index in named if widths[index] > 1), named[0])
    return next((index for index, width in enumerate(widths) if 2 * width > max(widths)), None)


def unique_names(header: Sequence[str]) -> list[str]:
    """A name of its own for each column, also for one that is unnamed or named twice."""
    names: list[str] = []
    for number, name in enumerate(header, 1):
        if not name or name in names:
            name = f"{name or 'column'}_{number}"
            while name in header:
                name += "_"
        names.append(name)
    return names


def added_names(columns: Iterable[str]) -> list[str]:
    """Names for our columns that are none of the user's, in any letter case."""
    taken = {column.casefold() for column in columns}
    names = []
    for name in ADDED:
        while name in taken:
            name = f"deroman_{name}"
        names.append(name)
    return names
