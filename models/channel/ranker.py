"""A log-linear model that reorders the readings of a word which no table has.

It weighs what the other models say of a reading, and pairs of traits of the typed and the native
word: their beginnings, their endings and their patterns of vowels. The pairs are hashed to slots.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.files import load_arrays, save_arrays
from deroman.models.arrays.jit import kernel, wide
from deroman.models.arrays.ragged import MIXER, Array, Ragged

RANKER_FILE = "ranker.arrow"
_BITS = 18
SLOTS = 1 << _BITS
# A word's traits: none, its first and its last one to three letters, and its pattern.
_NONE, _HEAD1, _HEAD2, _HEAD3, _TAIL1, _TAIL2, _TAIL3, _PATTERN = range(8)
_PAIRS = np.array(
    [
        (_NONE, _HEAD2),
        (_NONE, _TAIL2),
        (_NONE, _TAIL3),
        (_NONE, _PATTERN),
        (_HEAD1, _HEAD1),
        (_HEAD1, _HEAD2),
        (_HEAD2, _HEAD2),
        (_HEAD3, _HEAD3),
        (_TAIL1, _TAIL1),
        (_TAIL1, _TAIL2),
        (_TAIL2, _TAIL2),
        (_TAIL3, _TAIL3),
        (_PATTERN, _PATTERN),
    ]
)
_IS_VOWEL = np.isin(np.arange(256), list(b"aeiouyw"))


class Features(NamedTuple):
    """A row for each reading."""

    values: Array
    slots: Array


class Ranker(NamedTuple):
    weights: Array  # for `values`
    slot_weights: Array
    is_vowel: Array  # by letter number

    @classmethod
    def load(cls, path: Path) -> "Ranker":
        weights, slot_weights, is_vowel = load_arrays(path, *cls._fields)
        return cls(weights, slot_weights.astype(np.float32), is_vowel.view(bool))

    def save(self, path: Path) -> None:
        save_arrays(
            path,
            weights=self.weights.astype(np.float32),
            slot_weights=(np.rint(self.slot_weights * 128) / 128).astype(np.float16),
            is_vowel=self.is_vowel.view(np.uint8),
        )

    def scores(self, features: Features) -> Array:
        weighed = (features.values * self.weights).sum(axis=1)
        scores: Array = weighed + self.slot_weights[features.slots].sum(axis=1)
        return scores


def slots_of(typed: Ragged, word: Array, letters: Ragged, is_vowel: Array) -> Array:
    """For each reading, given as `letters`, of row `word` of `typed`."""
    left, right = _traits(typed, _IS_VOWEL), _traits(letters, is_vowel)
    pairs = left[:, _PAIRS[:, 0]][word] * 1_000_003 + right[:, _PAIRS[:, 1]]
    slots: Array = ((pairs * 16 + np.arange(len(_PAIRS))) * MIXER >> 40) & (SLOTS - 1)
    return slots


def _traits(words: Ragged, is_vowel: Array) -> Array:
    traits = np.zeros((words.size, _PATTERN + 1), np.int64)
    _describe(words, is_vowel, traits)
    return traits


@kernel
def _describe(words: Ragged, is_vowel: Array, traits: Array) -> None:
    """In the pattern, all consonants are alike, except that a doubled one differs."""
    data = words.data
    for row in range(len(traits)):
        start, stop = words.offsets[row], words.offsets[row + 1]
        head = tail = pattern = before = 0
        for size in range(3):
            if start + size < stop:
                head = head * 256 + wide(data[start + size])
                tail = tail * 256 + wide(data[stop - 1 - size])
            traits[row, _HEAD1 + size], traits[row, _TAIL1 + size] = head, tail
        for at in range(start, stop):
            letter = wide(data[at])
            pattern = pattern * 259 + (letter if is_vowel[letter] else 256 + (letter == before))
            before = letter
        traits[row, _PATTERN] = pattern
