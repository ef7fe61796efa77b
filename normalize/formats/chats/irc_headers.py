"""How IRC clients start their lines. The patterns suit both `re` and RE2."""

import re

from deroman.normalize.formats.chats.headers import Layout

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
        any(re.match(pattern, line) for pattern in (IRC.header(), _IRC_SPEECH, IRC_EVENT))
        for line in lines
    )
    # A line or two could be anyone's sentence, unless it has both a time and a speaker.
    telling = len(lines) > 2 or any(
        re.match(r"(\w{3} +)?\W?\d.*(<\S+>|< \S+>|\t)", line) for line in lines
    )
    return telling and known >= 0.6 * len(lines)
