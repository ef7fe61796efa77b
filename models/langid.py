"""Which language a typed word looks like: a linear model over its hashed letter n-grams."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from deroman.models.arrays.files import load_arrays, save_arrays
from deroman.models.arrays.jit import index, kernel, subkernel, vector_kernel, wide
from deroman.models.arrays.ragged import MIXER, Array, Ragged
from deroman.models.registry import SHARED

DETECTOR_FILE = "detector.arrow"
LANES = 64
"""Rows are added in blocks of so many: only a loop of fixed length compiles to vector code."""
_ROWS = 1 << 18
_STEP = 0.125  # weights are stored as multiples of this, in a byte
_ODDS = np.exp(-_STEP * np.arange(256), dtype=np.float32)
_LONGEST = 24
_MAX_FEATURES = 5 * (_LONGEST + 2)


class Detector:
    """Classes are named `lang/style` for the packs' languages, and `lang` for the others."""

    def __init__(self, classes: list[str], weights: Array) -> None:
        self.classes = classes
        self._weights = np.pad(weights.ravel(), (0, LANES))

    @classmethod
    def trained(cls, classes: list[str], words: Ragged, labels: Array, order: Array) -> "Detector":
        """One pass of AdaGrad over `order`, which should hold each class equally often."""
        weights = np.zeros((_ROWS, len(classes)), np.float32)
        scratch = np.empty(_MAX_FEATURES, np.int64), np.empty(len(classes), np.float32)
        _learn(words.data, words.offsets, labels, order, weights, weights + 1, *scratch)
        return cls(classes, np.clip(np.rint(weights / _STEP), -127, 127).astype(np.int8))

    @classmethod
    def load(cls, path: Path) -> "Detector":
        classes, weights = load_arrays(path, "classes", "weights")
        return cls(classes.to_list(), weights)

    def save(self, path: Path) -> None:
        save_arrays(path, classes=Ragged.of(self.classes), weights=self._weights[:-LANES])

    def probabilities(self, words: Ragged) -> Array:
        """P(class | word) with all classes equally likely: in proportion to P(word | class)."""
        odds = np.empty((words.size, len(self.classes)), np.float32)
        scratch = np.empty(_MAX_FEATURES, np.int64), np.empty(len(self.classes) + LANES, np.int16)
        _classify(words, self._weights, _ODDS, *scratch, odds)
        return odds


@cache
def bundled_detector() -> Detector:
    return Detector.load(SHARED / DETECTOR_FILE)


class Detectors:
    """The bundled detector, with a class for each of the users' packs that has its own.

    A pack's detector tells its first class from rivals, each of which is named after the bundled
    classes that it pools. Only those odds are used, so it outlives any one bundled detector.
    """

    def __init__(self, own: Mapping[str, Detector]) -> None:
        self._bundled, self._own = bundled_detector(), list(own.values())
        known = self._bundled.classes
        self.classes = [*known, *own]
        self._rivals = [
            sum(np.isin(known, pool.split()) / len(pool.split()) for pool in detector.classes[1:])
            for detector in self._own
        ]

    def probabilities(self, words: Ragged) -> Array:
        known = self._bundled.probabilities(words)
        if not self._own:
            return known
        columns = [known]
        for detector, rivals in zip(self._own, self._rivals, strict=True):
            own = detector.probabilities(words)
            columns.append(own[:, 0] / (own[:, 1:].sum(axis=1) + 1e-9) * (known @ rivals))
        odds: Array = np.column_stack(columns).astype(np.float32)
        return odds / odds.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


@subkernel
def _features(data: Array, start: int, end: int, features: Array) -> int:
    """Caseless n-grams of 2 to 4 bytes, the whole word, and each capital with its place."""
    count, recent, whole = 0, 32, wide(1)
    for at in range(start, end + 1):
        byte = wide(data[at]) if at < end else 32
        if at - start > _LONGEST:
            break
        if ord("A") <= byte <= ord("Z"):
            after_capital = at > start and ord("A") <= data[at - 1] <= ord("Z")
            features[count] = (byte << 40) + (1 if at == start else 2 if after_capital else 3)
            count += 1
            byte += 32
        recent = ((recent << 8) | byte) & 0xFFFFFFFF
        whole = whole * 1000003 + byte
        features[count] = recent & 0xFFFF
        features[count + 1] = (recent & 0xFFFFFF) + (1 << 33)
        features[count + 2] = recent + (1 << 34)
        count += 3
    features[count] = whole
    features[count + 1] = ~whole
    for at in range(count + 2):
        features[at] = ((features[at] * MIXER) >> 40) & (_ROWS - 1)
    return count + 2


@kernel
def _classify(
    words: Ragged, weights: Array, odds: Array, features: Array, sums: Array, out: Array
) -> None:
    """Fill each word's row of `out` with the softmax of its features' weights."""
    classes = out.shape[1]
    for word in range(len(out)):
        for label in range(len(sums)):
            sums[label] = 0
        for at in range(
            _features(words.data, words.offsets[word], words.offsets[word + 1], features)
        ):
            for block in range(0, classes, LANES):  # what it reads past the row is not used
                start = features[at] * classes + block
                for lane in range(LANES):
                    sums[index(block + lane)] += weights[index(start + lane)]
        best, total = sums[0], 0.0
        for label in range(classes):
            best = max(best, sums[label])
        for label in range(classes):
            out[word, label] = odds[index(min(best - sums[label], len(odds) - 1))]
            total += out[word, label]
        for label in range(classes):
            out[word, label] *= np.float32(1 / total)


@vector_kernel
def _learn(
    data: Array,
    offsets: Array,
    labels: Array,
    order: Array,
    weights: Array,
    squares: Array,
    features: Array,
    error: Array,
) -> None:
    """Move `weights` toward each word's label. `squares` sums their squared gradients."""
    for word in order:
        count = _features(data, offsets[word], offsets[word + 1], features)
        total = 0.0
        for label in range(len(error)):
            error[label] = 0
        for at in range(count):
            own = weights[features[at]]
            for label in range(len(error)):
                error[label] += own[label]
        for label in range(len(error)):
            error[label] = np.exp(min(max(error[label], np.float32(-30)), np.float32(60)))
            total += error[label]
        for label in range(len(error)):
            # Tiny errors teach nothing, and their squares would be slow subnormal numbers.
            share = error[label] / total
            error[label] = (share if share > 1e-6 else 0) - (label == labels[word])
        for at in range(count):
            own, square = weights[features[at]], squares[features[at]]
            for label in range(len(error)):
                square[label] += error[label] * error[label]
            for label in range(len(error)):
                own[label] -= np.float32(0.2) * error[label] / np.sqrt(square[label])
