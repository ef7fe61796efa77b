"""Look up the new posts in the store, and count what each file shares with which other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deroman.flows.ingest import signatures as sign
from deroman.flows.ingest.partitioning import grouped
from deroman.flows.ingest.reading import SIGNATURE_SPILL
from deroman.flows.ingest.signatures import ROW_BITS, Rows, Signatures
from deroman.flows.ingest.spills import Range, read_range
from deroman.flows.store import Store, layout
from deroman.flows.store.identity import Hashes, mixed
from deroman.flows.store.manifest import Manifest

MAX_PARTNERS = 8
"""A post that is in very many files says little, so only the latest of them count."""
LOOKUP_ROWS = 1_000_000

Basis = Literal["time", "text", "path"]
"""What shared posts agree in: id, time and text; or id and text where the other has no time; or
id and text, in the file's own last reading."""

_PROBED = ["file", "id_hash", "text_hash"]
_FETCHED = [*_PROBED, "time_hash", "created_at", "author", "author_name", "handle"]
INHERITED = ["id", "key", "read_at"]
"""What a post takes over from the row that it replaces."""
STORED = pa.schema(
    [
        *sign.as_table(np.zeros(0, sign.SIGNATURE)).schema,
        *(layout.RAW_SCHEMA.field(name).with_name(f"stored_{name}") for name in INHERITED),
    ]
)


@dataclass(frozen=True)
class NewPosts:
    """The signatures of this run's posts in one range of anchors."""

    anchors: Range
    spills: tuple[str, ...]
    starts: tuple[int, ...]
    """For each portion, how many posts of its file come before it."""
    failed_files: tuple[int, ...]

    def read(self, store: Store) -> pa.Table:
        """In the order of the input."""
        rows = read_range(store, self.spills, SIGNATURE_SPILL, "anchor", self.anchors)
        failed = pc.is_in(rows["file"], pa.array(self.failed_files, pa.int32()))
        return rows.filter(pc.invert(failed)).sort_by("row")

    def places(self, posts: Signatures) -> NDArray[np.int64]:
        """Each post's place in its file."""
        starts = np.array(self.starts, np.int64)[posts["row"] >> ROW_BITS]
        return np.asarray(starts + (posts["row"] & (2**ROW_BITS - 1)), np.int64)


@dataclass(frozen=True)
class OverlapJob:
    posts: NewPosts
    logs: tuple[int, ...]
    """For each new file, the log of its last reading, or -1."""
    grew: tuple[bool, ...]
    ends: tuple[tuple[int, int], ...]
    """For each new file, its first and last post."""
    former_readings: tuple[int, ...]


@dataclass
class Overlap:
    """The posts that a new file shares with a stored log, or with an earlier new file."""

    file: int
    other: int
    """A log, or a new file's number with its bits inverted."""
    basis: Basis
    shared: int
    same_author: int
    low: int
    high: int
    """The places in the file of the first and the last of them."""
    has_first: bool
    has_last: bool
    """Whether the other's first or last post is among them."""

    def add(self, more: "Overlap") -> None:
        self.shared += more.shared
        self.same_author += more.same_author
        self.low, self.high = min(self.low, more.low), max(self.high, more.high)
        self.has_first |= more.has_first
        self.has_last |= more.has_last


@dataclass
class OverlapResult:
    stored: str
    """A staged file of the stored posts that have the anchor of a new one."""
    overlaps: list[Overlap]


def stored_rows(
    store: Store, manifest: Manifest, is_wanted: Callable[[Hashes, Rows], NDArray[np.bool_]]
) -> pa.Table:
    """The signatures of the stored and the removed posts that pass a test of anchor and file."""

    def passing(rows: pa.Table) -> NDArray[np.bool_]:
        ids, texts = rows["id_hash"].to_numpy(), rows["text_hash"].to_numpy()
        return is_wanted(sign.anchors(ids, texts), rows["file"].to_numpy())

    tables = [STORED.empty_table()]
    for group in grouped(enumerate(manifest.parts), lambda one: one[1].rows, LOOKUP_ROWS):
        names = {place: f"{layout.RAW}/{part.name}" for place, part in group}
        found = passing(pa.concat_tables(store.read_table(n, _PROBED) for n in names.values()))
        bounds = np.cumsum([part.rows for _, part in group])[:-1]
        for (place, name), here in zip(names.items(), np.split(found, bounds), strict=True):
            if len(rows := np.flatnonzero(here)):
                posts = store.read_table(name, _FETCHED + INHERITED).take(rows)
                numbers = sign.as_table(sign.signatures_of(posts, (place << ROW_BITS) + rows))
                tables.append(
                    pa.table(numbers.columns + posts.select(INHERITED).columns, schema=STORED)
                )
    for name in store.sizes(layout.REMOVED):
        posts = store.read_table(name)
        posts = posts.filter(passing(posts))
        rows = np.where(posts["forgotten"].to_numpy(), sign.FORGOTTEN, sign.EXPIRED)
        tables.append(layout.labelled(sign.as_table(sign.signatures_of(posts, rows)), STORED))
    return pa.concat_tables(tables)


def overlap(store: Store, folder: str, job: OverlapJob) -> OverlapResult:
    manifest = store.manifest()
    rows = job.posts.read(store)
    wanted = rows["anchor"].combine_chunks()
    stored = stored_rows(store, manifest, lambda keys, _: np.asarray(pc.is_in(keys, wanted)))
    result = OverlapResult(f"{folder}/stored.parquet", [])
    store.write_table(result.stored, stored, compression="lz4", use_dictionary=False)
    if len(rows) and (len(stored) or len(job.logs) > 1):
        counter = _Counter(job, manifest, sign.from_table(stored), sign.from_table(rows))
        result.overlaps = list(counter.overlaps())
    return result


class _Counter:
    def __init__(
        self, job: OverlapJob, manifest: Manifest, stored: Signatures, new: Signatures
    ) -> None:
        logs = np.array([known.log for known in manifest.files], np.int64)
        posts = sign.concatenated(stored, new)
        holders = np.concatenate([logs[stored["file"]], ~new["file"].astype(np.int64)])
        places = np.concatenate([np.zeros(len(stored), np.int64), job.posts.places(new)])
        # What a grown file shares with its own log needs no counting.
        kin = np.where(job.grew, job.logs, ~np.arange(len(job.logs)))[new["file"]]
        kin = np.concatenate([holders[: len(stored)], kin])
        anchors = sign.anchors(posts["id"], posts["text"])
        firsts = anchors[sign.ordinals(mixed(anchors, kin)) == 0] if np.ptp(kin) else anchors[:0]
        rows = np.flatnonzero(pc.is_in(anchors, pa.array(firsts[sign.have_company(firsts)])))
        self._posts, self._holders, self._places = posts.take(rows), holders[rows], places[rows]
        self._job = job
        # A holder indexes this from its start or, if it is a new file, from its end.
        self._ends = np.zeros((len(logs) + len(job.ends), 2), np.uint64)
        self._ends[len(logs) :] = np.array(job.ends[::-1], np.uint64)
        for known in filter(lambda known: known.last, manifest.files):
            self._ends[known.log] = known.first, known.last

    def overlaps(self) -> Iterator[Overlap]:
        posts, is_new = self._posts, self._holders < 0
        words, placed = mixed(posts["id"], posts["text"]), sign.is_placed(posts)
        is_former = np.isin(~self._holders, self._job.former_readings)
        by_time = [
            self._partners(mixed(words, times(posts)), placed, ~is_former)
            for times in (sign.as_written, sign.as_read)
        ]
        ours, theirs = np.concatenate(by_time, axis=1)
        _, distinct = np.unique(mixed(ours, self._holders[theirs]), return_index=True)
        yield from self._counted("time", ours[distinct], theirs[distinct])
        is_undated = ~is_new & (sign.as_read(posts) == 0)
        if is_undated.any():
            yield from self._counted("text", *self._partners(words, is_new | is_undated, ~is_new))
        logs = np.where(is_new, np.array(self._job.logs)[~self._holders * is_new], self._holders)
        if (logs[is_new] >= 0).any():
            yield from self._counted(
                "path", *self._partners(mixed(words, logs), logs >= 0, ~is_new)
            )

    def _partners(
        self, keys: Hashes, included: NDArray[np.bool_], may_be_other: NDArray[np.bool_]
    ) -> Rows:
        """Two rows: new posts, and for each an earlier holder's post with the same key."""
        rows = np.flatnonzero(included)
        keys = mixed(keys[rows], sign.ordinals(mixed(keys[rows], self._holders[rows])))
        order = np.argsort(keys, kind="stable")
        rows, keys = rows[order], keys[order]
        others = np.flatnonzero(may_be_other[rows])
        ours = np.flatnonzero(self._holders[rows] < 0)
        before = np.searchsorted(others, ours)
        pairs = [np.zeros((2, 0), np.intp)]
        for step in range(1, MAX_PARTNERS + 1):
            ours, before = ours[before >= step], before[before >= step]
            equal = keys[others[before - step]] == keys[ours]
            ours, before = ours[equal], before[equal]
            pairs.append(np.stack([rows[ours], rows[others[before - step]]]))
        return np.concatenate(pairs, axis=1)

    def _counted(self, basis: Basis, ours: Rows, theirs: Rows) -> Iterator[Overlap]:
        authors, others = self._posts["author"], self._holders[theirs]
        marks = sign.fingerprints(self._posts)[ours]
        columns = {
            "file": ~self._holders[ours],
            "other": others,
            "place": self._places[ours],
            "same": (authors[ours] == authors[theirs])
            | (authors[ours] == 0)
            | (authors[theirs] == 0),
            "first": marks == self._ends[others, 0],
            "last": marks == self._ends[others, 1],
        }
        totals = [("place", "count"), ("same", "sum"), ("place", "min"), ("place", "max")]
        groups = pa.table(columns).group_by(["file", "other"], use_threads=False)
        for row in groups.aggregate([*totals, ("first", "any"), ("last", "any")]).to_pylist():
            file, other, *counts = row.values()
            yield Overlap(file, other, basis, *counts)
