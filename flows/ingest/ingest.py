"""The first half of a run: new posts go from files and the inbox into raw."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pyarrow as pa

from deroman.flows.ingest import matching, overlaps, reading, rewriting, sharding
from deroman.flows.ingest.inputs import Survey
from deroman.flows.ingest.lineage import Lineage
from deroman.flows.ingest.partitioning import grouped
from deroman.flows.ingest.reading import Contents
from deroman.flows.ingest.rejects import stage_rejects
from deroman.flows.ingest.signatures import ROW_BITS
from deroman.flows.ingest.sources import Placement, Registrar
from deroman.flows.runtime.client_only import ClientOnly
from deroman.flows.runtime.summary import Summary
from deroman.flows.store import Store, blocklist, traces
from deroman.flows.store.layout import RAW, REMOVED, TRACES
from deroman.flows.store.logs import stage_appended
from deroman.flows.store.manifest import Tally
from deroman.flows.store.parts import Changes

JOB_BYTES = 32_000_000
"""Small files share a reading task up to this size."""
MATCH_POSTS = 500_000
REWRITE_ROWS = 500_000


class Ingest(ClientOnly):
    """Plans each stage's jobs from the results of the one before, and commits them all at once."""

    def __init__(self, store: Store, survey: Survey, keep_days: Mapping[str, float]) -> None:
        self.store, self.survey, self.keep_days = store, survey, keep_days
        self.files = [file.info for file in survey.files if file.pieces]
        self._tally, self._changes = Tally(), Changes()
        self._contents: dict[int, Contents] = {}
        self._placements: dict[int, Placement] = {}
        self._failed: dict[int, str] = {}

    def read_jobs(self) -> list[reading.ReadJob]:
        self._manifest = self.store.manifest()
        self._portions: list[reading.Portion] = []
        for number, file in enumerate(self.survey.files):
            size = file.size // max(1, len(file.pieces))
            ending = 0 if file.previous is None else self._manifest.files[file.previous].ending
            for piece in file.pieces or [None]:
                place = len(self._portions)
                self._portions.append(
                    reading.Portion(place, number, file.name, size, piece, ending)
                )
        groups = grouped(self._portions, lambda portion: portion.size, JOB_BYTES)
        return [reading.ReadJob(tuple(group)) for group in groups]

    def overlap_jobs(self, read: list[reading.ReadResult]) -> list[overlaps.OverlapJob]:
        self._spills = [spill for result in read for spill in result.spills]
        self._rejects = [reject for result in read for reject in result.rejects]
        contents, starts = [Contents() for _ in self.survey.files], []
        parts = (some for result in read for some in result.contents)
        for portion, some in zip(self._portions, parts, strict=True):
            starts.append(contents[portion.file].posts)
            contents[portion.file].add(some)
        self._failed = _failures(self.survey, contents)
        self._contents = {n: some for n, some in enumerate(contents) if n not in self._failed}

        count = -(-sum(some.posts for some in self._contents.values()) // MATCH_POSTS)
        edges = [2**64 * number // count for number in range(count + 1)] if count else []
        shared = tuple(s.signatures for s in self._spills), tuple(starts), tuple(self._failed)
        self._ranges = [overlaps.NewPosts((low, end - 1), *shared) for low, end in pairwise(edges)]
        files, known = self.survey.files, self._manifest.files
        logs = tuple(-1 if file.previous is None else known[file.previous].log for file in files)
        grew = tuple(file.grew for file in files)
        ends = tuple((some.first, some.last) for some in contents)
        former = tuple(number for number, file in enumerate(files) if file.is_former_reading)
        return [overlaps.OverlapJob(posts, logs, grew, ends, former) for posts in self._ranges]

    def match_jobs(self, found: list[overlaps.OverlapResult]) -> list[matching.MatchJob]:
        totals: dict[tuple[int, int, str], overlaps.Overlap] = {}
        for one in (one for result in found for one in result.overlaps):
            if (total := totals.setdefault((one.file, one.other, one.basis), one)) is not one:
                total.add(one)
        by_file: defaultdict[int, list[overlaps.Overlap]] = defaultdict(list)
        for _, total in sorted(totals.items()):
            by_file[total.file].append(total)
        links = Lineage(self._manifest.files, self.survey, self._contents, by_file).links()
        registrar = Registrar(self._manifest, self.survey, self._contents, links)
        self._placements, self._notes = registrar.placements, registrar.notes
        files = tuple(self._placements.items())
        pairs = zip(self._ranges, found, strict=True)
        return [matching.MatchJob(posts, result.stored, files) for posts, result in pairs]

    def rewrite_jobs(self, matched: list[matching.MatchResult]) -> list[rewriting.RewriteJob]:
        self._matched = matched
        self._tally.superseded = sum(result.superseded for result in matched)
        removals = tuple(result.removals for result in matched if result.removals)
        places: set[int] = set()
        for name in removals:
            places.update(np.unique(rewriting.removed_rows(self.store, name) >> ROW_BITS).tolist())
        keys = (self.store.read_table(name)["key"].drop_null() for name in removals)
        self._changes.drop_corrections(self.store, keys)
        groups = grouped(sorted(places), lambda p: self._manifest.parts[p].rows, REWRITE_ROWS)
        return [rewriting.RewriteJob(tuple(group), removals) for group in groups]

    def shard_jobs(self, rewritten: list[Changes]) -> list[sharding.ShardJob]:
        manifest, changes = self._manifest, self._changes
        self._next_numbers = Counter({part.shard: part.number + 1 for part in manifest.parts})
        changes.add(rewritten)
        manifest.put(changes.parts)
        last = {part.shard: part for part in manifest.parts}.values()
        raw = {f"{RAW}/{part.name}": part for part in last if sharding.is_open(part)}
        names = [alias for result in self._matched for alias in result.aliases]
        aliases = sorted({entry for alias in names for entry in blocklist.entries(*alias)})
        manifest.forgotten = sorted({*manifest.forgotten, *aliases})
        files = [(n, p.source, p.input, p.entry) for n, p in self._counted_files().items()]
        shared = (
            tuple(spill.posts for spill in self._spills),
            tuple(result.verdicts for result in self._matched if result.verdicts),
            tuple(files),
            tuple(manifest.inboxes()),
            tuple((part, changes.staged.get(name, name)) for name, part in raw.items()),
            tuple(aliases),
            tuple(sorted(self.keep_days.items())),
        )
        slices = sharding.plan_slices(self._spills) if self._ranges else []
        return [sharding.ShardJob(tuple(some), *shared) for some in slices]

    def scrub_jobs(self, sharded: list[sharding.ShardResult]) -> list[rewriting.ScrubJob]:
        self._sharded = sharded
        self._traces = tuple(result.traces for result in sharded if result.traces)
        if not self._traces and not self.store.sizes(TRACES):
            return []
        files = (tuple(name for _, name in result.parts) for result in sharded)
        return [rewriting.ScrubJob(some, self._traces) for some in files if some]

    def commit(self, scrubbed: list[dict[str, str]], summary: Summary) -> None:
        store, manifest, changes, tally = self.store, self._manifest, self._changes, self._tally
        cleaned = {old: new for some in scrubbed for old, new in some.items()}
        for result in self._sharded:
            tally.add(result.tally)
            for part, name in result.parts:
                if part.number == sharding.NEW:
                    part.number = self._next_numbers[part.shard]
                    self._next_numbers[part.shard] += 1
                changes.parts.append(part)
                changes.staged[f"{RAW}/{part.name}"] = cleaned.get(name, name)
        blocked = (entry for result in self._sharded for entry in result.blocked)
        manifest.forgotten = sorted({*manifest.forgotten, *blocked})
        refused = (store.read_table(r.tombstones) for r in self._sharded if r.tombstones)
        changes.staged |= stage_appended(store, REMOVED, refused)
        if self._traces:
            found = pa.concat_tables(map(store.read_table, self._traces))
            changes.staged |= traces.stage_new(store, found)

        files, counted = self.survey.files, self._counted_files()
        rejects = [(counted[file].source, name) for file, name in self._rejects if file in counted]
        whole = [(placed.source, files[n].name) for n, placed in counted.items() if files[n].grew]
        changes.staged |= stage_rejects(store, rejects, whole, manifest.forgotten)
        changes.deleted += [files[number].name for number in counted if not files[number].pieces]
        for contents in map(self._contents.__getitem__, counted):
            tally.read += contents.posts + contents.rejects
            tally.set_aside += contents.rejects
            self._notes += contents.notes
        summary.notes += dict.fromkeys(self._notes)
        summary.failed |= {files[n].name: why for n, why in self._failed.items() if why}

        manifest.put(changes.parts)
        # Whichever run converts these posts reports them, so that its counts balance.
        (manifest.unreported if manifest.unconverted() else summary).add(tally)
        changes.commit(store, manifest)

    def _counted_files(self) -> dict[int, Placement]:
        return {n: placed for n, placed in self._placements.items() if not placed.is_former_reading}


def _failures(survey: Survey, contents: list[Contents]) -> dict[int, str]:
    """Why files failed, by number. A folder may have files without posts, but not only those."""
    failed = {}
    for given in survey.inputs:
        has_posts = given.has_unchanged_files or any(contents[n].posts for n in given.files)
        for number in given.files:
            file, held = survey.files[number], contents[number]
            was_emptied = file.previous is not None and not held.rejects
            if file.is_former_reading:
                if held.error or number - 1 in failed or not contents[number - 1].posts:
                    failed[number] = ""
            elif held.error:
                failed[number] = held.error
            elif (
                file.pieces and not held.posts and (held.rejects or not (has_posts or was_emptied))
            ):
                cause = (
                    f" ({held.rejects:,} malformed; {held.first_reject})" if held.rejects else ""
                )
                failed[number] = f"it holds no posts{cause}"
    return failed
