"""Telling phone numbers from dates, sums, and the digits that stand for letters."""

import re

import pyarrow as pa

from deroman.models.arrays.columns import matches, replace_where

PHONE = "<phone>"
MIN_DIGITS = 7

_GAP = "[ ().\u00a0\u202f\u200e\u200f\u202a-\u202c\u2010-\u2015-]{1,3}"
_YEAR = r"(?:19|20)\d\d"
_HINT = rf"\p{{Nd}}(?:(?:{_GAP}|/)?\p{{Nd}}){{{MIN_DIGITS - 1}}}"
_NUMBER = re.compile(
    rf"""
    (?=[\d+(])(?<!\d)(?:
        (?: {_YEAR}[-./]\d\d?[-./]\d\d? | \d\d?[-./]\d\d?[-./]{_YEAR}     # a date
          | {_YEAR}\ ?[-–]\ ?{_YEAR}
          | \d\d?[.:][0-5]\d\ ?[-–]\ ?\d\d?[.:][0-5]\d | \d\d?:[0-5]\d    # times
        )(?![-.]?\d)
      | (?<=[^\W\d])\d\d?(?=\ )                                           # the 3 of "ma3"
      | (?P<number>
            (?:\(\+?(?=\d+\))|\+\ ?\(?)?\d++(?:/\d{{6,}}+)?
            (?:{_GAP}(?!\d[^\W\d]|\d'|\d\d?:\d)\d++)*+                    # but not the 4 of "4to"
        )
    )""",
    re.VERBOSE,
)
_ROUND_SUM = re.compile(r"[1-9]\d{3}000|[1-9]\d{1,4}00000")
_LAUGHTER = re.compile(r"([2-9])\1+")


def _masked(found: re.Match[str]) -> str:
    digits = re.sub(r"\D", "", found["number"] or "")
    is_sum = "+" not in found[0] and _ROUND_SUM.fullmatch(digits)
    is_harmless = len(digits) < MIN_DIGITS or is_sum or _LAUGHTER.fullmatch(found[0])
    return found[0] if is_harmless else PHONE


def mask_phones(texts: pa.Array) -> pa.Array:
    hit = matches(texts, _HINT)
    masked = [_NUMBER.sub(_masked, text) for text in texts.filter(hit).to_pylist()]
    return replace_where(texts, hit, masked)
