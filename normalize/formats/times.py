"""Times as programs and people spell them."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import concatenate, matches
from deroman.normalize.formats.day_periods import hour_of_day
from deroman.normalize.formats.input_file import InputFile

TIME = pa.timestamp("us", "UTC")
UNSETTLED = (
    "Dates such as 03/04/2024 could be day or month first, and are left empty; "
    "add --date-order dmy or mdy."
)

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
_NUMERIC_DATE = re.compile(
    r"(?<![\d:])(\d{1,4})([./年년-]) ?(\d\d?)[./月월-] ?(\d{4}|\d\d?)(?![\d:])"
)
_CLOCK = re.compile(
    r"(?<!\d)(?P<hour>\d\d?)(?:[:.]| ?h ?)(?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?P<period>\s*(?i:[ap]\.?\s?m\b\.?))?"
    r"\s*(?:(?:UTC|GMT)?(?P<sign>[+-])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?"
    r"|(?P<zone>[A-Z]{3,4})\b)?"
)
_WITHIN_HOUR = (
    r"^(?P<before>[^:+]*\d:)(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?(?P<after>[^\d:].*|)$"
)
_WEEKDAY = re.compile(r"(?i)\b(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]*day)?\b")
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "MSK": 3, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]")
_SPREADSHEET_EPOCH_DAYS = 25569


class TimeReader:
    """Reads one file's times. `written` gives all of them, in case a date like 03/04 needs it."""

    def __init__(self, file: InputFile, written: Callable[[], Iterable[pa.Array]]) -> None:
        self._file, self._written = file, written
        self._zone = file.read_options.zone()
        self._order = file.read_options.date_order
        self.note = ""

    def read(self, written: pa.Array) -> pa.Array:
        """Null where a value is no time."""
        written = pc.utf8_trim_whitespace(written)
        counted = matches(written, r"^(\d{5}|\d{9,19})(\.\d+)?$|^\d(\.\d+)?[eE]\+?\d\d?$")
        dated = pc.if_else(pa.array(counted) if counted.any() else False, None, written)
        times = self._read_dated(pc.if_else(pc.equal(dated, ""), None, dated))
        if not counted.any():
            return times
        numbers = pc.if_else(counted, written, "0").cast(pa.float64()).to_numpy()
        return pc.coalesce(times, self._read_counted(numbers))

    def _read_dated(self, written: pa.Array) -> pa.Array:
        for iso in (TIME,) if self._zone else (TIME, pa.timestamp("us")):
            try:
                # A failing cast is slow, so it is tried on a few first.
                written[:16].cast(iso)
                return written.cast(iso).cast(TIME)
            except pa.ArrowInvalid:
                continue
        # Python reads each hour once, and the minutes and seconds are added to that.
        found = pc.extract_regex(written, _WITHIN_HOUR)
        before, minutes, seconds, after = found.flatten()
        hours = pc.coalesce(concatenate(before, "00:00", after), written).dictionary_encode()
        times = pa.array(map(self._read_one, hours.dictionary.to_pylist()), TIME)
        minutes, seconds = (concatenate("0", part).cast(pa.int64()) for part in (minutes, seconds))
        within = pc.add(pc.multiply(minutes, 60), seconds).fill_null(0).cast(pa.duration("s"))
        return pc.add(times.take(hours.indices), within)

    def _read_counted(self, numbers: np.ndarray) -> pa.Array:
        """Days as spreadsheets count them, or Unix time in whichever unit its size suggests."""
        are_days = (numbers > 2e4) & (numbers < 8e4)
        micros = np.select(
            [are_days, *(numbers < limit for limit in (1e8, 1e11, 1e14, 1e17, 1e19))],
            [
                np.round((numbers - _SPREADSHEET_EPOCH_DAYS) * 86400) * 1e6,
                *(numbers * scale for scale in (0, 1e6, 1e3, 1, 1e-3)),
            ],
        )
        times = pa.array(np.round(micros).astype(np.int64), TIME, mask=micros == 0)
        if not (self._zone and are_days.any()):
            return times
        local = self._read_dated(times.cast(pa.timestamp("us")).cast(pa.string()))
        return pc.if_else(are_days, local, times)

    def _read_one(self, value: str) -> datetime | None:
        value = _DIRECTION_MARKS.sub("", value)
        try:
            try:
                moment = datetime.fromisoformat(value)
            except ValueError:
                moment = self._read_spelled(value)
            return moment.replace(tzinfo=moment.tzinfo or self._zone or UTC).astimezone(UTC)
        except (ValueError, OverflowError, KeyError):
            return None

    def _read_spelled(self, value: str) -> datetime:
        if date := _NUMERIC_DATE.search(value):
            year, month, day = self._numeric_date(date)
            clock = _CLOCK.search(f"{value[: date.start()]} {value[date.end() :]}")
        else:
            clock = _CLOCK.search(value)
            year, month, day = _worded_date(_CLOCK.sub(" ", value))
        if year < 100:
            year += 2000 if year < 70 else 1900
        midnight = datetime(year, month, day)
        return _at_clock(midnight, clock) if clock else midnight

    def _numeric_date(self, date: re.Match[str]) -> tuple[int, int, int]:
        first, second, third = int(date[1]), int(date[3]), int(date[4])
        if len(date[1]) == 4 or (self._order == "ymd" and len(date[4]) < 4):
            return first, second, third
        order = _shown_order(date) or ("dmy" if first == second else self._file_order)
        # No country writes the month first between dots.
        if order is None and date[2] != ".":
            self.note = UNSETTLED
            raise ValueError(UNSETTLED)
        if self._order in ("dmy", "mdy") and _shown_order(date) not in (None, self._order):
            raise self._file.error(f"the date {date[0]} is not in the order {self._order}")
        return (third, first, second) if order == "mdy" else (third, second, first)

    @cached_property
    def _file_order(self) -> str | None:
        """As stated, or by the first batch with a date like 14/03."""
        if self._order in ("dmy", "mdy"):
            return self._order
        for written in self._written():
            days = pc.replace_substring_regex(written, r":\d\d", ":").unique().drop_null()
            dates = (_NUMERIC_DATE.search(_DIRECTION_MARKS.sub("", x)) for x in days.to_pylist())
            if orders := {_shown_order(date) for date in dates if date} - {None}:
                return orders.pop() if len(orders) == 1 else None
        return None


def _shown_order(date: re.Match[str]) -> str | None:
    if len(date[1]) > 2 or (int(date[1]) > 12) == (int(date[3]) > 12):
        return None
    return "dmy" if int(date[1]) > 12 else "mdy"


def month_number(value: str) -> int:
    """By the last name, because a weekday comes before it and may look alike (mardi); or 0."""
    return next((month.lastindex or 0 for month in reversed(list(_MONTH.finditer(value)))), 0)


def _worded_date(value: str) -> tuple[int, int, int]:
    day, year = re.findall(r"\d+", value)
    if len(day) == 4:
        day, year = year, day
    return int(year), month_number(value), int(day)


def _at_clock(midnight: datetime, clock: re.Match[str]) -> datetime:
    """With a zone only if the clock names one."""
    said = clock.groupdict("")
    before = re.split(r"\d", clock.string[: clock.start()])[-1]
    after = said["period"] or re.split(r"\d", clock.string[clock.end() :])[0]
    named = said["zone"] in _ZONE_HOURS or said["sign"]
    hour = hour_of_day(int(said["hour"]), *(_WEEKDAY.sub("", words) for words in (before, after)))
    if hour > 24 or int(said["minute"]) > 59 or (said["zone"] and not named):
        raise ValueError("not a time of day")
    seconds = float(f"{said['second'] or 0}.{said['fraction']}")
    moment = midnight + timedelta(hours=hour, minutes=int(said["minute"]), seconds=seconds)
    if not named:
        return moment
    hours = int(said["zone_hour"] or _ZONE_HOURS[said["zone"]])
    offset = timedelta(hours=hours, minutes=int(said["zone_minute"] or 0))
    return moment.replace(tzinfo=timezone(-offset if said["sign"] == "-" else offset))
