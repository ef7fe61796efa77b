"""The export's last step: drop one prepared file's copies, and write the rest split by split."""

from dataclasses import dataclass, field
from io import BytesIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.dataset import authors, fingerprints, review
from deroman.flows.publish.dataset.choices import SPLITS
from deroman.flows.publish.dataset.pairing import ROW_BITS, Pairs, pairs_of
from deroman.flows.publish.dataset.preparing import PUBLISHED, label_column
from deroman.flows.store import Store
from deroman.models.arrays.columns import Mask, whole
from deroman.normalize.formats.tables.writers import write_tables

EXACT_COPY, NEAR_COPY = "exact duplicates", "near duplicates"

_GROUP_ROWS = 50_000
_COMPARED_BYTES = 16_000_000


@dataclass(frozen=True)
class FinishJob:
    number: int
    files: tuple[str, ...]
    pairs: tuple[Pairs, ...]
    format: str | None
    """None if only a table is wanted."""
    schema: pa.Schema
    """`PUBLISHED`, and then the labels."""
    candidates: int


@dataclass(frozen=True)
class Count:
    split: str
    lang: str
    source: str
    pack: str | None
    verified: bool
    posts: int


@dataclass
class Finished:
    removed: dict[str, int]
    counts: list[Count] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    """By split."""
    candidates: str = ""
    """A file of posts for the review sheet to choose from."""
    authors: str = ""
    """A file of `count_authors`."""


def export_finish(store: Store, folder: str, job: FinishJob) -> Finished:
    exact, copies = _copies(store, job)
    result = Finished({EXACT_COPY: int(exact.sum()), NEAR_COPY: int(np.sum(copies & ~exact))})
    names = [*PUBLISHED.names, *map(label_column, range(len(job.schema) - len(PUBLISHED)))]
    posts = store.read_table(job.files[job.number], [*names, "split", "key"])
    # The order of the keys is a shuffle, so rows do not come author by author.
    order = np.argsort(posts["key"].to_numpy())
    posts = posts.take(order[~copies[order]])
    keys = ["split", "lang", "source", "pack", "verified"]
    for row in posts.group_by(keys).aggregate([([], "count_all")]).to_pylist():
        result.counts.append(Count(SPLITS[row["split"]], *map(row.get, [*keys[1:], "count_all"])))
    for number, split in enumerate(SPLITS):
        rows = posts.select(names).filter(pc.equal(posts["split"], number))
        rows = rows.rename_columns(job.schema.names).cast(job.schema)
        if job.format and len(rows):
            sink = BytesIO()
            groups = (rows[at : at + _GROUP_ROWS] for at in range(0, len(rows), _GROUP_ROWS))
            write_tables(sink, job.format, job.schema, groups)
            result.files[split] = f"{folder}/{split}"
            store.write_bytes(result.files[split], sink.getbuffer())
    if job.candidates:
        result.candidates = f"{folder}/candidates.parquet"
        store.write_table(result.candidates, review.reviewable(posts)[: job.candidates])
    result.authors = f"{folder}/authors.parquet"
    store.write_table(result.authors, authors.count_authors(posts))
    return result


def _copies(store: Store, job: FinishJob) -> tuple[Mask, Mask]:
    """Which posts repeat an older one exactly, and which do so at least nearly."""
    words = whole(store.read_table(job.files[job.number], ["words"])["words"])
    exact = np.zeros(len(words), np.bool_)
    row_mask = 2**ROW_BITS - 1
    found = []
    for pairs in (pairs_of(store, pairs, job.number) for pairs in job.pairs):
        rows, older = pairs["post"].to_numpy() & row_mask, pairs["older"].to_numpy()
        exact[rows[pairs["same"].to_numpy()]] = True
        found.append((rows, older))
    copies = exact.copy()
    sizes = pc.binary_length(words).to_numpy()
    for number, file in enumerate(job.files):
        links = [(older << ROW_BITS | rows)[older >> ROW_BITS == number] for rows, older in found]
        left = np.unique(np.concatenate(links))
        left = left[~copies[left & row_mask]]
        if not len(left):
            continue
        theirs = whole(store.read_table(file, ["words"])["words"])
        costs = sizes[left & row_mask] + pc.binary_length(theirs).to_numpy()[left >> ROW_BITS]
        cuts = np.flatnonzero(np.diff(np.cumsum(costs) // _COMPARED_BYTES)) + 1
        for some in np.split(left, cuts):
            rows = some & row_mask
            alike = fingerprints.are_copies(words.take(rows), theirs.take(some >> ROW_BITS))
            copies[rows[alike]] = True
    return exact, copies
