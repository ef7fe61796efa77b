"""What a user can say about an input file."""

from dataclasses import dataclass

TABLE_SUFFIXES = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
TABLE_FORMATS = tuple(dict.fromkeys(TABLE_SUFFIXES.values()))
CHAT_FORMATS = ("whatsapp", "telegram", "discord", "messenger", "instagram", "irc", "sms", "vk")
FORMATS = ("text", *TABLE_FORMATS, *CHAT_FORMATS)


@dataclass(frozen=True)
class ReadOptions:
    """Plain values, so that they can be sent to a worker. None means: find it in the file."""

    format: str | None = None
    text_column: str | None = None
    author_column: str | None = None
    """The empty string means that the rows have no author."""
