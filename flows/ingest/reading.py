"""Read pieces of input into two kinds of spill: posts by position, and signatures by anchor."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.ingest import signatures
from deroman.flows.ingest.inputs import without_name
from deroman.flows.ingest.partitioning import weights
from deroman.flows.ingest.spills import write_spill
from deroman.flows.store import Store, identity
from deroman.flows.store.layout import HASHES, RAW_SCHEMA, SET_ASIDE_SCHEMA, SHARDS, labelled
from deroman.models.errors import DeromanError
from deroman.normalize.formats.posts import POSTS, REJECTS, Piece, read_posts

SPILL_BYTES = 64_000_000
SAMPLES_A_SPILL = 512

_READ = pa.schema(f for f in RAW_SCHEMA if f.name not in ("source", "input", "key", *HASHES))
POST_SPILL = pa.schema(
    [
        *_READ,
        *(RAW_SCHEMA.field(name) for name in HASHES),
        ("order", pa.int64()),
        ("position", pa.uint64()),
    ]
)
"""`file` is a place in this run's list. `order` is the portion's place and the post's in it."""
SIGNATURE_SPILL = pa.schema(
    [
        *signatures.as_table(np.zeros(0, signatures.SIGNATURE)).schema,
        ("anchor", pa.uint64()),
        ("position", pa.uint64()),
        ("chat_author", pa.string()),
    ]
)


@dataclass(frozen=True)
class Portion:
    """A piece of a user's file, or with no piece a whole file of the inbox."""

    number: int
    file: int
    name: str
    size: int
    piece: Piece | None
    ending: int = 0
    """The `ending` of the file's last reading."""


@dataclass(frozen=True)
class ReadJob:
    portions: tuple[Portion, ...]


@dataclass
class Spill:
    posts: str
    signatures: str
    shard_bytes: list[int]
    samples: list[int]
    """Positions at equal steps of size."""


@dataclass
class Contents:
    """What a portion held, or a whole file."""

    posts: int = 0
    rejects: int = 0
    first_reject: str = ""
    error: str = ""
    notes: list[str] = field(default_factory=list)
    first: int = 0
    last: int = 0
    """The fingerprints of the posts at its ends."""
    ending: int = 0
    """A hash of its last two posts."""
    earlier_end: int = 0
    """How many of its posts lead up to the last reading's ending; zero if that is not in it."""
    earliest: int = 0
    latest: int = 0
    """Times in microseconds; zero if it has none."""
    is_chat: bool = False
    chats: list[str | None] = field(default_factory=list)
    """The first few of its chats' own ids."""

    def add(self, more: "Contents") -> None:
        if more.posts:
            self.earlier_end = (
                more.earlier_end and self.posts + more.earlier_end
            ) or self.earlier_end
            self.first, self.last, self.ending = self.first or more.first, more.last, more.ending
        self.posts += more.posts
        self.rejects += more.rejects
        self.first_reject = self.first_reject or more.first_reject
        self.error = self.error or more.error
        self.notes = list(dict.fromkeys(self.notes + more.notes))
        self.earliest = min(filter(None, (self.earliest, more.earliest)), default=0)
        self.latest = max(self.latest, more.latest)
        self.is_chat |= more.is_chat
        self.chats = list(dict.fromkeys(self.chats + more.chats))[:2]


@dataclass
class ReadResult:
    spills: list[Spill] = field(default_factory=list)
    rejects: list[tuple[int, str]] = field(default_factory=list)
    """Each staged file of rejects, after the number of the input file that they come from."""
    contents: list[Contents] = field(default_factory=list)
    """For each portion."""


def read(store: Store, folder: str, job: ReadJob) -> ReadResult:
    result = ReadResult()
    held: list[pa.Table] = []
    held_bytes = 0
    now = datetime.now(UTC)

    def spill() -> None:
        name = f"{folder}/{len(result.spills)}"
        result.spills.append(_write_spills(store, name, pa.concat_tables(held)))
        held.clear()

    for portion in job.portions:
        result.contents.append(contents := Contents())
        for posts, rejects in _batches(store, portion, contents):
            if len(rejects):
                first = "{place}: {reason}".format_map(rejects.slice(0, 1).to_pylist()[0])
                contents.add(Contents(rejects=len(rejects), first_reject=first))
                name = f"{folder}/rejects-{len(result.rejects)}.parquet"
                rows = labelled(rejects, SET_ASIDE_SCHEMA, file=portion.name, read_at=now)
                store.write_table(name, rows)
                result.rejects.append((portion.file, name))
            if len(posts):
                rows = labelled(posts, _READ, file=portion.file, read_at=now)
                rows = identity.with_hashes(rows, posts["written_time"])
                start = (portion.number << signatures.ROW_BITS) + contents.posts
                held.append(rows.append_column("order", [start + np.arange(len(rows))]))
                contents.add(_described(posts, rows, contents.last, portion.ending))
                held_bytes += held[-1].nbytes
            if held_bytes > SPILL_BYTES:
                spill()
                held_bytes = 0
    if held:
        spill()
    return result


def _batches(
    store: Store, portion: Portion, contents: Contents
) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Posts and rejects. A file that cannot be read fails by itself, and the others go on."""
    try:
        if portion.piece:
            for batch in read_posts(portion.piece):
                contents.add(Contents(notes=[batch.note] if batch.note else []))
                yield _by_id(batch.posts), batch.rejects
            return
        with store.open_parquet(portion.name) as file:
            if missing := set(POSTS.names) - set(file.schema_arrow.names):
                raise DeromanError(f"it lacks the columns {', '.join(sorted(missing))}")
            schema = pa.schema([*_READ, ("written_time", pa.string()), ("chat_id", pa.string())])
            for rows in file.iter_batches(use_threads=False):
                posts = labelled(pa.table(rows), schema, from_chat=False, file=0)
                authors = pc.if_else(pc.equal(posts["author"], ""), None, posts["author"])
                yield labelled(posts, schema, author=authors), REJECTS.empty_table()
    except (DeromanError, OSError) as error:
        contents.error = without_name(str(error), portion.name)


def _by_id(posts: pa.Table) -> pa.Table:
    """Where the input has a stable id, that is the author, and the name goes beside it."""
    ids, names = posts["author_id"], posts["author"]
    posts = posts.append_column("author_name", pc.if_else(pc.not_equal(ids, names), names, None))
    return labelled(posts, posts.schema, author=pc.coalesce(ids, names))


def _described(posts: pa.Table, hashed: pa.Table, before: int, earlier_ending: int) -> Contents:
    marks = identity.mixed(
        hashed["id_hash"].to_numpy(),
        hashed["text_hash"].to_numpy(),
        identity.written_or_read_times(hashed),
    )
    endings = identity.mixed(np.append(np.uint64(before), marks[:-1]), marks)
    span = pc.min_max(posts["created_at"].cast(pa.int64())).as_py()
    return Contents(
        posts=len(posts),
        first=int(marks[0]),
        last=int(marks[-1]),
        ending=int(endings[-1]),
        earlier_end=int(np.flatnonzero(endings == earlier_ending).max(initial=-1)) + 1,
        earliest=span["min"] or 0,
        latest=span["max"] or 0,
        is_chat=pc.any(posts["from_chat"]).as_py(),
        chats=posts["chat_id"].unique()[:2].to_pylist(),
    )


def _write_spills(store: Store, name: str, posts: pa.Table) -> Spill:
    positions = identity.positions(posts)
    names = f"{name}-posts.parquet", f"{name}-signatures.parquet"
    write_spill(store, names[0], posts.append_column("position", [positions]), "position")
    found = signatures.signatures_of(posts, posts["order"].to_numpy())
    rows = labelled(
        signatures.as_table(found),
        SIGNATURE_SPILL,
        anchor=pa.array(signatures.anchors(found["id"], found["text"])),
        position=pa.array(positions),
        chat_author=pc.if_else(posts["from_chat"], posts["author"], None),
    )
    write_spill(store, names[1], rows, "anchor")

    order = np.argsort(positions)
    positions, sizes = positions[order], weights(posts)[order]
    shards = (positions // identity.SHARD_SPAN).astype(np.int64)
    steps = (np.arange(SAMPLES_A_SPILL) + 0.5) * sizes.sum() / SAMPLES_A_SPILL
    return Spill(
        *names,
        np.bincount(shards, sizes, SHARDS).astype(np.int64).tolist(),
        positions[np.searchsorted(np.cumsum(sizes), steps)].tolist(),
    )
