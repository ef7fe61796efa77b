"""Gather a range of positions from the spills, and stage raw parts of the posts that are wanted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.ingest import partitioning
from deroman.flows.ingest.matching import VERDICTS, Outcome
from deroman.flows.ingest.reading import POST_SPILL, SAMPLES_A_SPILL, Spill
from deroman.flows.ingest.spills import read_range
from deroman.flows.store import Store, blocklist, identity
from deroman.flows.store.identity import SHARD_SPAN
from deroman.flows.store.layout import RAW_SCHEMA, SHARDS, labelled
from deroman.flows.store.manifest import Part, Tally
from deroman.flows.store.parts import in_parts, tombstones, with_raw
from deroman.flows.store.retention import horizons_for, is_expired
from deroman.flows.store.traces import traces_of
from deroman.normalize.adaptation.partitioning import boundaries

SLICE_BYTES = 64_000_000
"""As much of a shard as a task holds in memory."""
JOB_BYTES = 24_000_000
"""Smaller slices share a task up to this size."""
OPEN_ROWS = 10_000
OPEN_TEXT_BYTES = 1_000_000
"""A shard's last part takes more posts while it is under both of these."""

NEW = -1
"""The number of a part that has yet to get its place in the shard."""


@dataclass(frozen=True)
class Slice:
    """Positions from `low` to `high`, both included, in one shard."""

    low: int
    high: int
    size: int


@dataclass(frozen=True)
class ShardJob:
    slices: tuple[Slice, ...]
    spills: tuple[str, ...]
    verdicts: tuple[str, ...]
    files: tuple[tuple[int, str, int, int], ...]
    """For each file whose posts count: its number, source, input and entry."""
    inboxes: tuple[int, ...]
    tails: tuple[tuple[Part, str], ...]
    """The parts that can take more posts, with their raw files."""
    aliases: tuple[str, ...]
    """Entries that this run adds to the blocklist."""
    keep_days: tuple[tuple[str, float], ...]


@dataclass
class ShardResult:
    tally: Tally = field(default_factory=Tally)
    parts: list[tuple[Part, str]] = field(default_factory=list)
    """Each new or grown part, with its staged raw file."""
    tombstones: str | None = None
    traces: str | None = None
    """Staged files about the posts that were left out."""
    blocked: list[str] = field(default_factory=list)
    """Entries for the ids of those who had been blocked by name."""


def plan_slices(spills: Sequence[Spill]) -> list[list[Slice]]:
    """Each task's slices. A shard that is too large, as with one huge author, gives several."""
    samples = np.array([spill.samples for spill in spills], np.uint64).ravel()
    sizes = np.repeat([sum(s.shard_bytes) // SAMPLES_A_SPILL for s in spills], SAMPLES_A_SPILL)
    order = np.argsort(samples, kind="stable")
    samples, sizes = samples[order], sizes[order]
    slices = []
    for shard in range(SHARDS):
        if size := sum(spill.shard_bytes[shard] for spill in spills):
            inside = samples // SHARD_SPAN == shard
            edges = {shard * SHARD_SPAN, (shard + 1) * SHARD_SPAN}
            edges.update(boundaries(samples[inside], sizes[inside], SLICE_BYTES))
            share = size // (len(edges) - 1)
            slices += [Slice(low, end - 1, share) for low, end in pairwise(sorted(edges))]
    return partitioning.grouped(slices, lambda one: one.size, JOB_BYTES)


def is_open(part: Part) -> bool:
    return part.rows < OPEN_ROWS and part.text_bytes < OPEN_TEXT_BYTES


def shard(store: Store, folder: str, job: ShardJob) -> ShardResult:
    result = ShardResult()
    posts = _wanted(store, folder, job, _judged_posts(store, job), result)
    positions, tails = posts["position"].to_numpy(), {p.shard: (p, name) for p, name in job.tails}
    for one in job.slices:
        here = posts.filter((positions >= one.low) & (positions <= one.high)).combine_chunks()
        new = _as_raw(here)
        # Of a shard's slices only the first may grow its last part.
        tail = tails.get(one.low // SHARD_SPAN) if one.low % SHARD_SPAN == 0 else None
        for some in in_parts(new, here["position"].to_numpy(), here["order"].to_numpy()):
            part, rows = Part(one.low // SHARD_SPAN, NEW), new.take(some)
            if tail:
                part, rows, tail = (
                    tail[0],
                    pa.concat_tables([store.read_table(tail[1]), rows]),
                    None,
                )
            name = f"{folder}/raw-{len(result.parts)}.parquet"
            store.write_table(name, rows)
            result.parts.append((with_raw(part, rows), name))
    return result


def _judged_posts(store: Store, job: ShardJob) -> pa.Table:
    """The job's posts, each with its verdict and its place in the manifest."""
    wanted = job.slices[0].low, job.slices[-1].high
    posts = read_range(store, job.spills, POST_SPILL, "position", wanted)
    schema = pa.schema(
        [("number", pa.int32()), *map(RAW_SCHEMA.field, ("source", "input", "file"))]
    )
    files = pa.table([list(column) for column in zip(*job.files, strict=True)], schema=schema)
    places = pc.index_in(posts["file"], files["number"])
    if places.null_count:
        posts, places = posts.filter(places.is_valid()), places.drop_null()
    verdicts = read_range(store, job.verdicts, VERDICTS, "position", wanted)
    verdicts = verdicts.drop_columns(["position", "order"]).take(
        pc.index_in(posts["order"], verdicts["order"])
    )
    tables = posts.drop_columns("file"), files.drop_columns("number").take(places), verdicts
    return pa.table({name: table[name] for table in tables for name in table.column_names})


def _wanted(
    store: Store, folder: str, job: ShardJob, posts: pa.Table, result: ShardResult
) -> pa.Table:
    manifest, tally = store.manifest(), result.tally
    outcomes = posts["outcome"].fill_null(Outcome.NEW).to_numpy()
    forgotten = np.asarray(blocklist.is_forgotten(posts, [*manifest.forgotten, *job.aliases]))
    dated = posts.select(["source", "created_at"])
    unwanted = forgotten | (outcomes == Outcome.REMOVED)
    for horizons in filter(None, (manifest.horizons, horizons_for(dict(job.keep_days)))):
        unwanted |= np.asarray(is_expired(dated, horizons))
    counts = np.bincount(outcomes[~unwanted], minlength=len(Outcome)).tolist()
    tally.written, tally.updated = counts[Outcome.NEW], counts[Outcome.UPDATE]
    tally.repeated = counts[Outcome.REPEAT] + tally.updated
    tally.unwanted = tally.set_aside = int(unwanted.sum())

    is_written = outcomes <= Outcome.UPDATE
    if (refused := unwanted & is_written).any():
        result.tombstones = f"{folder}/tombstones.parquet"
        rows = tombstones(posts.filter(refused), job.inboxes, pa.array(forgotten[refused]))
        store.write_table(result.tombstones, rows)
    if len(theirs := posts.filter(forgotten)):
        result.traces = f"{folder}/traces.parquet"
        store.write_table(result.traces, traces_of(theirs))
        people = theirs.filter(theirs["author"].is_valid()).group_by(["source", "author"])
        for person in people.aggregate([]).to_pylist():
            result.blocked += blocklist.entries(person["source"], person["author"])
    is_written &= ~unwanted
    return posts if is_written.all() else posts.filter(is_written)


def _as_raw(posts: pa.Table) -> pa.Table:
    """A post that replaces a row keeps that row's id, key and time of reading."""
    ids = pc.coalesce(
        posts["stored_id"],
        pc.if_else(pc.equal(posts["id_hash"], pa.scalar(0, pa.uint64())), None, posts["id"]),
    )
    if ids.null_count:
        ids = pc.coalesce(ids, identity.made_ids(posts, posts["number"].fill_null(0)))
    read_at = pc.coalesce(posts["stored_read_at"], posts["read_at"])
    rows = labelled(posts, RAW_SCHEMA, id=ids, read_at=read_at)
    return labelled(
        rows, RAW_SCHEMA, key=pc.coalesce(posts["stored_key"], identity.post_keys(rows))
    )
