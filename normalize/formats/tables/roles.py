"""Which column holds the text, the author, the id and the time."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from deroman.normalize.formats.input_file import NOT_UTF8, InputFile
from deroman.normalize.formats.tables.columns import (
    AUTHOR_ID_NAMES,
    AUTHOR_NAMES,
    DISPLAY_NAMES,
    HANDLE_NAMES,
    ID_NAMES,
    RARER_AUTHOR_NAMES,
    RARER_TEXT_NAMES,
    TEXT_NAMES,
    TIME_NAMES,
    folded,
    with_names,
)

_MAX_LISTED = 60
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
        found = [name] if name in every else with_names(every, [folded(name)])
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
        rarer = named(AUTHOR_NAMES, RARER_AUTHOR_NAMES, without=text)[:1]
        found = found if found[:1] == rarer else rarer
        author = _only(file, found, "author", known) if found else None
    else:
        author = (
            chosen(read_options.author_column, "author") if read_options.author_column else None
        )
    time = named(TIME_NAMES, without=text)[:1]
    if time and (clock := _CLOCK_BESIDE.get(folded(time[0]))):
        time += with_names([column for column in columns if column != text], [clock])[:1]
    roles = Roles(text, author, next(iter(named(ID_NAMES, without=text)), None), tuple(time))
    if not author or _last_name(author) not in DISPLAY_NAMES:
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
    if found := with_names(flat, TEXT_NAMES) or with_names(flat, RARER_TEXT_NAMES):
        return found
    names = (*TEXT_NAMES, *RARER_TEXT_NAMES)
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
