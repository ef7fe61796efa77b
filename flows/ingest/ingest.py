"""The first half of a run: new posts go from files and the inbox into raw."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.ingest import reading, sharding
from deroman.flows.ingest.inputs import Survey
from deroman.flows.ingest.partitioning import grouped
from deroman.flows.runtime.client_only import ClientOnly
from deroman.flows.runtime.summary import Summary
from deroman.flows.store import Store, identity
from deroman.flows.store.layout import RAW, SET_ASIDE
from deroman.flows.store.logs import stage_appended
from deroman.flows.store.manifest import Manifest, Tally

JOB_BYTES = 32_000_000
"""Small files share a reading task up to this size."""


class Ingest(ClientOnly):
    """Plans the jobs that read and shard the surveyed files, and commits their results."""

    def __init__(self, store: Store, survey: Survey, keep_days: Mapping[str, float]) -> None:
        self.store, self.survey, self.keep_days = store, survey, keep_days
        self.paths = [Path(file.pieces[0].info.location) for file in survey.files if file.pieces]

    def read_jobs(self) -> list[reading.ReadJob]:
        portions = [
            reading.Portion(
                number, f.name, f.source, f.input, f.stamp, f.size // max(1, len(f.pieces)), piece
            )
            for number, f in enumerate(self.survey.files)
            for piece in f.pieces or [None]
        ]
        groups = grouped(portions, lambda portion: portion.size, JOB_BYTES)
        return [reading.ReadJob(number, tuple(group)) for number, group in enumerate(groups)]

    def shard_jobs(self, read: list[reading.ReadResult]) -> list[sharding.ShardJob]:
        failed = tuple(sorted(_failures(self.survey, _counts_by_file(read))))
        spills = [spill for result in read for spill in result.spills]
        shared = tuple(s.name for s in spills), failed, tuple(sorted(self.keep_days.items()))
        return [sharding.ShardJob(tuple(some), *shared) for some in sharding.plan_slices(spills)]

    def commit(
        self, read: list[reading.ReadResult], sharded: list[sharding.ShardResult], summary: Summary
    ) -> None:
        store, survey, manifest = self.store, self.survey, self.store.manifest()
        counts = _counts_by_file(read)
        failed = _failures(survey, counts)
        summary.failed |= {survey.files[number].name: why for number, why in failed.items()}

        tally = Tally()
        emptied = []
        manifest.inputs = survey.inputs
        for number, file in enumerate(survey.files):
            if number not in failed:
                tally.read += counts[number].posts + counts[number].rejects
                tally.set_aside += counts[number].rejects
                if file.pieces:
                    manifest.inputs[file.input].stamps[file.name] = file.stamp
                else:
                    emptied.append(file.name)

        rejects = [name for result in read for file, name in result.rejects if file not in failed]
        staged = stage_appended(store, SET_ASIDE, _new_rejects(store, manifest, rejects))
        parts = []
        next_number = Counter({part.shard: part.number + 1 for part in manifest.parts})
        for result in sharded:
            tally.add(result.tally)
            for part, name in result.parts:
                if part.number == sharding.NEW:
                    part.number = next_number[part.shard]
                    next_number[part.shard] += 1
                parts.append(part)
                staged[f"{RAW}/{part.name}"] = name
        manifest.put(parts)

        # Whichever run converts these posts reports them, so that its counts balance.
        (manifest.unreported if manifest.unconverted() else summary).add(tally)
        store.commit(manifest, staged, emptied)


def _counts_by_file(results: list[reading.ReadResult]) -> dict[int, reading.FileCount]:
    counts: dict[int, reading.FileCount] = {}
    for result in results:
        for number, count in result.files.items():
            total = counts.setdefault(number, reading.FileCount())
            total.posts += count.posts
            total.rejects += count.rejects
            total.first_reject = total.first_reject or count.first_reject
            total.error = total.error or count.error
    return counts


def _failures(survey: Survey, counts: dict[int, reading.FileCount]) -> dict[int, str]:
    """Why files failed, by number. A folder may have files without posts, but not only those."""
    posts: Counter[int] = Counter()
    for number, file in enumerate(survey.files):
        posts[file.input] += counts[number].posts
    failed = {}
    for number, file in enumerate(survey.files):
        count, known = counts[number], survey.inputs[file.input]
        is_known_folder = set(known.stamps) - {file.name}
        if count.error:
            failed[number] = count.error
        elif file.pieces and not posts[file.input] and not is_known_folder:
            cause = f" ({count.rejects:,} malformed; {count.first_reject})" if count.rejects else ""
            failed[number] = f"it holds no posts{cause}"
    return failed


def _new_rejects(store: Store, manifest: Manifest, names: list[str]) -> Iterator[pa.Table]:
    """The staged rejects, less those that an earlier reading of their file has set aside."""
    stored = list(store.sizes(SET_ASIDE))
    for name in names:
        rejects = store.read_table(name)
        if identity.has_forgotten_authors(rejects["source"][0].as_py(), manifest.forgotten):
            # Nobody can tell whose a malformed record is, so only its place and reason are kept.
            place = rejects.schema.get_field_index("record")
            rejects = rejects.set_column(place, "record", pa.nulls(len(rejects), pa.string()))
        columns = ["source", "file", "place", "reason", "record"]
        for earlier in stored:
            known = identity.joined(*store.read_table(earlier, columns).columns)
            ours = identity.joined(*rejects.select(columns).columns)
            rejects = rejects.filter(pc.invert(pc.is_in(ours, known)))
        yield rejects
