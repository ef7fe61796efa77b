"""Decide for each post read whether it is new, a repeat, or a better reading of a stored one."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deroman.flows.ingest import signatures as sign
from deroman.flows.ingest.matcher import Matcher
from deroman.flows.ingest.overlaps import INHERITED, STORED, NewPosts, stored_rows
from deroman.flows.ingest.signatures import Rows
from deroman.flows.ingest.sources import Placement
from deroman.flows.ingest.spills import write_spill
from deroman.flows.store import Store
from deroman.flows.store.identity import Hashes, made_numbers, mixed
from deroman.flows.store.manifest import Manifest


class Outcome(IntEnum):
    NEW = 0
    UPDATE = 1
    REPEAT = 2
    REMOVED = 3
    """It was once forgotten, or removed for its age."""


VERDICTS = pa.schema(
    [
        ("order", pa.int64()),
        ("position", pa.uint64()),
        ("outcome", pa.int8()),
        ("number", pa.int32()),
        *(STORED.field(f"stored_{name}") for name in INHERITED),
    ]
)
"""A post without a row here is new, and the first of its text and time in its source."""


@dataclass(frozen=True)
class MatchJob:
    posts: NewPosts
    stored: str
    files: tuple[tuple[int, Placement], ...]


@dataclass
class MatchResult:
    verdicts: str | None = None
    removals: str | None = None
    """A staged file of the stored rows that must go: `row`, and `key` unless a new row has it."""
    superseded: int = 0
    aliases: list[tuple[str, str]] = field(default_factory=list)
    """The source and the new name of forgotten people whom a chat now calls otherwise."""


def match(store: Store, folder: str, job: MatchJob) -> MatchResult:
    manifest, files = store.manifest(), dict(job.files)
    new, stored = job.posts.read(store), store.read_table(job.stored)
    prefixes = sorted({entry for file in files.values() for entry in file.prefixes})
    if prefixes:
        stored = pa.concat_tables([stored, _unmet_rows(store, manifest, job, new, prefixes)])
    old, fresh = sign.from_table(stored), sign.from_table(new)
    found = Matcher(manifest.files, files, old, fresh, job.posts.places(fresh))

    stands, twins = found.stands[found.is_new], found.twins[found.is_new]
    theirs = found.posts.take(twins)
    is_removed = (twins >= 0) & (theirs["row"] < 0)
    is_heir = stands & (twins >= 0) & (theirs["text"] == fresh["text"])
    outcomes = np.select(
        [stands & (twins < 0), stands, is_removed],
        [Outcome.NEW, Outcome.UPDATE, Outcome.REMOVED],
        Outcome.REPEAT,
    )
    numbers = _numbers(found, stored["stored_id"])
    result = MatchResult(superseded=int(found.is_misread.sum()))

    listed = ((outcomes != Outcome.NEW) | (numbers > 0)) & ~found.is_former[found.is_new]
    if listed.any():
        rows = new.select(["row", "position"]).filter(listed)
        inherited = stored.select(VERDICTS.names[4:]).take(
            pa.array(twins, mask=~is_heir).filter(listed)
        )
        columns = [*rows.columns, outcomes[listed], numbers[listed], *inherited.columns]
        result.verdicts = f"{folder}/verdicts.parquet"
        write_spill(store, result.verdicts, pa.table(columns, schema=VERDICTS), "position")
    if (goes := ~found.stands[: len(old)]).any():
        keys = pc.if_else(np.isin(np.arange(len(old)), twins[is_heir]), None, stored["stored_key"])
        result.removals = f"{folder}/removals.parquet"
        store.write_table(result.removals, pa.table({"row": old["row"], "key": keys}).filter(goes))
    renamed = is_removed & (theirs["row"] == sign.FORGOTTEN) & (fresh["author"] != theirs["author"])
    renamed &= (fresh["text"] != sign.NO_TEXT) & sign.is_placed(fresh)
    names = new.select(["file", "chat_author"]).filter(renamed).drop_null().to_pylist()
    result.aliases = sorted({(files[row["file"]].source, row["chat_author"]) for row in names})
    return result


def _numbers(found: Matcher, stored_ids: pa.ChunkedArray) -> NDArray[np.int32]:
    """For each new post without an id, the next free among those of its text and time."""
    is_added = found.stands & (found.twins < 0)
    rows = np.flatnonzero(found.shared & (found.posts["id"] == 0) & (is_added | ~found.is_new))
    keys = mixed(found.sources[rows], sign.fingerprints(found.posts.take(rows)))
    distinct, groups = np.unique(keys, return_inverse=True)
    is_new, highest = found.is_new[rows], np.full(len(distinct), -1, np.int32)
    np.maximum.at(highest, groups[~is_new], made_numbers(stored_ids.take(rows[~is_new])))
    numbers = np.zeros(len(found.posts), np.int32)
    numbers[rows[is_new]] = highest[groups[is_new]] + 1 + sign.ordinals(keys[is_new])
    return numbers[found.is_new]


def _unmet_rows(
    store: Store, manifest: Manifest, job: MatchJob, new: pa.Table, entries: list[int]
) -> pa.Table:
    """These files' rows in the job's range whose anchor no new post has."""
    (low, high), met = job.posts.anchors, new["anchor"].combine_chunks()

    def is_wanted(anchors: Hashes, files: Rows) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = (anchors >= low) & (anchors <= high) & np.isin(files, entries)
        found[found] = ~np.asarray(pc.is_in(anchors[found], met))
        return found

    return stored_rows(store, manifest, is_wanted)
