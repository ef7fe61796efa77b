"""Which posts of a new reading are which posts of the same log."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from deroman.flows.ingest import signatures as sign
from deroman.flows.ingest.signatures import Rows, Signatures
from deroman.flows.ingest.sources import Placement
from deroman.flows.store.identity import Hashes, mixed

Mask = NDArray[np.bool_]
Rule = tuple[Hashes, Hashes, Mask | bool, Mask | bool]
"""Keys of the new and of the old posts, and which of each the rule is for."""

_HALF_DAY = 12 * 3600 * 10**6


def pair(new: Signatures, old: Signatures, file: Placement) -> Rows:
    """For each new post its place among the old, or -1. Equal posts pair off in their order."""
    found, is_free = np.full(len(new), -1), np.ones(len(old), bool)
    for new_keys, old_keys, new_mask, old_mask in _rules(new, old, file):
        ours, theirs = np.flatnonzero((found < 0) & new_mask), np.flatnonzero(is_free & old_mask)
        places = sign.paired(new_keys[ours], old_keys[theirs])
        found[ours[places >= 0]] = taken = theirs[places[places >= 0]]
        is_free[taken] = False
        if not is_free.any() or (found >= 0).all():
            break
    return found


def _rules(new: Signatures, old: Signatures, file: Placement) -> Iterator[Rule]:
    """From the most exact to the least."""
    words = [mixed(posts["id"], posts["text"]) for posts in (new, old)]
    # Other people may say the same on the same day, but hardly in the same minute or bytes.
    may_rename = file.is_chat or file.is_reinterpreted or bool(file.prefixes)
    new_unnamed, old_unnamed = (
        (p["author"] == 0) | (p["id"] != 0) | may_rename for p in (new, old)
    )

    def by_time(ours: Hashes, theirs: Hashes, among: Mask | bool = True) -> Rule:
        return mixed(words[0], ours), mixed(words[1], theirs), True, among

    def by_author(rule: Rule) -> Rule:
        return mixed(rule[0], new["author"]), mixed(rule[1], old["author"]), *rule[2:]

    def by_anyone(rule: Rule) -> Iterator[Rule]:
        yield *rule[:2], True, rule[3] & old_unnamed
        yield *rule[:2], new_unnamed, rule[3]

    yield by_author(written := by_time(sign.as_written(new), sign.as_written(old)))
    yield by_author(read := by_time(sign.as_read(new), sign.as_read(old)))
    yield from by_anyone(written)
    yield from by_anyone(read)
    # Store format 1 kept no time that it could not read, and overlooked some words for p.m.
    ours, theirs = (p["time"] - p["time"] // _HALF_DAY % 2 * _HALF_DAY for p in (new, old))
    yield by_author(by_time(ours, theirs, (old["written"] == 0) & (old["time"] != 0)))
    yield by_author(undated := (words[0], words[1], True, sign.as_read(old) == 0))
    yield from by_anyone(undated)
    # An edited post.
    ours, theirs = (mixed(p["id"], sign.as_read(p), p["author"]) for p in (new, old))
    yield ours, theirs, (new["id"] != 0) & (sign.as_read(new) != 0), True


def is_correction(new: Signatures, old: Signatures, file: Placement) -> Mask:
    """Whether each new post should replace its pair: it differs, and loses nothing unasked."""
    differs = np.zeros(len(new), bool)
    loses: Mask = (new["text"] == sign.NO_TEXT) & (old["text"] != sign.NO_TEXT)
    for field in ("author", "time", "text"):
        differs |= new[field] != old[field]
        loses |= (new[field] == 0) & (old[field] != 0)
    return differs & (~loses | file.is_reinterpreted)
