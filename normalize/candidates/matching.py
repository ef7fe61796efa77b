"""The search's first step: which spellings, insertions and prefixes stand where in a typed word."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged, row_length

LONGEST_KEY = 48
"""Bytes. A longer word stays as typed."""
INSERTIONS, PREFIXES = range(2)
_MAX_MATCHES = 63


class Channel(NamedTuple):
    """The emission model's spellings and insertions, then the prefixes, numbered through."""

    typed: Ragged
    written: Ragged
    by_first_byte: Ragged  # row 0 lists the insertion and the prefix that are empty
    untyped: Array  # each letter's empty spelling, or -1
    letter: Array
    spelling_scores: Array
    insertion_scores: Array
    prefix_scores: Array
    prefix_letters: Ragged


class Matches(NamedTuple):
    """What is typed at each position of one key."""

    counts: Array  # [position, INSERTIONS or PREFIXES]
    events: Array  # [position, INSERTIONS or PREFIXES, that many]
    letters: Array  # [position]: a bit for each letter that has a spelling typed there
    first_spelling: Array  # [position, letter]: of those, which `next_spelling` chains
    next_spelling: Array  # [position, spelling], or -1
    closing: Array  # [position]: the insertion with which a word can end there, or -1

    @classmethod
    def empty(cls, events: int) -> "Matches":
        positions = LONGEST_KEY + 1
        return cls(
            np.empty((positions, 2), np.int64),
            np.empty((positions, 2, _MAX_MATCHES), np.int16),
            np.empty(positions, np.int64),
            np.empty((positions, 64), np.int16),
            np.empty((positions, events), np.int16),
            np.empty(positions, np.int64),
        )


@subkernel
def empty_insertion(channel: Channel) -> int:
    """The event of inserting nothing, which comes right after the spellings."""
    return wide(channel.spelling_scores.shape[3])


@subkernel
def _is_mark(byte: int) -> bool:
    return not (byte >= 128 or ord("0") <= byte <= ord("9") or ord("a") <= byte | 32 <= ord("z"))


@subkernel
def match(keys: Ragged, word: int, channel: Channel, matches: Matches) -> None:
    """Fill `matches` for one key. It may end before punctuation that is no letter after all."""
    typed, listed = channel.typed, channel.by_first_byte
    start, size, key = keys.offsets[word], row_length(keys, word), keys.data
    nothing, only_marks = empty_insertion(channel), True
    for at in range(size, -1, -1):
        byte = wide(key[start + at]) if at < size else 0
        only_marks = only_marks and at > 0 and _is_mark(byte)
        matches.closing[at] = nothing if only_marks else -1
        matches.counts[at, INSERTIONS] = matches.counts[at, PREFIXES] = matches.letters[at] = 0
        first_byte = byte
        while True:  # first the events that begin with this byte, then the empty ones
            for row in range(listed.offsets[first_byte], listed.offsets[first_byte + 1]):
                event, same = listed.data[row], 0
                width = row_length(typed, event)
                while same < min(width, size - at) and (
                    key[start + at + same] == typed.data[typed.offsets[event] + same]
                ):
                    same += 1
                if same < width:
                    continue
                kind = PREFIXES if event >= len(channel.letter) else INSERTIONS
                if event < nothing:
                    letter = wide(channel.letter[event])
                    has_another = (matches.letters[at] >> letter) & 1
                    matches.next_spelling[at, event] = (
                        matches.first_spelling[at, letter] if has_another else -1
                    )
                    matches.first_spelling[at, letter] = event
                    matches.letters[at] |= 1 << letter
                elif matches.counts[at, kind] < _MAX_MATCHES:
                    matches.events[at, kind, matches.counts[at, kind]] = event
                    matches.counts[at, kind] += 1
                    if kind == INSERTIONS and at + width == size:
                        matches.closing[at] = event
            if first_byte == 0:
                break
            first_byte = 0
