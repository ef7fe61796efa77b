"""Forward-backward over a lattice, while learning each author's habits from their other posts.

A candidate's score holds the pack's emission probabilities. Here each of its events is reweighted
by P(event | author) / P(event | pack), where the author's distribution is the posterior mean of
their expected counts with the corpus's distribution as the Dirichlet prior.
"""

from typing import NamedTuple

import numpy as np

from deroman.models.compiling import kernel, subkernel
from deroman.models.emission import Emission
from deroman.models.ragged import Array, Ragged
from deroman.models.word_table import LONGEST_PHRASE
from deroman.normalize.batch import NO_AUTHOR
from deroman.normalize.lattice import Lattice

_SWEEPS = 3
_NEGLIGIBLE = 0.01


class EventCounts(NamedTuple):
    """Sparse counts, sorted by author."""

    author: Array
    event: Array
    amount: Array


NO_COUNTS = EventCounts(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))


def posteriors(
    lattice: Lattice,
    first_token: Array,
    author: Array,
    events: Ragged,
    emission: Emission,
    corpus: Array,
    strength: float,
    known: EventCounts = NO_COUNTS,
) -> tuple[Array, float]:
    """Each node's probability, and the log-likelihood of the posts, which are sorted by author."""
    posterior = np.ones(len(lattice.candidate), np.float32)
    longest = int(np.diff(lattice.first_node[first_token]).max(initial=0))
    likelihood = _sweep(
        first_token,
        author,
        *lattice[:4],
        *lattice.arriving,
        *lattice[5:8],
        *events,
        emission.letter,
        1 / emission.usual,
        corpus * strength,
        float(strength),
        *known,
        np.empty(len(corpus)),
        np.empty(64),
        np.empty((3, longest)),
        posterior,
    )
    return posterior, likelihood + lattice.log_scale


def expected_counts(
    lattice: Lattice, first_token: Array, author: Array, events: Ragged, posterior: Array, size: int
) -> EventCounts:
    """How often each author used each of `size` events. Posts with no author are left out."""
    authors = np.count_nonzero(np.diff(author)) + 1
    most = min(authors * size, 65 * len(posterior))
    counts = EventCounts(np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most))
    first_node = lattice.first_node[first_token]
    rows = _tally(
        first_node, author, lattice.candidate, *events, posterior, np.zeros(size), *counts
    )
    return EventCounts(*(column[:rows].copy() for column in counts))


@subkernel
def _forward_backward(
    start: int,
    stop: int,
    first_node: Array,
    end: Array,
    arriving: Array,
    first_arriving: Array,
    first_edge: Array,
    edge_weight: Array,
    work: Array,
    posterior: Array,
) -> float:
    """`work` holds the post's node weights, then its forward and backward sums."""
    base = first_node[start]
    likelihood = 0.0
    for token in range(start, stop):
        edge = first_edge[token]
        for node in range(first_node[token] - base, first_node[token + 1] - base):
            reach = 1.0 * (token == start)
            if token > start:
                for row in range(first_arriving[token], first_arriving[token + 1]):
                    reach += work[1, arriving[row] - base] * edge_weight[edge]
                    edge += 1
            work[1, node] = reach * work[0, node]
            work[2, node] = end[node + base] == stop
        # Every path has one node over this token, so all those can be scaled alike.
        earliest = first_node[max(start, token - LONGEST_PHRASE + 1)] - base
        total = 0.0
        for node in range(earliest, first_node[token + 1] - base):
            total += work[1, node] * (end[node + base] > token)
        if total != 1:
            likelihood += np.log(total)
            for node in range(earliest, first_node[token + 1] - base):
                if end[node + base] > token:
                    work[0, node] /= total
                    work[1, node] /= total
    for token in range(stop - 1, start - 1, -1):
        edge = first_edge[token]
        for node in range(first_node[token] - base, first_node[token + 1] - base):
            posterior[node + base] = work[1, node] * work[2, node]
            if token > start:
                for row in range(first_arriving[token], first_arriving[token + 1]):
                    work[2, arriving[row] - base] += (
                        work[2, node] * work[0, node] * edge_weight[edge]
                    )
                    edge += 1
    return likelihood


@subkernel
def _count_nodes(
    start: int,
    stop: int,
    wanted: bool,
    sign: float,
    first_node: Array,
    is_open: Array,
    candidate: Array,
    events: Array,
    first_event: Array,
    letter: Array,
    posterior: Array,
    counts: Array,
    totals: Array,
) -> None:
    for token in range(start, stop):
        if is_open[token] == wanted:
            for node in range(first_node[token], first_node[token + 1]):
                if posterior[node] > _NEGLIGIBLE:
                    for row in range(
                        first_event[candidate[node]], first_event[candidate[node] + 1]
                    ):
                        counts[events[row]] += sign * posterior[node]
                        totals[letter[events[row]]] += sign * posterior[node]


@kernel
def _sweep(
    first_token: Array,
    author: Array,
    first_node: Array,
    candidate: Array,
    end: Array,
    weight: Array,
    arriving: Array,
    first_arriving: Array,
    first_edge: Array,
    edge_weight: Array,
    is_open: Array,
    events: Array,
    first_event: Array,
    letter: Array,
    over_usual: Array,
    prior: Array,
    strength: float,
    known_author: Array,
    known_event: Array,
    known_amount: Array,
    counts: Array,
    totals: Array,
    work: Array,
    posterior: Array,
) -> float:
    likelihood, known, next_post = 0.0, 0, 0
    while next_post < len(author):
        first_post, who = next_post, author[next_post]
        while next_post < len(author) and author[next_post] == who:
            next_post += 1
        for event in range(len(counts)):
            counts[event] = prior[event]
        for row in range(len(totals)):
            totals[row] = strength
        while known < len(known_author) and known_author[known] <= who:
            if known_author[known] == who:
                counts[known_event[known]] += known_amount[known]
                totals[letter[known_event[known]]] += known_amount[known]
            known += 1
        adapts = who != NO_AUTHOR
        sweeps = _SWEEPS if adapts and next_post > first_post + 1 else 1
        # Sweep -1 counts the settled words. A post's open words never count while it is read.
        for sweep in range(-adapts, sweeps):
            for post in range(first_post, next_post):
                start, stop = first_token[post], first_token[post + 1]
                for sign in range(-1 if sweep > 0 else 1, 2, 2):
                    if sign > 0 and sweep >= 0:
                        _weigh(
                            start,
                            stop,
                            first_node,
                            is_open,
                            candidate,
                            weight,
                            events,
                            first_event,
                            letter,
                            over_usual,
                            counts,
                            totals,
                            work,
                            not adapts,
                        )
                        gain = _forward_backward(
                            start,
                            stop,
                            first_node,
                            end,
                            arriving,
                            first_arriving,
                            first_edge,
                            edge_weight,
                            work,
                            posterior,
                        )
                        likelihood += gain * (sweep == sweeps - 1)
                    if adapts:
                        _count_nodes(
                            start,
                            stop,
                            sweep >= 0,
                            1.0 * sign,
                            first_node,
                            is_open,
                            candidate,
                            events,
                            first_event,
                            letter,
                            posterior,
                            counts,
                            totals,
                        )
    return likelihood


@subkernel
def _weigh(
    start: int,
    stop: int,
    first_node: Array,
    is_open: Array,
    candidate: Array,
    weight: Array,
    events: Array,
    first_event: Array,
    letter: Array,
    over_usual: Array,
    counts: Array,
    totals: Array,
    work: Array,
    settled_too: bool,
) -> None:
    """Put the post's node weights under the current counts into `work`."""
    for token in range(start, stop):
        for node in range(first_node[token], first_node[token + 1]):
            value = np.float64(weight[node])
            if is_open[token] or settled_too:
                for row in range(first_event[candidate[node]], first_event[candidate[node] + 1]):
                    event = events[row]
                    value *= max(counts[event], 1e-9) * over_usual[event] / totals[letter[event]]
            work[0, node - first_node[start]] = max(value, 1e-100)


@kernel
def _tally(
    first_node: Array,
    author: Array,
    candidate: Array,
    events: Array,
    first_event: Array,
    posterior: Array,
    counts: Array,
    out_author: Array,
    out_event: Array,
    out_amount: Array,
) -> int:
    rows = 0
    for post in range(len(author)):
        if author[post] == NO_AUTHOR:
            continue
        for node in range(first_node[post], first_node[post + 1]):
            if posterior[node] > _NEGLIGIBLE:
                for row in range(first_event[candidate[node]], first_event[candidate[node] + 1]):
                    counts[events[row]] += posterior[node]
        if post + 1 == len(author) or author[post + 1] != author[post]:
            for event in range(len(counts)):
                if counts[event]:
                    out_author[rows], out_event[rows] = author[post], event
                    out_amount[rows], counts[event] = counts[event], 0
                    rows += 1
    return rows
