"""Which row is the header, what its columns are for, and what ours may be called."""

import re
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from deroman.normalize.formats.input_file import NOT_UTF8, InputFile
from deroman.normalize.formats.options import ReadOptions

ADDED = ("native", "lang", "confidence")
HEADER_ROWS = 50
"""How far down a header is looked for."""
_MAX_LISTED = 60

TEXT_NAMES = ("text", "message", "content", "body")
AUTHOR_NAMES = ("author", "user", "from", "sender")
# These count only where none of the usual names is present.
_RARER_TEXT_NAMES = (
    *("fulltext", "messagetext", "tweettext", "commenttext", "tweet", "comment", "post", "msg"),
    *("textoriginal", "rawcontent", "selftext"),
    *("текст", "сообщение", "комментарий", "النص", "الرسالة"),
)
_RARER_AUTHOR_NAMES = (
    *("authorid", "userid", "fromid", "senderid", "username", "screenname", "authorname"),
    *("sendername", "nick", "nickname", "автор", "отправитель", "пользователь", "المرسل"),
    "authordisplayname",
)
AUTHOR_ID_NAMES = (
    *("authorid", "userid", "useridstr", "fromid", "senderid", "accountid", "authorchannelid"),
    *("authorfullname", "channelid", "channel"),
)
HANDLE_NAMES = ("username", "screenname", "handle", "acct", "login", "nick", "nickname")
_DISPLAY_NAMES = (*AUTHOR_NAMES, *_RARER_AUTHOR_NAMES, "name", "displayname")
_ID_NAMES = ("id", "idstr", "postid", "messageid", "msgid", "tweetid", "commentid")
_TIME_NAMES = (
    *("createdat", "createdutc", "created", "createdtime", "timestamp", "timestampms", "datetime"),
    *("publishedat", "published", "postedat", "sentat", "date", "time", "ts", "дата", "время"),
)
# A number, a date, a link or a sentence.
_DATA = r"^[-+]?\d[\d\s.,:/TZ+-]*$|://|\S+ \S+ \S"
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


def folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _named(columns: Sequence[str], names: Iterable[str]) -> list[str]:
    keys = [(folded(column), column) for column in columns]
    return [column for name in names for key, column in keys if key == name]


def find_roles(
    file: InputFile,
    columns: Sequence[str],
    paths: Sequence[str] = (),
    partition: Sequence[str] = (),
) -> Roles:
    """`paths` lead inside nested columns. The keys of a `partition` count last."""
    read_options = file.read_options
    # Each group of columns, by the name that tells a column's role.
    groups = [{name: folded(name) for name in names} for names in (columns, partition)]
    objects = {path.rpartition(".")[0] for path in paths}
    known = [name for name in (*columns, *paths, *partition) if name not in objects]

    def named(*lists: Sequence[str], without: str | None = None) -> list[str]:
        for group, names in product(groups, lists):
            found = [c for name in names for c in group if group[c] == name and c != without]
            if found:
                return found
        return []

    def chosen(name: str, role: str) -> str:
        every = [*columns, *paths, *partition]
        if name.isdecimal() and not read_options.header:
            name = f"column_{name}"
        found = [name] if name in every else _named(every, [folded(name)])
        return _only(file, found, role, known, name)

    if read_options.text_column:
        text = chosen(read_options.text_column, "text")
    elif len(columns) == 1 and not read_options.header:
        text = columns[0]
    else:
        text = _only(file, _text_candidates(columns, paths, objects), "text", known)
    if text in paths:  # the post is the object around its text
        groups.insert(0, _beside(text, paths))
    if read_options.author_column is None:
        found = named(AUTHOR_NAMES, without=text)
        rarer = named(AUTHOR_NAMES, _RARER_AUTHOR_NAMES, without=text)[:1]
        found = found if found[:1] == rarer else rarer
        author = _only(file, found, "author", known) if found else None
    else:
        author = (
            chosen(read_options.author_column, "author") if read_options.author_column else None
        )
    time = named(_TIME_NAMES, without=text)[:1]
    if time and (clock := _CLOCK_BESIDE.get(folded(time[0]))):
        time += _named([column for column in columns if column != text], [clock])[:1]
    roles = Roles(text, author, next(iter(named(_ID_NAMES, without=text)), None), tuple(time))
    if not author or _last_name(author) not in _DISPLAY_NAMES:
        return roles  # the user groups the rows by something else
    ids = named(AUTHOR_ID_NAMES, without=text)
    if author in paths and author not in groups[0]:  # a part of a profile
        groups.insert(0, _beside(author, paths))
        ids = [c for c, name in groups[0].items() if name in ("id", "idstr")] + ids
    handle = next(iter(named(HANDLE_NAMES, without=author)), None)
    return roles._replace(author_ids=tuple(ids), handle=handle)


def _last_name(path: str) -> str:
    return folded(path.rpartition(".")[2])


def _beside(path: str, paths: Sequence[str]) -> dict[str, str]:
    parent = path.rpartition(".")[0]
    return {other: _last_name(other) for other in paths if other.rpartition(".")[0] == parent}


def _text_candidates(columns: Sequence[str], paths: Sequence[str], objects: set[str]) -> list[str]:
    """The least nested columns with a text's name."""
    flat = [column for column in columns if column not in objects]
    if found := _named(flat, TEXT_NAMES) or _named(flat, _RARER_TEXT_NAMES):
        return found
    names = (*TEXT_NAMES, *_RARER_TEXT_NAMES)
    ranks = {
        path: (path.count("."), _last_name(path) not in TEXT_NAMES)
        for path in paths
        if path not in objects and _last_name(path) in names
    }
    return [path for path, rank in ranks.items() if rank == min(ranks.values())]


def _only(file: InputFile, found: list[str], role: str, known: list[str], asked: str = "") -> str:
    if len(found) == 1:
        return found[0]
    option, listed = (
        f"--{role}-column",
        ", ".join(known[:_MAX_LISTED]) + ", ..." * (len(known) > _MAX_LISTED),
    )
    if found:
        raise file.error(
            f"{' or '.join(found[:4])} could be the {role}; choose with {option} among: {listed}"
        )
    if "\ufffd" in listed:
        raise file.unknown(NOT_UTF8)
    if not file.read_options.header:
        raise file.unknown(f"give {option} a column's number, from 1 to {len(known)}")
    problem = (
        f"no column {asked!r} for {option}; there are"
        if asked
        else f"no text column; choose with {option} among"
    )
    advice = ""
    if asked.isdecimal() or any(re.search(_DATA, name) for name in known):
        advice = ". If that first row is data, add --no-header and give the column's number"
    raise file.unknown(f"{problem}: {listed}{advice}")


def names_text(row: Sequence[str], read_options: ReadOptions) -> bool:
    """Whether a row, taken as a header, has a column of text."""
    if read_options.text_column:
        return bool(_named(row, [folded(read_options.text_column)]))
    return bool(_named(row, (*TEXT_NAMES, *_RARER_TEXT_NAMES)))


def is_header(row: Sequence[str], read_options: ReadOptions) -> bool:
    """Whether a line of a file with no telling suffix is a header, not a sentence with commas."""
    if len(row) < 2 or not names_text(row, read_options):
        return False
    known = _named(row, (*AUTHOR_NAMES, *_RARER_AUTHOR_NAMES, *_ID_NAMES, *_TIME_NAMES))
    terse = all(re.fullmatch(r'"?[\w.-]*"?', cell) for cell in row) and _named(row, TEXT_NAMES)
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


def added_names(columns: Iterable[str]) -> list[str]:
    """Names for our columns that are none of the user's, in any letter case."""
    taken = {column.casefold() for column in columns}
    names = []
    for name in ADDED:
        while name in taken:
            name = f"deroman_{name}"
        names.append(name)
    return names
