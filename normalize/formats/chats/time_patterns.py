"""What a time looks like in a log. Every pattern here suits both `re` and RE2."""

from deroman.normalize.formats.times import MONTHS

MARKS = "\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069\ufeff"
"""Direction marks, which phones put anywhere."""
_M = f"[{MARKS}]*"
SPACE = f"[ \xa0\u2009\u202f]{_M}"
_DIGITS = "0-9٠-٩۰-۹०-९০-৯"
_D = f"(?:[{_DIGITS}]{_M})"

_CLOCK = (
    f"{_D}{_D}?(?:[:.]| h ){_M}{_D}{_D}(?:[:.]{_M}{_D}{_D}(?:[.,][0-9]{{3,6}})?)?"
    "(?:Z| ?(?:UTC|GMT)?[+-][01][0-9]:?[0-9]{2})?"
)
# A comma, `à` or `klo` before the clock; a period of the day on either side of it.
_WORD = f"[^{_DIGITS}\\n\\]:–-]"
ANY_PERIOD = f"[^{_DIGITS}\\n\\t\\]):|–-]{{0,20}}"
USUAL_PERIOD = f"(?:(?:{SPACE})?(?:[AaPp]\\.?(?:{SPACE})?[Mm]\\.?|[صم]|ч\\.){_M})?"

MONTH = rf"(?i:{'|'.join(MONTHS)})[^\s{_DIGITS},-]*"
# With no day before it, a month must be more exact than Marina.
_MONTH_ALONE = rf"(?i:june|july|(?:{'|'.join(MONTHS)})(?:r?uary|ch|il|ust|t?ember|ober|t|\.)?)"
_WORDED_DATE = (
    "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
    f"(?:{_D}{_D}?(?:\\.|[a-z]{{2}}| de)?[ -]{MONTH}|{_MONTH_ALONE} +{_D}{_D}?(?:st|nd|rd|th)?)"
    f"(?:(?:,| de)?[ -]{_D}{{2,4}})?"
)
_NEAR_DAY = "(?i:today|yesterday|сегодня|вчера|aujourd.hui|hier|heute|gestern|hoy|ayer|اليوم|أمس)"


def numeric_date(separator: str = "[./-]", year: str = "") -> str:
    gap = f"{separator} ?{_M}"
    return f"{_D}{{1,4}}{gap}{_D}{_D}?(?:{gap}{_D}{{1,4}}){year}"


DATES = (*map(numeric_date, ("/", r"\.", "-", "[年月년월]")), _WORDED_DATE)
ANY_DATE = f"(?:{numeric_date('[./年月년월-]')}|{_WORDED_DATE})"
SHORT_DATE = numeric_date(year="?")


def dated(date: str, period: str = ANY_PERIOD) -> str:
    """A date and a clock, in either order."""
    return f"(?:{date}(?:{_WORD}{{1,16}}| - ){_CLOCK}{period}|{_CLOCK}{_WORD}{{1,8}}{date})"


def clock(period: str = ANY_PERIOD, seconds: str = "?") -> str:
    return f"{_D}{_D}?:{_M}{_D}{_D}(?::{_D}{_D}){seconds}{period}"


def any_time(period: str = ANY_PERIOD) -> str:
    date = f"(?:{ANY_DATE}|{SHORT_DATE}|{_NEAR_DAY})"
    return f"(?:{dated(date, period)}|{clock(period)}|1[0-9]{{9}})"
