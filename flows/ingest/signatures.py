"""Posts as a few numbers each, in which new ones are compared with the store's.

Two readings of a post may differ in author and time, but never in their anchor: the hash of the
id if there is one, or else of the text. So the comparing is divided by anchor.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from deroman.flows.store import identity
from deroman.flows.store.identity import Hashes, mixed

Signatures = NDArray[Any]
"""A structured array of `SIGNATURE`. Zero stands for what a post lacks."""
Rows = NDArray[np.intp]

SIGNATURE = np.dtype(
    [
        ("file", np.int32),  # a new post's file in this run, or a stored one's in the manifest
        ("row", np.int64),
        ("id", np.uint64),
        ("text", np.uint64),
        ("time", np.uint64),  # as it was read
        ("written", np.uint64),  # the time as it is written
        ("author", np.uint64),
        ("name", np.uint64),  # what the author was stored as before their id was known
    ],
    align=True,
)
EXPIRED, FORGOTTEN = -1, -2
"""The `row` of a removed post. A stored one's is its part's place and its place in the part."""
ROW_BITS = 32
NO_TEXT = xxh3_64_intdigest(b"")


def signatures_of(posts: pa.Table, rows: NDArray[np.int64]) -> Signatures:
    """From raw posts, or from the tombstones of removed ones."""
    found = np.zeros(len(posts), SIGNATURE)
    found["row"], found["time"] = rows, identity.microseconds(posts["created_at"])
    columns = {"file": "file", "id": "id_hash", "text": "text_hash", "written": "time_hash"}
    for field, column in columns.items():
        found[field] = posts[column].to_numpy()
    if "author_hash" in posts.column_names:
        found["author"] = found["name"] = posts["author_hash"].to_numpy()
    else:
        found["author"] = identity.hashes(posts["author"])
        names = identity.hashes(pc.coalesce(posts["handle"], posts["author_name"]))
        found["name"] = np.where(names, names, found["author"])
    return found


def as_table(signatures: Signatures) -> pa.Table:
    return pa.table({name: signatures[name] for name in SIGNATURE.names or ()})


def from_table(rows: pa.Table) -> Signatures:
    found = np.zeros(len(rows), SIGNATURE)
    for name in SIGNATURE.names or ():
        found[name] = rows[name].to_numpy()
    return found


def anchors(ids: Hashes, texts: Hashes) -> Hashes:
    return np.where(ids, ids, texts)


def as_read(posts: Signatures) -> Hashes:
    """The time, equal in exports of different locales."""
    return np.where(posts["time"], posts["time"], posts["written"])


def as_written(posts: Signatures) -> Hashes:
    """The time, equal whatever the order of day and month, or the zone, was taken to be."""
    return np.where(posts["written"], posts["written"], posts["time"])


def is_placed(posts: Signatures) -> NDArray[np.bool_]:
    """Whether an id or a time tells the post from another of the same words."""
    placed: NDArray[np.bool_] = (posts["id"] != 0) | (as_read(posts) != 0)
    return placed


def fingerprints(posts: Signatures) -> Hashes:
    return mixed(posts["id"], posts["text"], as_written(posts))


def concatenated(first: Signatures, second: Signatures) -> Signatures:
    """Whole records are copied several times faster as bytes than field by field."""
    return np.concatenate([first.view(np.uint8), second.view(np.uint8)]).view(SIGNATURE)


def have_company(keys: Hashes) -> NDArray[np.bool_]:
    """Which keys occur more than once."""
    order = np.argsort(keys)
    repeats = np.diff(keys[order]) == 0
    found = np.zeros(len(keys), bool)
    found[order[1:][repeats]] = found[order[:-1][repeats]] = True
    return found


def ordinals(keys: Hashes) -> NDArray[np.int64]:
    """For each key, how many equal ones come before it."""
    rows = np.flatnonzero(have_company(keys))  # mostly few, and a stable sort is slow
    rows = rows[np.argsort(keys[rows], kind="stable")]
    ranks, starts = np.arange(len(rows)), np.append(True, np.diff(keys[rows]) != 0)[: len(rows)]
    found = np.zeros(len(keys), np.int64)
    found[rows] = ranks - np.maximum.accumulate(ranks * starts)
    return found


def paired(ours: Hashes, theirs: Hashes, numbers: NDArray[np.int64] | None = None) -> Rows:
    """For the nth of our equal keys, the place of their nth; -1 if they have fewer."""
    wanted = mixed(ours, ordinals(ours) if numbers is None else numbers)
    places = pc.index_in(wanted, pa.array(mixed(theirs, ordinals(theirs))))
    return np.asarray(places.fill_null(-1), np.intp)
