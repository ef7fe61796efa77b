"""What a user can say about an input file."""

import re
from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from deroman.models.errors import DeromanError

TABLE_SUFFIXES = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
TABLE_FORMATS = (*dict.fromkeys(TABLE_SUFFIXES.values()), "json")
CHAT_FORMATS = (
    "whatsapp",
    "telegram",
    "discord",
    "messenger",
    "instagram",
    "irc",
    "sms",
    "vk",
    "log",
)
FORMATS = ("text", *TABLE_FORMATS, *CHAT_FORMATS)
DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class ReadOptions:
    """Plain values, so that they can be sent to a worker. None means: find it in the file."""

    format: str | None = None
    text_column: str | None = None
    author_column: str | None = None
    """The empty string means that the rows have no author."""
    encoding: str | None = None
    """Of text with no byte order mark; UTF-8 by default."""
    header: bool = True
    timezone: str | None = None
    """Of times that name no zone; UTC by default."""
    date_order: str | None = None

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise DeromanError(
                f"there is no encoding {self.encoding!r}; Windows uses cp1251 for Cyrillic and "
                "cp1256 for Arabic"
            ) from None
        if self.date_order not in (None, *DATE_ORDERS):
            raise DeromanError(f"the date order must be one of {', '.join(DATE_ORDERS)}")
        self.zone()

    def zone(self) -> tzinfo | None:
        if not self.timezone:
            return None
        try:
            if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(\d\d?)(?::?(\d\d))?", self.timezone):
                sign, hours, minutes = offset.groups("0")
                return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
            return ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise DeromanError(
                f"there is no time zone {self.timezone!r}; give one like Africa/Cairo or +03:00"
            ) from None
