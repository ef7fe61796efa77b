"""What each distinct word says against each kind of post. It is worked out only once."""

import threading

import numpy as np

from deroman.models.arrays.growing import GrowingArray
from deroman.models.arrays.index import Index
from deroman.models.arrays.jit import index, kernel
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.langid import LANES, Detectors

NATS = 1 / 32
"""Costs are negative log probabilities in bytes; this is their unit."""
_NOISE = 0.1  # any word may be a name or a slip
_MAX_WORDS = 250_000  # kept between batches, at about 100 bytes each
_AT_ONCE = 2048
_MAX_CLASSES = 3  # in one kind of post: its own, English and French


class WordCosts:
    """`shares[class, kind]` says how many of a kind of post's words are of a detector's class."""

    def __init__(self, detector: Detectors, shares: Array) -> None:
        self._detector, self._kinds = detector, shares.shape[1]
        self._width = -(-self._kinds // LANES) * LANES
        self._classes = np.argsort(-shares, axis=0)[:_MAX_CLASSES].T.copy()
        self._shares = np.take_along_axis(shares.T, self._classes, 1).astype(np.float32)
        self._index, self._costs = Index(), GrowingArray(np.uint8)
        self._lock = threading.Lock()

    def by_post(self, keys: Ragged, hashes: Array, first: Array) -> Array:
        """[post, kind]. The words of post `i` are rows `first[i]` to `first[i + 1]` of `keys`."""
        with self._lock:
            is_whole = self._index.size * self._width == len(self._costs.values)  # or interrupted
            if self._index.size > _MAX_WORDS or not is_whole:
                self._index, self._costs = Index(), GrowingArray(np.uint8)
            words, new = self._index.add(hashes)
            for start in range(0, len(new), _AT_ONCE):
                self._costs.extend(self._of(keys.take(new[start : start + _AT_ONCE])).ravel())
            costs = self._costs.values
        sums = np.zeros((len(first) - 1, self._width), np.int32)
        _sum_by_post(first, words, costs, sums)
        return sums[:, : self._kinds]

    def _of(self, words: Ragged) -> Array:
        costs = np.zeros((words.size, self._width), np.uint8)
        likelihood = np.empty((words.size, self._kinds), np.float32)
        _mix(self._detector.probabilities(words), self._classes, self._shares, likelihood)
        costs[:, : self._kinds] = np.log(likelihood) * np.float32(-1 / NATS) + np.float32(0.5)
        return costs


@kernel
def _mix(probabilities: Array, classes: Array, shares: Array, out: Array) -> None:
    """Fill `out[word, kind]` with the word's likelihood in a post of that kind."""
    for word in range(len(out)):
        for kind in range(len(classes)):
            total = np.float32(_NOISE / probabilities.shape[1])
            for at in range(_MAX_CLASSES):
                total += shares[kind, at] * probabilities[word, index(classes[kind, at])]
            out[word, kind] = total


@kernel
def _sum_by_post(first: Array, words: Array, costs: Array, sums: Array) -> None:
    """Add up each post's rows of `costs`. A word said again at once is no second witness."""
    width = sums.shape[1]
    for post in range(len(sums)):
        for token in range(first[post], first[post + 1]):
            if token == first[post] or words[token] != words[token - 1]:
                for block in range(0, width, LANES):
                    start = words[token] * width + block
                    for lane in range(LANES):
                        sums[post, index(block + lane)] += costs[index(start + lane)]
