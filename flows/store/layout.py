"""What lies where in a store, and in which columns."""

from urllib.parse import quote

import pyarrow as pa

from deroman.normalize.adaptation.counts import HABITS as _HABITS
from deroman.normalize.decoding.word_types import WORDS

FORMAT = 2
SHARDS = 16

MANIFEST = "store.json"
MANIFEST_COPY = "backup/store.json"
JOURNAL = "commit.json"

RAW = "raw"
NORMALIZED = "normalized"
HABITS = "habits"
SET_ASIDE = "set-aside"
REMOVED = "removed"
TRACES = "traces"
CORRECTIONS = "corrections"
COUNTS = "counts"
SOURCE_HABITS = "source-habits"
MODELS = "models"
FITS = "fits"
INBOX = "inbox"
CRAWL = "crawl"
RUNS = "runs"
KEYS = "keys"
LOCK = "lock"
WORK = "work"
TEMPORARY = "tmp"

PART_FOLDERS = (RAW, NORMALIZED, HABITS)
"""A part of a shard has one file, of the same name, in each of these."""
EMPTIED_FOLDERS = (
    *(*PART_FOLDERS, SET_ASIDE, REMOVED, TRACES, CORRECTIONS),
    *(COUNTS, SOURCE_HABITS, MODELS, FITS, INBOX, WORK, TEMPORARY),
)
"""Files in these get replaced or deleted, so a new store must not find them there."""

TIME = pa.timestamp("us", tz="UTC")

_POST = [
    ("id", pa.string()),
    ("source", pa.string()),
    ("author", pa.string()),
    ("created_at", TIME),
    ("text", pa.string()),
]
_DETAILS = [
    ("extra", pa.string()),
    ("author_name", pa.string()),
    ("handle", pa.string()),
    ("from_chat", pa.bool_()),
    ("protected", pa.list_(pa.int32())),
]
HASHES = ("id_hash", "text_hash", "time_hash")
RAW_SCHEMA = pa.schema(
    [
        *_POST,
        *_DETAILS,
        ("input", pa.int32()),
        ("file", pa.int32()),
        ("read_at", TIME),
        ("key", pa.binary(16)),
        *((name, pa.uint64()) for name in HASHES),
    ]
)
NORMALIZED_SCHEMA = pa.schema(
    [
        *_POST,
        ("native", pa.string()),
        ("lang", pa.string()),
        ("confidence", pa.float32()),
        ("pack", pa.string()),
        *_DETAILS,
        ("words", WORDS),
    ]
)
REMOVED_SCHEMA = pa.schema(
    [
        ("file", pa.int32()),
        *((name, pa.uint64()) for name in (*HASHES, "author_hash")),
        ("created_at", TIME),
        ("forgotten", pa.bool_()),
    ]
)
TRACES_SCHEMA = pa.schema(
    [("source", pa.string()), ("first_word", pa.uint64()), ("phrase", pa.uint64())]
)
HABITS_SCHEMA = pa.schema([("source", pa.string()), *_HABITS])
SET_ASIDE_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("source", "file", "place", "reason", "record")),
        ("read_at", TIME),
    ]
)
FITS_SCHEMA = pa.schema(
    [
        ("run", pa.int32()),
        ("fitted_at", TIME),
        ("model", pa.string()),
        ("step", pa.int32()),
        ("likelihood", pa.float64()),
    ]
)


def part_name(shard: int, number: int) -> str:
    return f"shard-{shard:02}-{number:06}.parquet"


def counts_file(model: str) -> str:
    return f"{COUNTS}/{model}.parquet"


def inbox_folder(source: str) -> str:
    # Dots are quoted too, or a source named ".." would leave the inbox.
    return f"{INBOX}/{quote(source, safe='').replace('.', '%2E')}"


def labelled(rows: pa.Table, schema: pa.Schema, **labels: object) -> pa.Table:
    """The rows in a schema. A column that they lack is null, unless a label gives its value."""

    def column(field: pa.Field) -> pa.Array:
        value = labels.get(field.name)
        if field.name not in labels and field.name in rows.column_names:
            return rows[field.name]
        if isinstance(value, pa.Array | pa.ChunkedArray):
            return value
        return pa.repeat(pa.scalar(value, field.type), len(rows))

    return pa.table([column(field) for field in schema], schema=schema)
