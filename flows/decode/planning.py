"""The second half of a run: every raw post that has no normalized row gets one."""

from dataclasses import replace
from itertools import groupby
from posixpath import dirname

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.decode import decoding
from deroman.flows.decode.decoding import DecodeJob, DecodeResult
from deroman.flows.decode.unconverted import first_row, work_in
from deroman.flows.fit.corpus import Training
from deroman.flows.ingest.partitioning import grouped
from deroman.flows.runtime.stages import Stages
from deroman.flows.store.layout import COUNTS, HABITS, MODELS
from deroman.flows.store.manifest import Manifest, Part, Tally

MOST_JOB_BYTES = 4_000_000
"""About half a million words, which the engine decodes well within a worker's memory."""
LEAST_JOB_BYTES = 1_000_000
WANTED_JOBS = 8


def normalize(stages: Stages, remote: bool) -> None:
    store, summary, manifest = stages.store, stages.summary, stages.store.manifest()
    training = Training(stages, manifest, remote)
    jobs = [
        DecodeJob(tuple(parts), training.fitted, _stored_habits(manifest, parts))
        for parts in _plan(manifest)
    ]
    if manifest.rebuilding:
        jobs = _with_fresh_habits(stages, jobs)
    results = stages.run("decode", decoding.decode, jobs)

    summary.add(manifest.unreported)
    summary.authors += _count_authors(stages, results)
    summary.converted += sum(p.rows - first_row(manifest, p) for p in manifest.unconverted())
    staged = training.stage([counts for result in results for counts in result.counts])
    for result in results:
        staged |= result.staged
        summary.words += result.words
        summary.languages.update(result.languages)
    manifest.put(part for result in results for part in result.parts)
    # A rebuild leaves no model of options that nothing has any more.
    old = [*store.sizes(COUNTS), *store.sizes(MODELS)] if manifest.rebuilding else []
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
    limit = min(MOST_JOB_BYTES, max(LEAST_JOB_BYTES, work(waiting) // WANTED_JOBS))
    shards = [list(parts) for _, parts in groupby(waiting, lambda part: part.shard)]
    return [
        parts
        for group in grouped(shards, work, limit)
        for parts in grouped(
            (part for shard in group for part in shard), lambda p: work([p]), MOST_JOB_BYTES
        )
    ]


def _stored_habits(manifest: Manifest, parts: list[Part]) -> tuple[str, ...]:
    shards = {part.shard for part in parts}
    earlier = [p for p in manifest.parts if p.shard in shards and first_row(manifest, p)]
    return tuple(f"{HABITS}/{part.name}" for part in earlier)


def _with_fresh_habits(stages: Stages, jobs: list[DecodeJob]) -> list[DecodeJob]:
    """In a rebuild, an author's posts from many runs lie all over their shard.

    Where a shard takes several tasks, each first learns the habits that the others will need.
    """
    shards = [job.parts[0].shard for job in jobs]
    split = [place for place, shard in enumerate(shards) if shards.count(shard) > 1]
    learned = stages.run("adapt", decoding.adapt, [jobs[place] for place in split])
    files = list(zip(split, learned, strict=True))
    return [
        replace(job, habits=tuple(f for i, f in files if i != place and shards[i] == shards[place]))
        for place, job in enumerate(jobs)
    ]


def _count_authors(stages: Stages, results: list[DecodeResult]) -> int:
    """Only tasks of the same shard can have an author in common."""
    total = 0
    for _, shard in groupby(results, lambda result: result.parts[0].shard):
        hashes = pa.concat_tables(stages.store.read_table(result.authors) for result in shard)
        total += pc.count_distinct(hashes["hash"]).as_py()
    return total
