"""Chooses the classes of a language's words, and counts which follow which."""

from collections.abc import Sequence

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.estimation.corpus import Vocabulary
from deroman.models.estimation.lexicons import Text
from deroman.models.language.word_classes import (
    CLAUSE_EDGE,
    NATS,
    OTHER,
    SPECIAL_CLASSES,
    WordClasses,
    class_keys,
)
from deroman.models.language.word_model import BOUNDARY, UNKNOWN

_MIN_WORD_SHARE, _MIN_ENDING_SHARE = 2e-4, 4e-4  # of the text, to be a class
_MIN_COUNT = 30
_SMOOTHING = 4.0  # pairs that are added both to those seen and to those expected


def estimate_classes(
    texts: Sequence[Text], vocabulary: Vocabulary, endings: Sequence[int]
) -> WordClasses:
    """`endings` are numbers of letters, the largest first."""
    alphabet = vocabulary.alphabet
    words = alphabet.fold(Ragged.of(vocabulary.words()))
    sizes = np.array(endings, np.int64) * len(alphabet.letters[-1].encode())
    tokens = np.concatenate([[BOUNDARY], *(text.tokens for text in texts)])
    weights = np.concatenate([np.full(len(text.tokens), text.weight) for text in texts])
    mass = np.bincount(tokens[1:], weights, words.size)
    mass[[BOUNDARY, UNKNOWN]] = 0
    keys = _frequent_keys(class_keys(words, sizes), mass)
    size = len(keys) + SPECIAL_CLASSES
    of_word = WordClasses(sizes, keys, np.zeros(size**2, np.int8)).of(words)
    of_word[BOUNDARY], of_word[UNKNOWN] = CLAUSE_EDGE, OTHER
    pairs = of_word[tokens[:-1]] * size + of_word[tokens[1:]]
    seen = np.bincount(pairs, weights, size**2) * (np.bincount(pairs, minlength=size**2) > 1)
    seen = seen.reshape(size, size)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
    pmi = np.log((seen + _SMOOTHING) / (expected + _SMOOTHING))
    pmi[OTHER] = pmi[:, OTHER] = 0  # native text says little about where Latin words stand
    return WordClasses(sizes, keys, np.rint(pmi / NATS).astype(np.int8))


def _frequent_keys(levels: list[Array], mass: Array) -> Array:
    """At each level, the keys that are frequent among the words that have no class yet."""
    chosen, total = [], mass.sum()
    for level, keys in enumerate(levels):
        distinct, number = np.unique(keys, return_inverse=True)
        share = _MIN_ENDING_SHARE if level else _MIN_WORD_SHARE
        is_frequent = np.bincount(number, mass) > max(share * total, _MIN_COUNT)
        chosen.append(distinct[is_frequent])
        mass = mass * ~is_frequent[number]
    return np.unique(np.concatenate(chosen))
