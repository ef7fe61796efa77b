"""A second opinion on a reading: a small network that guesses each typed character's letter.

The emission model sees one native letter at a time. This network sees the typed word around a
character, so it knows vowel patterns: the a of katab is short, and that of kateb long. It gives
each typed position two labels: the letter that starts there, and the untyped letter before it.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.files import load_arrays, save_arrays
from deroman.models.arrays.jit import subkernel
from deroman.models.arrays.ragged import Array, Ragged, offsets_of, row_sums

TAGGER_FILE = "tagger.arrow"
_REACH = 4
_SLOTS = 2 * _REACH + 6
_SYMBOLS = 128
FEATURES = _SLOTS * _SYMBOLS
_IS_VOWEL = np.isin(np.arange(256), list(b"aeiou\xc3"))


def features(keys: Ragged) -> Array:
    """Feature numbers for each byte of each key, and for its end."""
    lengths = keys.lengths
    word = np.arange(keys.size).repeat(lengths + 1)
    place = np.arange(len(word)) - offsets_of(lengths + 1)[word]
    padded = np.zeros(len(keys.data) + (_REACH + 1) * (keys.size + 1), np.int32)
    at = keys.offsets[word] + place + (_REACH + 1) * (word + 1)
    padded[at[place < lengths[word]]] = keys.data & (_SYMBOLS - 1)
    vowels = row_sums(_IS_VOWEL[keys.data], keys.offsets)
    found = np.empty((len(word), _SLOTS), np.int32)
    found[:, :-5] = padded[at[:, None] + np.arange(-_REACH, _REACH + 1)]
    found[:, -5] = np.minimum(place, 10) * 11 + np.minimum(lengths[word] - place, 10)
    found[:, -4] = (np.minimum(vowels, 7) * 16 + np.minimum(lengths - vowels, 15))[word]
    found[:, -3] = padded[at - place]
    found[:, -2] = padded[at - place + lengths[word] - 1]
    found[:, -1] = padded[at - place + lengths[word] - 2]
    found += np.arange(_SLOTS, dtype=np.int32) * _SYMBOLS
    return found


class Tagger(NamedTuple):
    embedding: Array  # [feature, hidden unit]
    bias: Array
    output: Array  # [label, hidden unit]: the first kind's labels, and then the second's
    output_bias: Array

    @classmethod
    def of(cls, embedding: Array, bias: Array, output: Array, output_bias: Array) -> "Tagger":
        """From layers of any shape, with `output` by hidden unit, as training and files have it."""
        layers = embedding.reshape(-1, len(bias)), bias, output.reshape(len(bias), -1).T
        return cls(*(np.ascontiguousarray(x, np.float32) for x in (*layers, output_bias)))

    @classmethod
    def load(cls, path: Path) -> "Tagger":
        return cls.of(*load_arrays(path, *cls._fields))

    def save(self, path: Path) -> None:
        layers = self._replace(output=self.output.T)._asdict()
        save_arrays(path, **{name: x.ravel().astype(np.float16) for name, x in layers.items()})


@subkernel
def activate(tagger: Tagger, inputs: Array, hidden: Array) -> None:
    """Fill `hidden` from one position's feature numbers, which are added two at a time."""
    for unit in range(len(hidden)):
        hidden[unit] = tagger.bias[unit]
    for slot in range(0, _SLOTS, 2):
        first, second = tagger.embedding[inputs[slot]], tagger.embedding[inputs[slot + 1]]
        for unit in range(len(hidden)):
            hidden[unit] += first[unit] + second[unit]
    for unit in range(len(hidden)):
        hidden[unit] = hidden[unit] if hidden[unit] > 0 else np.float32(0)


@subkernel
def logit(tagger: Tagger, hidden: Array, label: int) -> float:
    weights = tagger.output[label]
    total: float = tagger.output_bias[label]
    for unit in range(len(hidden)):
        total += hidden[unit] * weights[unit]
    return total
