"""The second half of a run: every raw post that has no normalized row gets one."""

from dataclasses import replace
from itertools import groupby
from posixpath import dirname

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.decode.decoding import DecodeJob, DecodeResult, FittedModel
from deroman.flows.decode.differences import MAX_EXAMPLES
from deroman.flows.decode.unconverted import first_row, work_in
from deroman.flows.fit.corpus import CorpusFit
from deroman.flows.ingest.partitioning import grouped
from deroman.flows.runtime.summary import Summary
from deroman.flows.store import Store
from deroman.flows.store.layout import COUNTS, HABITS, MODELS, SOURCE_HABITS
from deroman.flows.store.manifest import Manifest, Part, Tally

MAX_JOB_BYTES = 4_000_000
"""About half a million words, which the engine decodes well within a worker's memory."""
MIN_JOB_BYTES = 1_000_000
WANTED_JOBS = 8


def decode_jobs(manifest: Manifest, fitted: tuple[FittedModel, ...]) -> list[DecodeJob]:
    return [
        DecodeJob(tuple(parts), fitted, _stored_habits(manifest, parts))
        for parts in _plan(manifest)
    ]


def commit(
    store: Store,
    manifest: Manifest,
    corpus: CorpusFit,
    results: list[DecodeResult],
    summary: Summary,
) -> None:
    summary.add(manifest.unreported)
    summary.authors += _count_authors(store, results)
    summary.converted += sum(p.rows - first_row(manifest, p) for p in manifest.unconverted())
    staged = corpus.stage([counts for result in results for counts in result.counts])
    summary.new_alphabets += corpus.new_alphabets + sum(x.new_alphabets for x in results)
    for result in results:
        staged |= result.staged
        summary.words += result.words
        summary.languages.update(result.languages)
    if manifest.rebuilding:
        differences = [result.differences for result in results]
        summary.changed = sum(some.count for some in differences)
        summary.examples = [pair for some in differences for pair in some.examples][:MAX_EXAMPLES]
    manifest.put(part for result in results for part in result.parts)
    # A rebuild leaves no model of options that nothing has any more.
    folders = (COUNTS, SOURCE_HABITS, MODELS) if manifest.rebuilding else ()
    old = [name for folder in folders for name in store.sizes(folder)]
    manifest.runs += 1
    manifest.rebuilding = False
    manifest.unreported = Tally()
    stale = [name for name in old if name not in staged]
    store.commit(manifest, staged, stale)
    for folder in {dirname(name) for name in stale} - {dirname(name) for name in staged}:
        store.delete_folder(folder)


def _plan(manifest: Manifest) -> list[list[Part]]:
    """Each task's parts: several whole shards, or some parts of one."""

    def work(parts: list[Part]) -> int:
        return sum(work_in(manifest, part) for part in parts)

    waiting = manifest.unconverted()
    limit = min(MAX_JOB_BYTES, max(MIN_JOB_BYTES, work(waiting) // WANTED_JOBS))
    shards = [list(parts) for _, parts in groupby(waiting, lambda part: part.shard)]
    return [
        parts
        for group in grouped(shards, work, limit)
        for parts in grouped(
            (part for shard in group for part in shard), lambda p: work([p]), MAX_JOB_BYTES
        )
    ]


def _stored_habits(manifest: Manifest, parts: list[Part]) -> tuple[str, ...]:
    shards = {part.shard for part in parts}
    earlier = [p for p in manifest.parts if p.shard in shards and first_row(manifest, p)]
    return tuple(f"{HABITS}/{part.name}" for part in earlier)


def split_shards(manifest: Manifest, jobs: list[DecodeJob]) -> list[DecodeJob]:
    """The jobs that must first learn the habits that other jobs of their shard will need.

    Only in a rebuild do an author's posts, from many runs, lie all over their shard.
    """
    shards = [job.shard for job in jobs]
    return [job for job in jobs if manifest.rebuilding and shards.count(job.shard) > 1]


def with_fresh_habits(
    jobs: list[DecodeJob], split: list[DecodeJob], learned: list[str]
) -> list[DecodeJob]:
    files = list(zip(split, learned, strict=True))
    return [
        replace(job, habits=tuple(f for by, f in files if by is not job and by.shard == job.shard))
        for job in jobs
    ]


def _count_authors(store: Store, results: list[DecodeResult]) -> int:
    """Only tasks of the same shard can have an author in common."""
    total = 0
    for _, shard in groupby(results, lambda result: result.parts[0].shard):
        hashes = pa.concat_tables(store.read_table(result.authors) for result in shard)
        total += pc.count_distinct(hashes["hash"]).as_py()
    return total
