"""Which word endings follow which: the grammar that a bigram model of words is too sparse for.

A word's class is the word itself if it is very frequent, else its last three or two letters.
"""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Index, Ragged, hash_spans

CLASS_BITS = 10
_TAIL_BYTES = np.array([[999], [6], [4]])
_CLASSES = (250, 350, 400)  # of each kind
_OTHER = 1  # as in the word model, where 0 is the boundary and 1 the unknown word
_SMOOTHING = 8.0
_STEP = 1 / 16


def _tail_hashes(words: Ragged) -> Array:
    """A row for each kind of class."""
    ends = words.offsets[1:]
    starts = np.maximum(words.offsets[:-1], ends - _TAIL_BYTES)
    hashes = hash_spans(words.data, starts.ravel(), np.concatenate([ends] * len(starts)))
    by_kind: Array = hashes.reshape(starts.shape) + _TAIL_BYTES
    return by_kind


class EndingArrays(NamedTuple):
    ending_hashes: Array
    ending_affinity: Array  # [previous, following], flat, in `_STEP`s


NO_ENDINGS = EndingArrays(np.arange(2), np.zeros(4, np.int8))


class Endings:
    def __init__(self, arrays: EndingArrays) -> None:
        self._index = Index(arrays.ending_hashes)
        self._affinity = arrays.ending_affinity

    @staticmethod
    def estimated(words: Ragged, tokens: Array, weights: Array) -> EndingArrays:
        """From a text's `tokens`, which number `words`. Pointwise mutual information, shrunk."""
        mass = np.bincount(tokens, weights, words.size)
        mass[:2] = np.inf
        chosen = []
        for hashes, count in zip(_tail_hashes(words), _CLASSES, strict=True):
            tail, firsts = Index().add(hashes)
            totals = np.bincount(tail, mass)
            best = np.argsort(-totals, kind="stable")[: min(count, np.count_nonzero(totals))]
            chosen.append(hashes[firsts[best]])
            mass[np.isin(tail, best)] = 0
        arrays = EndingArrays(np.concatenate(chosen), np.zeros(0))
        classes, size = Endings(arrays).classes(words)[tokens], len(arrays.ending_hashes)
        seen = np.bincount(classes[:-1] * size + classes[1:], weights[1:], size * size).reshape(
            size, -1
        )
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
        affinity = np.log((seen + _SMOOTHING) / (expected + _SMOOTHING))
        affinity[_OTHER] = affinity[:, _OTHER] = 0
        return arrays._replace(
            ending_affinity=np.rint(affinity / _STEP).clip(-127, 127).astype(np.int8).ravel()
        )

    def classes(self, words: Ragged) -> Array:
        classes = np.full(words.size, _OTHER, np.int32)
        if self._index.size > _OTHER + 1:
            hashes = _tail_hashes(words)
            for found in self._index.find(hashes.ravel()).reshape(hashes.shape)[::-1]:
                np.copyto(classes, found, where=found >= 0)
        return classes

    def affinities(self, previous: Array, following: Array) -> Array:
        scores: Array = self._affinity[previous * self._index.size + following] * np.float32(_STEP)
        return scores
