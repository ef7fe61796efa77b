"""Phone and card numbers: any seven digits in a row, whatever signs part them.

Only what is plainly something else stays: a date, times, a round sum, digits used as letters.
"""

import re
from collections.abc import Iterator

from deroman.flows.publish.privacy.spans import PHONE, Span

MIN_DIGITS = 7
HINT = rf"(?:\p{{Nd}}[^a-zA-Z]*){{{MIN_DIGITS}}}"

_GAP = r"(?:\s{0,10}+(?:[^\w\s<]|_){0,4}+\s{0,10}+)"
_DAY, _MONTH, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:0?\d|1[0-2])", r"(?:19|20)\d\d"
_CLOCK = r"(?:[01]?\d|2[0-4])"
_TIME = rf"{_CLOCK}:[0-5]\d(?::[0-5]\d)?"
_NUMBER = re.compile(
    rf"""
    (?=[\d+(])(?<!\d)(?:
        (?: {_YEAR}(?P<a>[-./]){_MONTH}(?P=a){_DAY}
          | (?:{_DAY}(?P<b>[-./]){_MONTH}(?P=b)|{_MONTH}/{_DAY}/){_YEAR}
          | {_YEAR}\ ?[-–/]\ ?{_YEAR}
          | {_CLOCK}[.:][0-5]\d\ ?[-–]\ ?{_CLOCK}[.:][0-5]\d | {_TIME}
          | 0\.\d{{3,}}+
        )(?![-./:]?\d)
      | (?<=[^\W\d_])[2-9](?=\s)                                          # the 3 of "ma3"
      | (?P<number>
            (?:\(\+?(?=\d+\))|\+\ ?\(?)?\d++
            (?:{_GAP}(?!(?<=\s)(?:\d[^\W\d_]|\d'|{_TIME}(?![:\d])))\d++)*+  # not the 4 of "4to"
            (?:\ufe0f?\u20e3)?                                            # the last of keycaps
        )
    )""",
    re.VERBOSE,
)
# Mobile numbers may end in many zeros too, but they have more digits before them.
_ROUND_SUM = re.compile(r"[1-9]\d0{5}|[1-9]0{7,8}|10+")
_THOUSANDS = re.compile(
    r"[1-9]\d?(?:[ .,\u00a0]?\d{3})[ .,\u00a0]?000 ?(?:[$€₽]|(?:r|rub\w*|dh|dt|da|dinars?)\b)"
)
_LAUGHTER = re.compile(r"([2-9])\1+")


def find_numbers(text: str) -> Iterator[Span]:
    for found in _NUMBER.finditer(text):
        digits = "".join(filter(str.isdecimal, found["number"] or ""))
        is_sum = "+" not in found[0] and (
            _ROUND_SUM.fullmatch(digits) or _THOUSANDS.match(text, found.start())
        )
        if len(digits) >= MIN_DIGITS and not is_sum and not _LAUGHTER.fullmatch(found[0]):
            yield Span(*found.span(), PHONE)
