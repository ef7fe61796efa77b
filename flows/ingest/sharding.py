"""Gather a range of positions from the spills, drop the repeats, and stage new raw parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.ingest import partitioning
from deroman.flows.ingest.reading import SAMPLES_A_SPILL, Spill, read_range
from deroman.flows.store import Store, identity
from deroman.flows.store.identity import SHARD_SPAN, TEXT_BITS
from deroman.flows.store.layout import RAW, RAW_SCHEMA, SHARDS
from deroman.flows.store.manifest import Manifest, Part, Tally
from deroman.flows.store.retention import is_expired

SLICE_BYTES = 64_000_000
"""As much of a shard as a task holds in memory."""
JOB_BYTES = 24_000_000
"""Smaller slices share a task up to this size."""
PART_TEXT_BYTES = 2_500_000
PART_BYTES = 30_000_000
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
    failed_files: tuple[int, ...]
    keep_days: tuple[tuple[str, float], ...]


@dataclass
class ShardResult:
    tally: Tally = field(default_factory=Tally)
    parts: list[tuple[Part, str]] = field(default_factory=list)
    """Each new or grown part, with its staged raw file."""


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
            here = samples[inside]
            edges = {shard * SHARD_SPAN, (shard + 1) * SHARD_SPAN}
            for cut in partitioning.cuts(here, sizes[inside], SLICE_BYTES):
                before, after = int(here[cut - 1]), int(here[cut])
                one_author = before >> TEXT_BITS == after >> TEXT_BITS
                edges.add(after if one_author else after >> TEXT_BITS << TEXT_BITS)
            share = size // (len(edges) - 1)
            slices += [Slice(low, end - 1, share) for low, end in pairwise(sorted(edges))]
    return partitioning.grouped(slices, lambda one: one.size, JOB_BYTES)


def shard(store: Store, folder: str, job: ShardJob) -> ShardResult:
    manifest = store.manifest()
    result = ShardResult()
    low, high = job.slices[0].low, job.slices[-1].high
    posts = pa.concat_tables(read_range(store, name, low, high) for name in job.spills)
    posts = _wanted(posts, job, manifest, result.tally)
    positions = posts["position"].to_numpy()
    for one in job.slices:
        number = one.low // SHARD_SPAN
        parts = manifest.shard(number)
        here = posts.filter(pa.array((positions >= one.low) & (positions <= one.high)))
        new = _new_posts(store, here.combine_chunks(), parts)
        result.tally.written += len(new)
        result.tally.repeated += len(here) - len(new)
        # Of a shard's slices only the first may grow its last part.
        tail = parts[-1] if parts and one.low % SHARD_SPAN == 0 and _is_open(parts[-1]) else None
        for rows in _in_parts(new):
            part = tail or Part(number, NEW)
            if tail:
                rows = pa.concat_tables([store.read_table(f"{RAW}/{tail.name}"), rows])
                tail = None
            name = f"{folder}/raw-{len(result.parts)}.parquet"
            store.write_table(name, rows)
            text_bytes = int(partitioning.lengths(rows["text"]).sum())
            result.parts.append((replace(part, rows=len(rows), text_bytes=text_bytes), name))
    return result


def _is_open(part: Part) -> bool:
    return part.rows < OPEN_ROWS and part.text_bytes < OPEN_TEXT_BYTES


def _wanted(posts: pa.Table, job: ShardJob, manifest: Manifest, tally: Tally) -> pa.Table:
    if job.failed_files:
        failed = pc.is_in(posts["file"], pa.array(job.failed_files, pa.int32()))
        posts = posts.filter(pc.invert(failed))
    unwanted = pc.or_(
        identity.is_forgotten(posts, manifest.forgotten),
        is_expired(posts, dict(job.keep_days), now=posts["read_at"]),
    )
    tally.unwanted = tally.set_aside = pc.sum(unwanted, min_count=0).as_py()
    return posts.filter(pc.invert(unwanted)) if tally.unwanted else posts


def _new_posts(store: Store, posts: pa.Table, parts: list[Part]) -> pa.Table:
    """The first of each post that the shard lacks, with its id and key."""
    if not len(posts):
        return posts
    posts = identity.with_ids(posts, posts["file"])
    keys = identity.post_keys(posts)
    is_new = pc.index_in(keys, keys).to_numpy() == np.arange(len(keys))
    # The shard's keys pass by in batches no smaller than ours, which is hashed for each of them.
    for group in partitioning.grouped(parts, lambda part: part.rows, max(len(keys), 1_000_000)):
        stored = pa.concat_tables(store.read_table(f"{RAW}/{p.name}", ["key"]) for p in group)
        is_new[pc.index_in(stored["key"], keys).drop_null().to_numpy()] = False
    return posts.append_column("key", keys).filter(pa.array(is_new))


def _in_parts(posts: pa.Table) -> Iterator[pa.Table]:
    """Bounded raw tables that keep authors together, each in the order of the input."""
    if not len(posts):
        return
    positions, order = posts["position"].to_numpy(), posts["order"].to_numpy()
    by_author = np.lexsort((order, positions >> TEXT_BITS))
    text_share = partitioning.lengths(posts["text"]) * (PART_BYTES // PART_TEXT_BYTES)
    sizes = np.maximum(partitioning.weights(posts), text_share)
    cuts = partitioning.cuts(positions[by_author], sizes[by_author], PART_BYTES)
    for rows in np.split(by_author, cuts):
        yield posts.select(RAW_SCHEMA.names).take(rows[np.argsort(order[rows])])
