"""Times as programs and people spell them. One without a zone is taken as UTC."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.normalize.formats.spans import matches

TIME = pa.timestamp("us", "UTC")

MONTHS = (
    "jan|янв|ene|يناير|جانفي",
    "feb|f[eé]v|фев|فبراير|فيفري",
    "mar|mär|мар|مارس",
    "apr|avr|abr|апр|[أا]بريل|أفريل",
    "ma[yi]|ма[йя]|ماي",
    "jun|juin|июн|يوني|جوان",
    "jul|juil|июл|يولي|جويلية",
    "aug|ao[uû]|ago|авг|أغسطس|غشت|أوت",
    "sep|сен|سبتمبر|شتنبر",
    "o[ck]t|окт|أكتوبر",
    "nov|ноя|نوفمبر|نونبر",
    "d[eé][cz]|dic|дек|ديسمبر|دجنبر",
)
_MONTH = re.compile("|".join(rf"(?<![^\W\d])({names})" for names in MONTHS), re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d{1,4})([./-]) ?(\d\d?)[./-] ?(\d{4}|\d\d?)(?![\d:])")
_CLOCK = re.compile(
    r"(?<!\d)(\d\d?)(?:[:.]| ?h ?)(\d\d)(?:[:.](\d\d)(?:[.,](\d+))?)?"
    r"\s*((?i:[ap]\.?\s?m\b\.?)|[صم]\b)?"
    r"\s*(?:(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?|([A-Z]{3,4})\b)?"
)
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "MSK": 3, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]")
_SPREADSHEET_EPOCH_DAYS = 25569


def day_comes_first(batches: Iterable[pa.Array]) -> bool | None:
    """A file's field order, by its first batch with a date like 14/03; None if unsettled."""
    for spelled in batches:
        orders = set()
        for value in spelled.unique().drop_null().to_pylist():
            date = _NUMERIC_DATE.search(_DIRECTION_MARKS.sub("", value))
            if date and len(date[1]) <= 2 and (int(date[1]) > 12) != (int(date[3]) > 12):
                orders.add(int(date[1]) > 12)
        if orders:
            return orders.pop() if len(orders) == 1 else None
    return None


def read_times(spelled: pa.Array, day_first: Callable[[], bool | None]) -> pa.Array:
    """Null where a value is no time. `day_first` is asked only about dates like 03/04."""
    spelled = pc.utf8_trim_whitespace(spelled)
    counted = matches(spelled, r"^(\d{5}|\d{9,19})(\.\d+)?$|^\d(\.\d+)?[eE]\+?\d\d?$")
    dated = pc.if_else(pa.array(counted) if counted.any() else False, None, spelled)
    dated = pc.if_else(pc.equal(dated, ""), None, dated)
    times = _read_dated(dated, day_first)
    if not counted.any():
        return times
    numbers = pc.if_else(counted, spelled, "0").cast(pa.float64()).to_numpy()
    return pc.coalesce(times, _read_counted(numbers))


def _read_dated(spelled: pa.Array, day_first: Callable[[], bool | None]) -> pa.Array:
    for iso in (TIME, pa.timestamp("us")):
        try:
            # A failing cast is slow, so it is tried on a few first.
            spelled[:16].cast(iso)
            return spelled.cast(iso).cast(TIME)
        except pa.ArrowInvalid:
            continue
    coded = spelled.dictionary_encode()
    distinct = [_read_one(value, day_first) for value in coded.dictionary.to_pylist()]
    return pa.array(distinct, TIME).take(coded.indices)


def _read_counted(numbers: np.ndarray) -> pa.Array:
    """Days as spreadsheets count them, or Unix time in whichever unit its size suggests."""
    micros = np.select(
        [
            (numbers > 2e4) & (numbers < 8e4),
            *(numbers < limit for limit in (1e8, 1e11, 1e14, 1e17, 1e19)),
        ],
        [
            np.round((numbers - _SPREADSHEET_EPOCH_DAYS) * 86400) * 1e6,
            *(numbers * scale for scale in (0, 1e6, 1e3, 1, 1e-3)),
        ],
    )
    return pa.array(np.round(micros).astype(np.int64), TIME, mask=micros == 0)


def _read_one(value: str, day_first: Callable[[], bool | None]) -> datetime | None:
    value = _DIRECTION_MARKS.sub("", value)
    try:
        try:
            moment = datetime.fromisoformat(value)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except ValueError:
            return _read_spelled(value, day_first)
    except (ValueError, OverflowError, KeyError):
        return None


def _read_spelled(value: str, day_first: Callable[[], bool | None]) -> datetime:
    if date := _NUMERIC_DATE.search(value):
        year, month, day = _numeric_date(date, day_first)
        clock = _CLOCK.search(f"{value[: date.start()]} {value[date.end() :]}")
    else:
        clock = _CLOCK.search(value)
        year, month, day = _worded_date(_CLOCK.sub(" ", value))
    if year < 100:
        year += 2000 if year < 70 else 1900
    midnight = datetime(year, month, day, tzinfo=UTC)
    return midnight + _since_midnight(clock) if clock else midnight


def _numeric_date(
    date: re.Match[str], day_first: Callable[[], bool | None]
) -> tuple[int, int, int]:
    first, second, third = int(date[1]), int(date[3]), int(date[4])
    if len(date[1]) == 4:
        return first, second, third
    if first > 12 or second > 12 or first == second:
        order: bool | None = second <= 12
    else:
        order = day_first()
        # No country writes the month first between dots.
        if order is None and date[2] != ".":
            raise ValueError("the order of day and month is not settled")
    return (third, first, second) if order is False else (third, second, first)


def _worded_date(value: str) -> tuple[int, int, int]:
    # The last name, because a weekday comes before it and may look alike (mardi).
    *_, month = _MONTH.finditer(value)
    day, year = re.findall(r"\d+", value)
    if len(day) == 4:
        day, year = year, day
    return int(year), month.lastindex or 0, int(day)


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour, minute, second, fraction, period, sign, zone_hour, zone_minute, zone = clock.groups("")
    hours = int(hour) % 12 + 12 * (period[0] in "pPم") if period else int(hour)
    if hours > 24 or int(minute) > 59:
        raise ValueError("not a time of day")
    offset = timedelta(
        hours=int(zone_hour or _ZONE_HOURS[zone or "UTC"]), minutes=int(zone_minute or 0)
    )
    local = timedelta(hours=hours, minutes=int(minute), seconds=float(f"{second or 0}.{fraction}"))
    return local + offset if sign == "-" else local - offset
