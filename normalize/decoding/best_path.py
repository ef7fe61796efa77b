"""Picks each word's likeliest node from the posteriors."""

import numpy as np

from deroman.models.arrays.jit import kernel
from deroman.models.arrays.ragged import Array
from deroman.normalize.decoding.lattice import Lattice


def best_path(lattice: Lattice, posterior: Array) -> Array:
    """Each token's node, or -1 inside a phrase that began earlier."""
    chosen = np.full(len(lattice.is_open), -1, np.int32)
    _choose(lattice.first_node, lattice.end, posterior, chosen)
    return chosen


@kernel
def _choose(first_node: Array, end: Array, posterior: Array, chosen: Array) -> None:
    """Fill `chosen` from left to right. A phrase wins if its readings together are the likelier."""
    token = 0
    while token < len(chosen):
        best = best_phrase = first_node[token]
        phrase_lead = 0.0
        for node in range(first_node[token], first_node[token + 1]):
            if end[node] > token + 1:
                phrase_lead += posterior[node]
                if end[best_phrase] == token + 1 or posterior[node] > posterior[best_phrase]:
                    best_phrase = node
            else:
                phrase_lead -= posterior[node]
                if posterior[node] > posterior[best]:
                    best = node
        chosen[token] = best_phrase if phrase_lead > 0 else best
        token = end[chosen[token]]
