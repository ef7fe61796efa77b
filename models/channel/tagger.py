"""A second opinion on a reading: a small network that guesses each typed character's letter.

The emission model sees one native letter at a time. This network sees the typed word around a
character, so it knows vowel patterns: the a of katab is short, and that of kateb long. It gives
each typed position two labels: the letter that starts there, and the untyped letter before it.
"""

from pathlib import Path

import numpy as np

from deroman.models.arrays.files import load_arrays, save_arrays
from deroman.models.arrays.jit import vector_kernel
from deroman.models.arrays.ragged import Array, Ragged, offsets_of, row_sums
from deroman.models.channel.emission import Emission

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


def labels(
    emission: Emission, widths: Array, paths: Ragged, skipped: Array
) -> tuple[Ragged, Array]:
    """The labels of each path's typed positions, two to a row, after `skipped` bytes of prefix."""
    letter, width = emission.letter[paths.data], widths[paths.data]
    before, row = offsets_of(width), paths.row_of_each()
    offsets = offsets_of(np.diff(before[paths.offsets]) + 1)
    at = before[:-1] + row
    size = emission.insertion.shape[1]
    found = np.zeros((offsets[-1], 2), np.int64)
    found[:, 0] = size  # inside a spelling
    found[at[width > 0], 0] = letter[width > 0]
    untyped = (width == 0) & (letter > 0)
    found[at[untyped], 1] = letter[untyped]
    place = np.arange(len(found)) - (offsets[:-1] - skipped).repeat(np.diff(offsets))
    return Ragged(found, offsets), place


class Tagger:
    def __init__(self, embedding: Array, bias: Array, output: Array, output_bias: Array) -> None:
        self._arrays = {
            "embedding": embedding,
            "bias": bias,
            "output": output,
            "output_bias": output_bias,
        }
        self._layers = [
            np.ascontiguousarray(layer, np.float32)
            for layer in (
                embedding.reshape(-1, len(bias)),
                bias,
                output.reshape(len(bias), -1).T,
                output_bias,
            )
        ]

    @classmethod
    def load(cls, path: Path) -> "Tagger":
        return cls(*load_arrays(path, "embedding", "bias", "output", "output_bias"))

    def save(self, path: Path) -> None:
        save_arrays(path, **{k: v.ravel().astype(np.float16) for k, v in self._arrays.items()})

    def log_probabilities(self, keys: Ragged) -> Array:
        """[position, which label, its value], with positions as in `features`."""
        inputs = features(keys)
        embedding, bias, output, output_bias = self._layers
        logits = np.empty((len(inputs), len(output)), np.float32)
        _forward(inputs, embedding, bias, output, output_bias, np.empty_like(bias), logits)
        heads = logits.reshape(len(inputs), 2, -1)
        heads -= np.log(np.exp(heads).sum(axis=2, keepdims=True))
        return heads


@vector_kernel
def _forward(
    inputs: Array,
    embedding: Array,
    bias: Array,
    output: Array,
    output_bias: Array,
    hidden: Array,
    logits: Array,
) -> None:
    """Fill a row of `logits` for each row of feature numbers. `hidden` is scratch space."""
    for row in range(len(inputs)):
        for unit in range(len(hidden)):
            hidden[unit] = bias[unit]
        for slot in range(inputs.shape[1]):
            weights = embedding[inputs[row, slot]]
            for unit in range(len(hidden)):
                hidden[unit] += weights[unit]
        for unit in range(len(hidden)):
            hidden[unit] = max(hidden[unit], np.float32(0))
        for label in range(0, len(output), 2):  # two at a time keeps the multipliers busy
            first, second = output_bias[label], output_bias[label + 1]
            for unit in range(len(hidden)):
                first += hidden[unit] * output[label, unit]
                second += hidden[unit] * output[label + 1, unit]
            logits[row, label], logits[row, label + 1] = first, second
