"""How a text log heads its messages: with a time and a name, in the same way throughout a file.

Every pattern here suits both `re` and RE2.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from deroman.normalize.formats.times import MONTHS

MARKS = "\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069\ufeff"
MAX_PREAMBLE_LINES = 10
_MAX_HEADER_LENGTH = 200

_DIGITS = "0-9٠-٩۰-۹०-९০-৯"
_M = f"[{MARKS}]*"
_D = f"(?:[{_DIGITS}]{_M})"
_SPACE = f"[ \xa0\u2009\u202f]{_M}"
_CLOCK = (
    f"{_D}{_D}?(?:[:.]| h ){_M}{_D}{_D}(?:[:.]{_M}{_D}{_D}(?:[.,][0-9]{{3,6}})?)?"
    "(?:Z| ?(?:UTC|GMT)?[+-][01][0-9]:?[0-9]{2})?"
)
# A comma, `à` or `klo` before the clock; a period of the day on either side of it.
_WORD = f"[^{_DIGITS}\\n\\]:–-]"
_ANY_PERIOD = f"[^{_DIGITS}\\n\\t\\]):|–-]{{0,20}}"
_USUAL_PERIOD = f"(?:(?:{_SPACE})?(?:[AaPp]\\.?(?:{_SPACE})?[Mm]\\.?|[صم]|ч\\.){_M})?"
MONTH = rf"(?i:{'|'.join(MONTHS)})[^\s{_DIGITS},-]*"
_WORDED_DATE = (
    "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
    f"(?:{_D}{_D}?\\.?[ -]{MONTH}|{MONTH} +{_D}{_D}?)(?:,?[ -]{_D}{{2,4}})?"
)
_NEAR_DAY = "(?i:today|yesterday|сегодня|вчера|aujourd.hui|hier|heute|gestern|hoy|ayer|اليوم|أمس)"


def _numeric_date(separator: str, year: str = "") -> str:
    gap = f"{separator} ?{_M}"
    return f"{_D}{{1,4}}{gap}{_D}{_D}?(?:{gap}{_D}{{1,4}}){year}"


def _dated(date: str, period: str) -> str:
    return f"(?:{date}(?:{_WORD}{{1,16}}| - ){_CLOCK}{period}|{_CLOCK}{_WORD}{{1,8}}{date})"


def any_time(period: str = _ANY_PERIOD) -> str:
    date = f"(?:{_numeric_date('[./-]', year='?')}|{_WORDED_DATE}|{_NEAR_DAY})"
    return f"(?:{_dated(date, period)}|{_D}{_D}?:{_M}{_D}{_D}(?::{_D}{_D})?{period})"


# The punctuation around a time, which stands for `@`, and what may follow the clock there.
BRACKETS = rf"{_M}\[{_M}@(?: \| [^\]\n]*)?\]{_M}{_SPACE}"
_WHATSAPP = (BRACKETS, f"{_M}@{_SPACE}[-–]{_M}{_SPACE}", f"{_M}@: ")
_PARENTHESES = r"\(@\) "
_BEFORE_NAME = {
    **dict.fromkeys((*_WHATSAPP, _PARENTHESES), _ANY_PERIOD),
    r"@(?: [|—] |\t|,? +)": _USUAL_PERIOD,
}
# The less punctuation there is, the more the name must look like one.
_AFTER_NAME = {
    f"{_M},? {_M}[\\[(]{_M}@[\\])]{_M}": (_ANY_PERIOD, r"\S.{0,60}?"),
    "(?: [—•·|] |  +|\t)@": (_USUAL_PERIOD, r"[^\s:]+(?: [^\s:]+){0,3}?"),
    "(?: [-–] |,? )@": (
        _USUAL_PERIOD,
        r"[^\s:,.!?a-zа-я0-9][^\s:,!?]*(?: [^\s:,!?a-zа-я][^\s:,!?]*){0,3}?",
    ),
}
_DATES = (*map(_numeric_date, ("/", r"\.", "-")), _WORDED_DATE)

SENDER = "[^\\n]+?:(?: |$)"
_NAME = r"[^\s:|<–—-][^\n:|\t]{0,39}"
_INLINE_NAMES = (f"{_NAME}:(?: |$)", r"<[^<>\n]{1,40}> ?", rf"{_NAME}(?: \| |\t)")
NAME_LINE = rf"{_NAME}(?: \(pinned\))?:? *$"
PASTED_HEADER = "(?:{})[^\\n:]+: ".format(
    "|".join(
        lead.replace("@", _dated(_numeric_date("[./-]", "?"), _ANY_PERIOD)) for lead in _WHATSAPP
    )
)


class Layout(NamedTuple):
    time: str
    name: str
    """Each of the two with its punctuation."""
    name_first: bool = False
    own_line: bool = False
    """Whether the text starts on the line below."""
    telling: bool = False
    """Whether no one would type such a time in a message. Without a name, it heads a notice."""

    @property
    def header(self) -> str:
        parts = (self.name, self.time) if self.name_first else (self.time, self.name)
        return "(?:{})(?:{})".format(*parts)

    @property
    def is_whatsapps(self) -> bool:
        return self.name == SENDER


class Guess(NamedTuple):
    layout: Layout
    likely: bool
    headers: int


def _layouts_like(line: str) -> Iterator[Layout]:
    """The layouts in which this line would be a header or a notice, the likeliest first."""
    for lead, period in _BEFORE_NAME.items():
        if not re.match(time := lead.replace("@", any_time(period)), line):
            continue
        # A chat pasted into a message most often has another kind of date than the log.
        dated = (lead.replace("@", _dated(date, period)) for date in _DATES if lead != _PARENTHESES)
        time = (found := next((each for each in dated if re.match(each, line)), None)) or time
        telling = bool(found) or lead in (BRACKETS, _PARENTHESES)
        if found and lead in _WHATSAPP:
            yield Layout(time, SENDER, telling=True)
        yield from (Layout(time, name, telling=telling) for name in _INLINE_NAMES)
        if telling:
            yield Layout(time, NAME_LINE, own_line=True, telling=True)
    for lead, (period, name) in _AFTER_NAME.items():
        time = lead.replace("@", any_time(period))
        for ending, own_line in ((":? *$", True), (": ", False)):
            layout = Layout(time + ending, name, True, own_line, telling=period == _ANY_PERIOD)
            if re.match(layout.header, line):
                yield layout


def _names(layout: Layout, lines: list[str]) -> dict[int, str]:
    """The name on each line that is a header. One on a line of its own needs a text below it."""
    matcher = re.compile(layout.header.replace(f"(?:{layout.name})", f"(?P<name>{layout.name})", 1))
    found = {n: header["name"] for n, line in enumerate(lines) if (header := matcher.match(line))}
    if not layout.own_line:
        return found
    texts = {
        n for n, line in enumerate(lines) if layout.name_first or not re.match(layout.time, line)
    }
    return {n: name for n, name in found.items() if n + 1 in texts and n + 1 not in found}


def _is_likely(layout: Layout, names: list[str], first: int, lines: list[str]) -> bool:
    """`first` is the number of lines above the first header or notice."""
    if first or not layout.telling:
        share = 8 if layout.own_line else 3
        if first >= MAX_PREAMBLE_LINES or len(names) < max(2, len(lines) // share):
            return False
    if layout.is_whatsapps:
        return bool(names) or "WhatsApp" in lines[0] or "end-to-end" in lines[0]
    dated = re.search(r"\d[./-]\d+[./-]\d", lines[first])
    if layout.name_first and layout.telling and dated and len(names) > 1:
        return True
    # Otherwise the names must recur or look like names, or these may be a diary's titles.
    like_names = sum(
        not any(map(str.islower, words)) or (layout.telling and len(words) == 1)
        for words in map(str.split, names)
    )
    enough = len(names) > (layout.name_first and not dated)
    return enough and (3 * len(set(names)) <= 2 * len(names) or like_names >= 0.8 * len(names))


def guess_layout(lines: list[str]) -> Guess | None:
    """By a file's first lines: the first likely layout, or else the one with the most headers."""
    lines = [line[:_MAX_HEADER_LENGTH] for line in lines if re.search(r"\w", line)]
    guesses: dict[Layout, Guess] = {}
    for first, line in enumerate(lines):
        if not re.search(r"\d\W?(?:[:.]| h )\W?\d\W?\d", line[:120]):
            continue
        found = {each: _names(each, lines) for each in _layouts_like(line) if each not in guesses}
        most = max(map(len, found.values()), default=0)
        for layout, names in found.items():
            likely = _is_likely(layout, list(names.values()), first, lines)
            guesses[layout] = Guess(layout, likely and len(names) >= 0.6 * most, len(names))
            if guesses[layout].likely:
                return guesses[layout]
    return max(guesses.values(), key=lambda guess: guess.headers, default=None)


_IRC_TIME = (
    r"(?:\x03\d{0,2})?(?:\[[^\]]{0,30}\d[^\]]{0,10}\]"
    r"|(?:(?:\S{3,9} ){1,2} ?\d\d? |\d[\d/.-]{4,9},?[ T])?"
    r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| ?[AP]M)?)"
)
_MODE = "[ @+%~&!]*"
_IRC_SPEECH = rf"[ \t]*<{_MODE}(?P<nick>[^\s<>:]+)(?::\S+)? *>[ \t]?"
IRC = Layout(
    _IRC_TIME,
    rf"{_IRC_SPEECH}|[ \t]+\*[ \t]+(?P<actor>[^\s*]\S*) ?"
    r"| +-(?P<noticer>[^\s!(:/-][^\s(:/]*)(?:[(:/]\S*)?-[ \t]"
    rf"|\t{_MODE}(?P<prefix>[^\s<=*-]\S*)\t",
)
"""Every line is an entry. Speech may come without a time."""
IRC_EVENT = (
    r"--- \w|\*\*\*\* \w|Session (?:Start|Close|Time|Ident): "
    rf"|{_IRC_TIME}[ \t]+(?:-!-|\*\*\*|-->|<--|--|=!=|\t)\s*(?:\w+: )?(?P<nick>\S*)"
)


def is_irc(lines: list[str]) -> bool:
    if not any(mark in line for line in lines for mark in "<\t*-"):
        return False
    known = sum(
        any(re.match(pattern, line) for pattern in (IRC.header, _IRC_SPEECH, IRC_EVENT))
        for line in lines
    )
    # A line or two could be anyone's sentence, unless it has both a time and a speaker.
    telling = len(lines) > 2 or any(re.match(r"\W?\d.*(<\S+>|< \S+>|\t)", line) for line in lines)
    return telling and known >= 0.6 * len(lines)
