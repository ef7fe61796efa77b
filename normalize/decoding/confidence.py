"""How much of a converted post is expected to be right."""

import numpy as np

from deroman.models.arrays.jit import kernel
from deroman.models.arrays.ragged import Array
from deroman.normalize.decoding.lattice import Lattice

# The lower a word's best score, the likelier its right reading is not among the candidates at all.
_COMMON, _RARE_RANGE, _RARE_DOUBT = -10.0, 12.0, 0.4


def confidences(
    lattice: Lattice, first_token: Array, score: Array, posterior: Array, chosen: Array
) -> Array:
    """For each post. `score` is the candidates', and `chosen` the best path."""
    out = np.ones(len(first_token) - 1, np.float32)
    _average(first_token, lattice.candidate, lattice.end, score, posterior, chosen, out)
    return out


@kernel
def _average(
    first: Array,
    candidate: Array,
    end: Array,
    score: Array,
    posterior: Array,
    chosen: Array,
    out: Array,
) -> None:
    """Fill `out` with the mean, over each post's words, of the chosen node's chance to be right."""
    for post in range(len(out)):
        total = 0.0
        for token in range(first[post], first[post + 1]):
            node = chosen[token]
            if node >= 0:
                rarity = min(max((_COMMON - score[candidate[node]]) / _RARE_RANGE, 0.0), 1.0)
                total += posterior[node] * (end[node] - token) * (1 - _RARE_DOUBT * rarity)
        if first[post + 1] > first[post]:
            out[post] = min(total / (first[post + 1] - first[post]), 1.0)
