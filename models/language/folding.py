"""Folding: one key for the strings that count as the same word."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import index, kernel, subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged, copy_span

KNOWN_POINTS = 0x2100
"""Above this code point there are no Latin letters, capitals or apostrophes that matter here."""
PADDING = 0xFE
"""A byte that UTF-8 never holds. It fills the room that a composed accent leaves."""
PADDING_POINT = KNOWN_POINTS - 2


class Folding(NamedTuple):
    fold: Array  # each code point's replacement, never longer in UTF-8
    stretch: Array  # how many of three or more equal ASCII letters in a row stay; 0 for all

    @classmethod
    def of_letters(cls, variants: Mapping[str, str]) -> "Folding":
        fold = np.arange(KNOWN_POINTS, dtype=np.int32)
        fold[list(map(ord, variants))] = list(map(ord, variants.values()))
        return cls(fold, np.zeros(128, np.uint8))

    def keys(self, data: Array, start: Array, end: Array) -> Ragged:
        """The key of each span of UTF-8 bytes."""
        keys = np.empty(int((end - start).sum()), np.uint8)
        offsets = np.zeros(len(start) + 1, np.int64)
        _make_keys(data, start, end, self.fold, self.stretch, keys, offsets)
        return Ragged(keys[: offsets[-1]], offsets)

    def of(self, words: Ragged) -> Ragged:
        return self.keys(words.data, words.offsets[:-1], words.offsets[1:])


@subkernel
def read_character(data: Array, at: int) -> tuple[int, int]:
    """The code point at a byte, or `KNOWN_POINTS - 1` for any higher one, and its width."""
    lead = wide(data[index(at)])
    if lead < 0x80:
        return lead, 1
    if lead < 0xE0:
        return (lead & 31) << 6 | data[at + 1] & 63, 2
    if lead < 0xF0:
        point = (lead & 15) << 12 | wide(data[at + 1] & 63) << 6 | data[at + 2] & 63
        return point if point < PADDING_POINT else KNOWN_POINTS - 1, 3
    if lead == PADDING:
        return PADDING_POINT, 1
    return KNOWN_POINTS - 1, 4 if lead < 0xF8 else 1


@subkernel
def write_character(data: Array, at: int, point: int) -> int:
    """Write a code point below `KNOWN_POINTS`, and return where the next one goes."""
    if point < 0x80:
        data[index(at)] = point
        return at + 1
    if point < 0x800:
        data[at], data[at + 1] = 0xC0 | point >> 6, 0x80 | point & 63
        return at + 2
    data[at], data[at + 1] = 0xE0 | point >> 12, 0x80 | (point >> 6) & 63
    data[at + 2] = 0x80 | point & 63
    return at + 3


@subkernel
def measure_stretch(data: Array, at: int, end: int, fold: Array, stretch: Array) -> tuple[int, int]:
    """How many equal ASCII characters stand from `at` on, and how many of them a key keeps."""
    byte, stop = data[index(at)], at + 1
    if byte >= 128:
        return 1, 1
    while stop < end and data[index(stop)] < 128 and fold[data[index(stop)]] == fold[byte]:
        stop += 1
    run = stop - at
    if run == 1 or byte == ord(" "):
        return run, 1
    kept = wide(stretch[fold[byte]])
    return run, kept if run > 2 and kept else run


@kernel
def _make_keys(
    data: Array,
    starts: Array,
    ends: Array,
    fold: Array,
    stretch: Array,
    keys: Array,
    offsets: Array,
) -> None:
    """Fill `keys` and their `offsets` with the folded spans of `data`."""
    size = 0
    for row in range(len(starts)):
        at = starts[row]
        while at < ends[row]:
            point, width = read_character(data, at)
            run, kept = measure_stretch(data, at, ends[row], fold, stretch)
            if point < 0x80 and run == 1 and fold[index(point)] < 0x80:  # as nearly all are
                keys[index(size)] = fold[index(point)]
                size += 1
            elif point == KNOWN_POINTS - 1:
                size = copy_span(data, at, at + width, keys, size)
            elif point != PADDING_POINT:
                for _ in range(kept):
                    size = write_character(keys, size, wide(fold[point]))
            at += run * width
        offsets[row + 1] = size
