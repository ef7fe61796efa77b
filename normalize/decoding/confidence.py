"""The share of a converted post's words that is expected to be right.

The decoder's posteriors are too sure: they share everything out among the candidates, and the right
reading may not be one. A logistic model corrects them. benchmarks/calibration.py fits its weights.
"""

import json
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import kernel
from deroman.models.arrays.ragged import Array
from deroman.models.registry import PACKS
from deroman.normalize.candidates.records import STAYS, Candidates
from deroman.normalize.decoding.lattice import Lattice

CALIBRATION_FILE = PACKS / "calibration.json"
FEATURES = ("constant", "log odds", "rarity", "latin", "shortness")

# The lower a word's best score, the likelier its right reading is not among the candidates at all.
_COMMON, _RARE_RANGE = -8.0, 14.0
_MIN_DOUBT = 0.02


class Calibration(NamedTuple):
    weights: Array

    @classmethod
    def of(cls, has_gaps: bool, detected_as: str) -> "Calibration":
        """A style that was never measured gets the weights of its kind of script."""
        fitted = json.loads(CALIBRATION_FILE.read_bytes())[script_kind(has_gaps)]
        weights = np.array([fitted["weights"][name] for name in FEATURES])
        weights[0] += fitted["offsets"].get(detected_as, 0)
        return cls(weights)

    def confidences(self, features: Array) -> Array:
        """A post without words has nothing wrong."""
        return np.where(features[:, 0], 1 / (1 + np.exp(-(features @ self.weights))), 1.0)


def script_kind(has_gaps: bool) -> str:
    return "abjad" if has_gaps else "alphabet"


def post_features(
    lattice: Lattice, first_token: Array, candidates: Candidates, posterior: Array, chosen: Array
) -> Array:
    """A row of `FEATURES` for each post, of zeros if it has no words. `chosen` is the best path."""
    out = np.zeros((len(first_token) - 1, len(FEATURES)))
    _describe(first_token, lattice, candidates.score, candidates.kind, posterior, chosen, out)
    return out


@kernel
def _describe(
    first: Array,
    lattice: Lattice,
    score: Array,
    kind: Array,
    posterior: Array,
    chosen: Array,
    out: Array,
) -> None:
    for post in range(len(out)):
        words = first[post + 1] - first[post]
        sure = rare = latin = 0.0
        for token in range(first[post], first[post + 1]):
            node = chosen[token]
            if node >= 0:
                own, share = lattice.candidate[node], (lattice.end[node] - token) / words
                sure += share * min(posterior[node], 1.0)
                if kind[own] >= STAYS:
                    latin += share
                else:
                    rare += share * min(max((_COMMON - score[own]) / _RARE_RANGE, 0.0), 1.0)
        if words:
            out[post, 0], out[post, 1] = 1.0, np.log((sure + _MIN_DOUBT) / (1 - sure + _MIN_DOUBT))
            out[post, 2], out[post, 3], out[post, 4] = rare, latin, 1 / words
