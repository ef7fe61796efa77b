"""Words such as PM, 下午 and вечера beside a 12-hour clock."""

import re
from functools import cache

_MORNING, _AFTERNOON = 5.5, 17.5
# These need no look-up, which takes most of a second.
_COMMON = {"am": _MORNING, "pm": _AFTERNOON, "ص": _MORNING, "م": _AFTERNOON}
_NO_PERIODS = {
    "a",
    "at",
    "on",
    "um",
    "uhr",
    "à",
    "h",
    "klo",
    "kl",
    "в",
    "г",
    "ч",
    "t",
    "z",
    "utc",
    "gmt",
}


def _words(text: str) -> list[str]:
    return [
        word for word in re.split(r"[\s,،:()\[\]|+–—-]+", text.casefold().replace(".", "")) if word
    ]


@cache
def _periods() -> dict[str, float]:
    """The hour in the middle of each period in each language, by its name without spaces."""
    from babel import Locale, localedata

    flexible: dict[str, float] = {}
    halves: dict[str, float] = {}
    languages = (name for name in localedata.locale_identifiers() if name[-1].islower())
    for locale in map(Locale.parse, sorted(languages, reverse=True)):
        for width in ("wide", "abbreviated"):
            for period, name in locale.day_periods["format"][width].items():
                key = "".join(_words(name))
                if period in _COMMON:
                    halves[key] = _COMMON[period]
                for rule in locale.day_period_rules.get(None, {}).get(period, ()):
                    start = rule.get("from", rule.get("at")) / 3600
                    length = (rule.get("before", rule.get("at")) / 3600 - start) % 24
                    flexible[key] = start + length / 2
    return flexible | halves


@cache
def _middle(before: str, after: str) -> float | None:
    first, last = _words(before), _words(after)
    names = ["".join(words) for size in (4, 3, 2, 1) for words in (last[:size], first[-size:])]
    if common := next((name for name in names if name in _COMMON), None):
        return _COMMON[common]
    if _NO_PERIODS.issuperset(first + last):
        return None
    return next((_periods()[name] for name in names if name in _periods()), None)


def hour_of_day(hour: int, before: str, after: str) -> int:
    """The hour from 0 to 23, given the words on either side of the clock."""
    middle = _middle(before, after) if hour <= 12 else None
    if middle is None:
        return hour
    return min((hour % 12, hour % 12 + 12), key=lambda h: min((h - middle) % 24, (middle - h) % 24))
