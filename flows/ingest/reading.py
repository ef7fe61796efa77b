"""Read pieces of input into spill files, sorted by position so that any range is quick to fetch."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from deroman.flows.ingest.inputs import without_name
from deroman.flows.ingest.partitioning import weights
from deroman.flows.store import Store, identity
from deroman.flows.store.layout import RAW_SCHEMA, SET_ASIDE_SCHEMA, SHARDS
from deroman.models.errors import DeromanError
from deroman.normalize.formats.posts import POSTS, REJECTS, Piece, PostBatch, read_posts

SPILL_BYTES = 64_000_000
GROUP_ROWS = 2048
SAMPLES_A_SPILL = 512

SPILL = pa.schema(
    [
        *(column for column in RAW_SCHEMA if column.name != "key"),
        ("file", pa.int32()),
        ("order", pa.int64()),
        ("position", pa.uint64()),
    ]
)


@dataclass(frozen=True)
class Portion:
    """A piece of a user's file, or with no piece a whole file of the inbox."""

    file: int
    name: str
    source: str
    input: int
    stamp: str
    size: int
    piece: Piece | None


@dataclass(frozen=True)
class ReadJob:
    number: int
    portions: tuple[Portion, ...]


@dataclass
class Spill:
    name: str
    shard_bytes: list[int]
    samples: list[int]
    """Positions at equal steps of size."""


@dataclass
class FileCount:
    posts: int = 0
    rejects: int = 0
    first_reject: str = ""
    error: str = ""


@dataclass
class ReadResult:
    spills: list[Spill] = field(default_factory=list)
    rejects: list[tuple[int, str]] = field(default_factory=list)
    """Each staged file of rejects, after the number of the input file that they come from."""
    files: dict[int, FileCount] = field(default_factory=dict)


def read(store: Store, folder: str, job: ReadJob) -> ReadResult:
    result = ReadResult()
    held: list[pa.Table] = []
    held_bytes = 0
    order = job.number << 40
    now = datetime.now(UTC)

    def spill() -> None:
        name = f"{folder}/spill-{len(result.spills)}.parquet"
        result.spills.append(_write_spill(store, name, pa.concat_tables(held)))
        held.clear()

    for portion in job.portions:
        count = result.files.setdefault(portion.file, FileCount())
        for posts, rejects in _batches(store, portion, count):
            common = {"source": portion.source, "read_at": now}
            if len(rejects):
                first = "{place}: {reason}".format_map(rejects.slice(0, 1).to_pylist()[0])
                count.first_reject = count.first_reject or first
                count.rejects += len(rejects)
                name = f"{folder}/rejects-{len(result.rejects)}.parquet"
                labels = common | {"file": portion.name}
                store.write_table(name, labelled(rejects, SET_ASIDE_SCHEMA, labels))
                result.rejects.append((portion.file, name))
            if len(posts):
                posts = posts.append_column("order", pa.array(order + np.arange(len(posts))))
                labels = common | {"input": portion.input, "file": portion.file, "position": 0}
                held.append(labelled(posts, SPILL, labels))
                order += len(posts)
                count.posts += len(posts)
                held_bytes += held[-1].nbytes
            if held_bytes > SPILL_BYTES:
                spill()
                held_bytes = 0
    if held:
        spill()
    return result


def labelled(rows: pa.Table, schema: pa.Schema, labels: dict[str, object]) -> pa.Table:
    """The rows in a wider schema, whose other columns each hold one value."""
    columns = [
        pa.repeat(pa.scalar(labels[c.name], c.type), len(rows))
        if c.name in labels
        else rows[c.name]
        for c in schema
    ]
    return pa.table(columns, schema=schema)


def _batches(store: Store, portion: Portion, count: FileCount) -> Iterator[PostBatch]:
    """A file that cannot be read fails by itself, and the others go on."""
    try:
        if portion.piece:
            yield from read_posts(portion.piece)
            return
        with store.open_parquet(portion.name) as file:
            if missing := set(POSTS.names) - set(file.schema_arrow.names):
                raise DeromanError(f"it lacks the columns {', '.join(sorted(missing))}")
            for batch in file.iter_batches(columns=POSTS.names, use_threads=False):
                yield PostBatch(pa.table(batch).cast(POSTS), REJECTS.empty_table())
    except (DeromanError, OSError) as error:
        count.error = without_name(str(error), portion.name)


def _write_spill(store: Store, name: str, posts: pa.Table) -> Spill:
    positions = identity.positions(posts)
    order = np.argsort(positions, kind="stable")
    positions = positions[order]
    posts = posts.drop_columns("position").take(order).append_column("position", [positions])
    bounds = np.append(positions[::GROUP_ROWS], positions[-1]).astype("<u8")
    store.write_table(
        name,
        posts.replace_schema_metadata({"bounds": bounds.tobytes().hex()}),
        row_group_size=GROUP_ROWS,
        compression="lz4",
        use_dictionary=["source", "input", "read_at", "file"],
        write_statistics=False,
    )
    sizes = weights(posts)
    shards = (positions // identity.SHARD_SPAN).astype(np.int64)
    steps = (np.arange(SAMPLES_A_SPILL) + 0.5) * sizes.sum() / SAMPLES_A_SPILL
    return Spill(
        name,
        np.bincount(shards, sizes, SHARDS).astype(np.int64).tolist(),
        positions[np.searchsorted(np.cumsum(sizes), steps)].tolist(),
    )


def read_range(store: Store, name: str, low: int, high: int) -> pa.Table:
    """A spill's posts with positions from `low` to `high`, both included."""
    with store.open_parquet(name) as file:
        bounds = np.frombuffer(bytes.fromhex(file.schema_arrow.metadata[b"bounds"].decode()), "<u8")
        groups = np.flatnonzero((bounds[:-1] <= high) & (bounds[1:] >= low))
        posts = file.read_row_groups(groups.tolist(), use_threads=False)
    positions = posts["position"].to_numpy()
    # A filter copies, so that the rest of the row groups is freed.
    return posts.filter(
        pa.array((positions >= low) & (positions <= high))
    ).replace_schema_metadata()
