"""How a text log heads its messages: with a time and a name, in the same way throughout a file.

A layout's patterns suit both `re` and RE2.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from deroman.normalize.formats.chats.time_patterns import (
    ANY_DATE,
    ANY_PERIOD,
    DATES,
    MARKS,
    SHORT_DATE,
    SPACE,
    USUAL_PERIOD,
    any_time,
    clock,
    dated,
)

_MAX_PREAMBLE_LINES = 10
_MAX_HEADER_LENGTH = 200
_HAS_TIME = r"\d\W?(?:[:.]| h )\W?\d\W?\d|^\W?1\d{9}\b"

# The punctuation around a time, for which `@` stands.
_M = f"[{MARKS}]*"
BRACKETS = rf"{_M}\[{_M}@(?: \| [^\]\n]*)?\]{_M}(?:{SPACE})?"
_PARENTHESES = r"\(@\) "
_WHATSAPP = (BRACKETS, f"{_M}@{SPACE}[-–]{_M}{SPACE}", f"{_M}@: ")
_BARE = r"@(?: [|—] |\t|,? +)"

SENDER = "[^\\n]+?:(?: |$)"
_NAME = r"[^\s:|<–—-][^\n:|\t]{0,39}"
_INLINE_NAMES = (f"{_NAME}:(?:[ \t]|$)", r"<[^<>\n]{1,40}> ?", rf"{_NAME}(?: \| |\t)")
_RARER_INLINE_NAMES = (rf"{_NAME}?[^\s:0-9][:：]", f"{_NAME}? [-–—] ")
NAME_LINE = rf"{_NAME}(?: \(pinned\))?:? *$"
_FEW_WORDS = r"[^\s:]+?(?: [^\s:]+?){0,3}?"
_CAPITALISED = r"[^\s:,!?]+(?: [^\s:,!?a-zа-я][^\s:,!?]*){0,3}?"
PASTED_HEADER = "(?:{})[^\\n:]+: ".format(
    "|".join(lead.replace("@", dated(SHORT_DATE)) for lead in _WHATSAPP)
)


class Shape(IntEnum):
    """How much the look of a header says, and so what else must show that it is one."""

    LOOSE = 0
    """Any sentence might look so: the names must recur."""
    PLAIN = 1
    """The names must recur or be capitalised."""
    TELLING = 2
    """No one types such a time: without a name, it heads a notice. A name may be any word."""
    SURE = 3
    """Two such headers are a log, whatever the names."""


class Layout(NamedTuple):
    time: str
    name: str
    """Each of the two with its punctuation."""
    shape: Shape = Shape.SURE
    own_line: bool = False
    """Whether the text starts on the line below."""
    name_first: bool = False

    def header(self, group: str = "?:") -> str:
        time, name = f"(?:{self.time})", f"({group}{self.name})"
        return name + time if self.name_first else time + name

    @property
    def is_whatsapps(self) -> bool:
        return self.name == SENDER


class Guess(NamedTuple):
    layout: Layout
    likely: bool
    headers: int
    lines_above: int


def _time_first(line: str) -> Iterator[Layout]:
    """The layouts in which this line would be a header or a notice, the likeliest first."""
    if not re.match(r"\W*(?:\d|(?:\w{3,12}\W{1,3}){1,2}\d)", line):
        return  # before any of the long patterns is compiled
    for lead in (*_WHATSAPP, _PARENTHESES, _BARE):
        period = USUAL_PERIOD if lead == _BARE else ANY_PERIOD
        enclosed = lead in (BRACKETS, _PARENTHESES)
        if not re.match(lead.replace("@", time := any_time(period)), line):
            continue
        # A chat pasted into a message most often has another kind of date than the log.
        exact = [*(dated(date, period) for date in DATES), clock(period, seconds="")]
        found = next((each for each in exact if re.match(lead.replace("@", each), line)), None)
        if found in exact[:-1] and lead in _WHATSAPP:
            yield Layout(lead.replace("@", time := str(found)), SENDER)
            time = f"(?:{time}|{clock()})" if enclosed else time  # Skype drops today's date
        elif found and not enclosed:
            time = found
        time, shape = lead.replace("@", time), Shape.TELLING if found or enclosed else Shape.PLAIN
        yield from (Layout(time, name, Shape.SURE if enclosed else shape) for name in _INLINE_NAMES)
        rarer = shape if shape == Shape.TELLING else Shape.LOOSE
        yield from (Layout(time, name, rarer) for name in _RARER_INLINE_NAMES)
        yield Layout(time, NAME_LINE, rarer, own_line=True)


def _name_first(line: str) -> Iterator[Layout]:
    """The less there is to the time, the more the name must look like one."""
    if re.match(dated(ANY_DATE), line):
        return
    gaps = [f"{mark}[ \t]+" for mark in (" [-–—•·|»]", ",", ":", "") if re.search(mark, line)]
    for time, name, shape in (
        (f"{_M},? {_M}[\\[(]{_M}{any_time()}[\\])]{_M}", r"\S.{0,60}?", Shape.TELLING),
        *((gap + dated(ANY_DATE, USUAL_PERIOD), _FEW_WORDS, Shape.TELLING) for gap in gaps),
        ("(?: [—•·|] |  +|\t)" + any_time(USUAL_PERIOD), _FEW_WORDS, Shape.PLAIN),
        *((gap + any_time(USUAL_PERIOD), _CAPITALISED, Shape.PLAIN) for gap in gaps),
    ):
        if re.match(name + time, line):
            exact = shape == Shape.TELLING and re.search(ANY_DATE, line)
            layouts = (
                Layout(f"{time}:? *$", name, Shape.SURE if exact else shape, True, True),
                Layout(f"{time}: ", name, shape, name_first=True),
                Layout(f"{time} ", _CAPITALISED, Shape.LOOSE, name_first=True),
            )
            yield from (layout for layout in layouts if re.match(layout.header(), line))


def _names(layout: Layout, lines: list[str]) -> list[str]:
    """The name in each header. One on a line of its own counts if a text follows it."""
    found = [re.match(layout.header("?P<name>"), line) for line in lines]
    names = {
        number: header["name"]
        for number, header in enumerate(found)
        if header and not re.fullmatch(r"(?i)[ap]\.? ?m\.? *", header["name"])
    }
    if not layout.own_line:
        return list(names.values())
    return [name for n, name in names.items() if n + 1 < len(lines) and not found[n + 1]]


def _is_likely(layout: Layout, names: list[str], first: int, lines: list[str]) -> bool:
    """`first` is the number of lines above the first header or notice."""
    if first or layout.shape < Shape.TELLING:
        share = 8 if layout.own_line else 3
        if first >= _MAX_PREAMBLE_LINES or len(names) < max(2, len(lines) // share):
            return False
    if layout.is_whatsapps:
        return bool(names) or "WhatsApp" in lines[0] or "end-to-end" in lines[0]
    if len(names) > 1 and (layout.shape == Shape.SURE or 3 * len(set(names)) <= 2 * len(names)):
        return True
    like_names = sum(
        not any(map(str.islower, words)) or (layout.shape >= Shape.TELLING and len(words) == 1)
        for words in map(str.split, names)
    )
    # A message that was copied alone has a date, in brackets or before all else.
    alone = re.search(rf"\[[^\]]*\d[./-]\d[^\]]*\]|^{ANY_DATE}.*: ", lines[0])
    enough = len(names) > 1 or bool(names and alone)
    return enough and layout.shape > Shape.LOOSE and like_names >= 0.8 * len(names)


def guess_layout(lines: list[str]) -> Guess | None:
    """By a file's first lines: the first likely layout, or else the one with the most headers."""
    lines = [line[:_MAX_HEADER_LENGTH] for line in lines if re.search(r"\w", line)]
    guesses: dict[Layout, Guess] = {}
    for first, line in enumerate(lines):
        if not re.search(_HAS_TIME, line[:120]):
            continue
        layouts = [*_time_first(line), *(_name_first(line) if len(lines) > 1 else ())]
        new = [layout for layout in layouts if layout not in guesses]
        found = {layout: _names(layout, lines) for layout in new}
        most = max(map(len, found.values()), default=0)
        for layout, names in found.items():
            likely = len(names) >= 0.6 * most and _is_likely(layout, names, first, lines)
            guesses[layout] = Guess(layout, likely, len(names), first)
            if likely:
                return guesses[layout]
    return max(guesses.values(), key=lambda guess: guess.headers, default=None)
