"""What columns are usually called, which row is the header, and what ours may be called."""

import re
from collections.abc import Iterable, Sequence

from deroman.normalize.formats.options import ReadOptions

ADDED = ("native", "lang", "confidence", "words")
HEADER_ROWS = 50
"""How far down a header is looked for."""

TEXT_NAMES = ("text", "message", "content", "body")
AUTHOR_NAMES = ("author", "user", "from", "sender")
# These count only where none of the usual names is present.
RARER_TEXT_NAMES = (
    *("fulltext", "messagetext", "tweettext", "commenttext", "tweet", "comment", "post", "msg"),
    *("textoriginal", "rawcontent", "selftext"),
    *("текст", "сообщение", "комментарий", "النص", "الرسالة"),
)
RARER_AUTHOR_NAMES = (
    *("authorid", "userid", "fromid", "senderid", "username", "screenname", "authorname"),
    *("sendername", "nick", "nickname", "автор", "отправитель", "пользователь", "المرسل"),
    "authordisplayname",
)
AUTHOR_ID_NAMES = (
    *("authorid", "userid", "useridstr", "fromid", "senderid", "accountid", "authorchannelid"),
    *("authorfullname", "channelid", "channel"),
)
HANDLE_NAMES = ("username", "screenname", "handle", "acct", "login", "nick", "nickname")
DISPLAY_NAMES = (*AUTHOR_NAMES, *RARER_AUTHOR_NAMES, "name", "displayname")
ID_NAMES = ("id", "idstr", "postid", "messageid", "msgid", "tweetid", "commentid")
TIME_NAMES = (
    *("createdat", "createdutc", "created", "createdtime", "timestamp", "timestampms", "datetime"),
    *("publishedat", "published", "postedat", "sentat", "date", "time", "ts", "дата", "время"),
)


def folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def with_names(columns: Sequence[str], names: Iterable[str]) -> list[str]:
    keys = [(folded(column), column) for column in columns]
    return [column for name in names for key, column in keys if key == name]


def names_text(row: Sequence[str], read_options: ReadOptions) -> bool:
    """Whether a row, taken as a header, has a column of text."""
    if read_options.text_column:
        return bool(with_names(row, [folded(read_options.text_column)]))
    return bool(with_names(row, (*TEXT_NAMES, *RARER_TEXT_NAMES)))


def is_header(row: Sequence[str], read_options: ReadOptions) -> bool:
    """Whether a line of a file with no telling suffix is a header, not a sentence with commas."""
    if len(row) < 2 or not names_text(row, read_options):
        return False
    known = with_names(row, (*AUTHOR_NAMES, *RARER_AUTHOR_NAMES, *ID_NAMES, *TIME_NAMES))
    terse = all(re.fullmatch(r'"?[\w.-]*"?', cell) for cell in row) and with_names(row, TEXT_NAMES)
    return bool(known or terse or read_options.text_column)


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[Sequence[str]], read_options: ReadOptions) -> int | None:
    """The header's index. Whatever stands above it is narrower: titles, notes and blank rows."""
    widths = [0 if row and row[0].startswith("# ") else filled(row) for row in rows]
    named = [
        index
        for index, row in enumerate(rows)
        if widths[index]
        and names_text(row, read_options)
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


def added_names(columns: Iterable[str], ours: Iterable[str] = ADDED) -> list[str]:
    """Names for our columns that are none of the user's, in any letter case."""
    taken = {column.casefold() for column in columns}
    names = []
    for name in ours:
        while name in taken:
            name = f"deroman_{name}"
        names.append(name)
    return names
