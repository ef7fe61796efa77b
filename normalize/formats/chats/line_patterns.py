"""How the lines of WhatsApp and IRC logs begin. WhatsApp's patterns suit both `re` and RE2."""

import re

MARKS = "\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069\ufeff"
_DIGITS = "0-9٠-٩۰-۹०-९"
_M = f"[{MARKS}]*"
_D = f"(?:[{_DIGITS}]{_M})"
_SPACE = f"[ \xa0\u2009\u202f]{_M}"
_TIME = f"{_D}{_D}?(?:[:.]| h ){_M}{_D}{_D}(?:[:.]{_M}{_D}{_D})?"
# A comma, `à` or `klo` before the time; a period of the day on either side of it.
_WORDS = f"[^{_DIGITS}\\n\\]:–-]"


def _stamp(separator: str, year: str = "") -> str:
    gap = f"{separator} ?{_M}"
    date = f"{_D}{{1,4}}{gap}{_D}{_D}?(?:{gap}{_D}{{1,4}}){year}"
    return f"(?:{date}{_WORDS}{{1,16}}{_TIME}{_WORDS}{{0,20}}|{_TIME}{_WORDS}{{1,8}}{date})"


def _headers(stamp: str) -> dict[str, str]:
    return {
        "ios": f"{_M}\\[{_M}{stamp}\\]{_M}{_SPACE}",
        "android": f"{_M}{stamp}{_SPACE}[-–]{_M}{_SPACE}",
        "old": f"{_M}{stamp}: ",
    }


WHATSAPP_STYLES = [
    (family, header)
    for separator in ("/", r"\.", "-")
    for family, header in _headers(_stamp(separator)).items()
]
WHATSAPP_SENDER = "[^\\n]+?:(?: |$)"
PASTED_HEADER = f"(?:{'|'.join(_headers(_stamp('[./-]', year='?')).values())})[^\\n:]+: "


def whatsapp_style(lines: list[str]) -> tuple[int, str, str] | None:
    """The first line that has a header, and that header's family and pattern."""
    for number, line in enumerate(lines):
        if re.search(r"\d[^\d\s]{1,3} ?\d+\D{1,3}\d", line[:60]):
            for family, header in WHATSAPP_STYLES:
                if re.match(header, line):
                    return number, family, header
    return None


_IRC_TIME = (
    r"(?P<time>\[[^\]]{0,30}\d[^\]]{0,10}\]"
    r"|(?:(?:\S{3,9} ){1,2} ?\d\d? |\d[\d/.-]{4,9},?[ T])?"
    r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| ?[AP]M)?)"
)
_MODE = "[ @+%~&!]*"
IRC_SPEECH = (
    rf"(?:{_IRC_TIME}[ \t]*)?<{_MODE}(?P<nick>[^\s<>:]+)(?::\S+)? *>[ \t]?"
    rf"|{_IRC_TIME.replace('time', 'time2')}(?:"
    r"[ \t]+\*[ \t]+(?P<actor>[^\s*]\S*) ?"
    r"| +-(?P<noticer>[^\s!(:/-][^\s(:/]*)(?:[(:/]\S*)?- "
    rf"|\t{_MODE}(?P<prefix>[^\s<=*-]\S*)\t)"
)
IRC_EVENT = (
    r"--- \w|\*\*\*\* \w"
    rf"|{_IRC_TIME}[ \t]+(?:-!-|\*\*\*|-->|<--|--|=!=|\t)\s*(?:\w+: )?(?P<nick>\S*)"
)
