"""The export's second step: pair each post with older ones that share a fingerprint."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from deroman.flows.ingest.partitioning import grouped
from deroman.flows.publish.dataset import fingerprints
from deroman.flows.publish.dataset.preparing import AGE, Prepared
from deroman.flows.store import Store
from deroman.models.arrays.ragged import Array

JOB_HASHES = 3_000_000
ROW_BITS = 32
"""A post is known by the number of its prepared file, followed by this many bits for its row."""

_GROUP_ROWS = 50_000


@dataclass(frozen=True)
class PairJob:
    files: tuple[str, ...]
    columns: tuple[str, ...]
    remainder: int
    modulus: int
    """The job takes only hashes with that remainder, which bounds its memory."""


@dataclass(frozen=True)
class Pairs:
    file: str
    """Holds `post` and `older`, sorted by post, and whether their texts are the `same`."""
    starts: tuple[int, ...]
    """Where the posts of each prepared file start in it, and then its length."""


def plan(prepared: Sequence[Prepared]) -> list[PairJob]:
    rows = sum(each.rows for each in prepared)
    files, modulus = tuple(each.file for each in prepared), 1 + rows // JOB_HASHES
    return [
        PairJob(files, tuple(columns), remainder, modulus)
        for columns in grouped(fingerprints.COLUMNS, lambda _: rows, JOB_HASHES)
        for remainder in range(modulus)
    ]


def export_pair(store: Store, folder: str, job: PairJob) -> Pairs:
    pairs = pa.concat_tables(_pairs(store, job, column) for column in job.columns).sort_by("post")
    name = f"{folder}/pairs.parquet"
    store.write_table(name, pairs, row_group_size=_GROUP_ROWS, use_dictionary=False)
    starts = np.searchsorted(pairs["post"].to_numpy(), np.arange(len(job.files) + 1) << ROW_BITS)
    return Pairs(name, tuple(starts.tolist()))


def _share(store: Store, job: PairJob, column: str) -> Iterator[pa.Table]:
    for number, file in enumerate(job.files):
        table = store.read_table(file, [column, *AGE])
        hashes = table[column].to_numpy()
        rows = np.flatnonzero((hashes != 0) & (hashes % job.modulus == job.remainder))
        yield table.take(rows).append_column("post", [number << ROW_BITS | rows])


def _pairs(store: Store, job: PairJob, column: str) -> pa.Table:
    table = pa.concat_tables(_share(store, job, column))
    table = table.take(_shared(table[column].to_numpy()))
    table = table.sort_by([(name, "ascending") for name in (column, *AGE)])
    hashes, posts = table[column].to_numpy(), table["post"].to_numpy()
    later = np.flatnonzero(hashes[1:] == hashes[:-1]) + 1
    older = np.searchsorted(hashes, hashes[later])
    if column in fingerprints.BANDS:
        # The oldest of a band may be there by chance, so the previous one is tried as well.
        third = later[later - 1 > older]
        later, older = np.append(later, third), np.append(older, third - 1)
    same = np.full(len(later), column == fingerprints.EXACT)
    return pa.table({"post": posts[later], "older": posts[older], "same": same})


def _shared(hashes: Array) -> Array:
    """The places of the hashes that occur more than once."""
    order = np.argsort(hashes)
    ordered = hashes[order]
    shared = np.zeros(len(hashes), np.bool_)
    repeats = np.flatnonzero(ordered[1:] == ordered[:-1])
    shared[order[repeats]] = shared[order[repeats + 1]] = True
    return np.flatnonzero(shared)


def pairs_of(store: Store, pairs: Pairs, number: int) -> pa.Table:
    """Those whose later post is in the prepared file of this number."""
    start, end = pairs.starts[number : number + 2]
    groups = range(start // _GROUP_ROWS, -(-end // _GROUP_ROWS)) if end > start else []
    with store.open_parquet(pairs.file) as file:
        return file.read_row_groups(groups).slice(start % _GROUP_ROWS, end - start)
