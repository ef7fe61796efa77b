"""A text log cut into its entries: messages, and the notices between them."""

import re
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import concatenate, matches
from deroman.normalize.formats import spans
from deroman.normalize.formats.chats.headers import Layout, Shape
from deroman.normalize.formats.chats.time_patterns import MONTH
from deroman.normalize.formats.input_file import BLOCK_BYTES, InputFile
from deroman.normalize.formats.spans import Offsets
from deroman.normalize.formats.times import month_number

# QIP draws one of these above each header.
_RULE = r"^[-=_<>]{20,}\s*$"
_DAY_IN_NAME = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)")
_DAY_LINE = re.compile(
    rb"(?m)^(?:--- (?:Log opened|Day changed)|\*\*\*\* BEGIN LOGGING AT|Session (?:Start|Time):"
    rb"|Conversation with \S+ at"
    rb"|[-=\[ ]*(?=\d[\d./-]{7,9}(?:[ (]+[A-Za-z]+\)?)?[-=\] ]*\r?$))([^\r\n]*)"
)
_DAY = re.compile(
    rf"({MONTH}) +(\d\d?),? (?:[\d:]+ )?(\d{{4}})|(\d\d?) ({MONTH}) (\d{{4}})|(\d+[./-]\d+[./-]\d+)"
)


class Entries(NamedTuple):
    """Offsets in the file, for each entry. A notice has an empty name."""

    time: Offsets
    time_end: Offsets
    name: Offsets
    name_end: Offsets
    text: Offsets
    text_end: Offsets

    def where(self, chosen: np.ndarray) -> "Entries":
        return Entries._make(column[chosen] for column in self)


def strings(data: bytes, starts: Offsets, ends: Offsets) -> pa.Array:
    return spans.cut(data, starts, ends).view(pa.string())


def match_lengths(lines: pa.Array, pattern: str) -> Offsets:
    """In bytes. Replacing is many times faster than extracting a group."""
    rest = pc.replace_substring_regex(lines, pattern, "")
    return spans.lengths(lines) - spans.lengths(rest)


def _as_headers(block: bytes, layout: Layout) -> Entries:
    """Each line as an entry by itself. Its time is empty if it has none."""
    starts, ends = spans.split_lines(block)
    lines = strings(block, starts, ends)
    if layout.name_first:
        texts = starts + match_lengths(lines, f"^{layout.header()}")
        times = texts - match_lengths(strings(block, starts, texts), f"(?:{layout.time})$")
        return Entries(times, texts, starts, times, texts, ends)
    names = starts + match_lengths(lines, f"^(?:{layout.time})")
    texts = names + match_lengths(strings(block, names, ends), f"^(?:{layout.name})")
    return Entries(starts, names, names, texts, texts, ends)


def split_lines(data: bytes, layout: Layout) -> Entries:
    """For a log in which every line is an entry. Reading in blocks bounds the memory taken."""
    found: list[list[Offsets]] = []
    start = 0
    while start < len(data) or not found:
        end = data.find(b"\n", start + BLOCK_BYTES) + 1 or len(data)
        # A log copied from a web page has no-break spaces, which are a byte longer.
        pieces = data[start:end].split("\xa0".encode())
        spaces = np.cumsum([len(piece) + 1 for piece in pieces])[:-1]
        lines = _as_headers(b" ".join(pieces), layout)
        found.append([start + at + np.searchsorted(spaces, at, "right") for at in lines])
        start = end
    return Entries(*map(np.concatenate, zip(*found, strict=True)))


def split_entries(data: bytes, layout: Layout) -> Entries:
    """An entry runs from its header to the last line before the next that is not blank."""
    lines = split_lines(data, layout)
    starts = np.minimum(lines.time, lines.name)
    whole = strings(data, starts, lines.text_end)
    ends = starts + spans.lengths(pc.ascii_rtrim_whitespace(whole))
    named = lines.name_end > lines.name
    has_notices = layout.shape >= Shape.TELLING and not layout.own_line
    firsts = np.flatnonzero((lines.time_end > lines.time) & (named | has_notices))
    rules = matches(whole, _RULE) if layout.own_line else np.False_
    filled = np.flatnonzero((ends > starts) & ~rules)
    lasts = filled[np.searchsorted(filled, np.append(firsts, len(starts))[1:]) - 1]
    entries = lines.where(firsts)
    texts = entries.text
    if layout.own_line:
        below = filled[np.minimum(np.searchsorted(filled, firsts, "right"), len(filled) - 1)]
        texts = np.where(lasts > firsts, starts[below], texts)
    return entries._replace(text=texts, text_end=np.maximum(texts, ends[lasts]))


def with_days(file: InputFile, outside: bytes, starts: Offsets, times: pa.Array) -> pa.Array:
    """Times that lack a day or a year, with that of the file's name or of a line above them.

    `outside` is the start of the file in which to look for such lines.
    """
    times = pc.replace_substring(times, "\xa0", " ")
    dayless = matches(times, r"^[\d:.]{4,12}( ?[AP]M)?$")
    yearless = matches(times, rf"^{MONTH} +\d\d? \d\d?:[\d:]+$")
    if not (dayless | yearless).any():
        return times
    named = _DAY_IN_NAME.search(PurePath(file.name).name)
    days = {-1: "-".join(named.groups()) if named else ""}
    for line in _DAY_LINE.finditer(outside):
        if day := _DAY.search(line[1].decode(errors="replace")):
            days[line.start()] = " ".join(filter(None, day.groups()))
    above = pa.array(days.values(), pa.string()).take(np.searchsorted(list(days), starts) - 1)
    months = concatenate(above, "\n", pc.replace_substring_regex(times, " .*", ""))
    months = pc.if_else(yearless, months, None).dictionary_encode()
    years = pa.array(
        [_year(*pair.split("\n")) for pair in months.dictionary.to_pylist()], pa.string()
    )
    times = pc.coalesce(concatenate(times, years.take(months.indices)), times)
    return pc.if_else(dayless, concatenate(above, " ", times), times)


def _year(day: str, month: str) -> str:
    """That in which a month next comes, from a day on."""
    year = re.search(r"\d{4}", day)
    return f" {int(year[0]) + (month_number(month) < month_number(day))}" if year else ""
