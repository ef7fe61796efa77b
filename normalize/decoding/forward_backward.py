"""Forward-backward over one post of a lattice."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import subkernel
from deroman.models.arrays.ragged import Array
from deroman.models.language.word_table import LONGEST_PHRASE
from deroman.normalize.decoding.lattice import Lattice


class Trellis(NamedTuple):
    """Scratch space, with a cell for each node of a post, counted from its first."""

    weight: Array
    forward: Array
    backward: Array

    @classmethod
    def for_posts(cls, lattice: Lattice, first_token: Array) -> "Trellis":
        first_node = lattice.first_node[first_token]
        return cls(*np.empty((3, (first_node[1:] - first_node[:-1]).max(initial=0))))


@subkernel
def forward_backward(
    lattice: Lattice, start: int, stop: int, trellis: Trellis, posterior: Array
) -> float:
    """Fill in the `posterior` of tokens `start` to `stop`, and return their log-likelihood.

    The nodes' weights are those in `trellis`, and the edges' those in `lattice`.
    """
    first_node, end, arriving = lattice.first_node, lattice.end, lattice.arriving
    weight, forward, backward = trellis
    base, log_likelihood, product = first_node[start], 0.0, 1.0
    for token in range(start, stop):
        edge = lattice.first_edge[token]
        for node in range(first_node[token], first_node[token + 1]):
            reach = 1.0 if token == start else 0.0
            for row in range(arriving.offsets[token], arriving.offsets[token + 1]):
                reach += forward[arriving.data[row] - base] * lattice.edge_weight[edge]
                edge += 1
            forward[node - base] = reach * weight[node - base]
            backward[node - base] = 1.0 if end[node] == stop else 0.0
        # Every path has one node over this token, so all of those can be scaled alike.
        earliest = max(start, token - LONGEST_PHRASE + 1) if lattice.is_open[token] else token
        total = 0.0
        for node in range(first_node[earliest], first_node[token + 1]):
            if end[node] > token:
                total += forward[node - base]
        for node in range(first_node[earliest], first_node[token + 1]):
            if end[node] > token:
                weight[node - base] /= total
                forward[node - base] /= total
        product *= total
        if token == stop - 1 or not 1e-100 < product < 1e100:
            log_likelihood, product = log_likelihood + np.log(product), 1.0
    for token in range(stop - 1, start - 1, -1):
        edge = lattice.first_edge[token]
        for node in range(first_node[token], first_node[token + 1]):
            posterior[node] = forward[node - base] * backward[node - base]
            onward = backward[node - base] * weight[node - base]
            for row in range(arriving.offsets[token], arriving.offsets[token + 1]):
                backward[arriving.data[row] - base] += onward * lattice.edge_weight[edge]
                edge += 1
    return log_likelihood
