"""Forward-backward over a lattice, while learning each author's habits from their other words.

A candidate's score holds the pack's emission probabilities. Here each of its events is reweighted
by P(event | author) / P(event | pack), where the author's distribution is the posterior mean of
their expected counts with the corpus's distribution as the Dirichlet prior.
"""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import kernel, subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.language.word_table import LONGEST_PHRASE
from deroman.normalize.decoding.lattice import Lattice
from deroman.normalize.text.batch import NO_AUTHOR

GROUPS = 64
_SWEEPS = 3
_NEGLIGIBLE = 0.01
_IMPLIED_SHARE = 0.6
_WEIGHT, _FORWARD, _BACKWARD = range(3)


class EventCounts(NamedTuple):
    """Sparse counts, sorted by author."""

    author: Array
    event: Array
    amount: Array


NO_COUNTS = EventCounts(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))


class HabitPrior(NamedTuple):
    """What is expected of an author before any of their posts is read. Arrays are by event."""

    group: Array  # events of one group compete
    implied: Array  # another event that this one is evidence for, or -1
    usual: Array
    corpus: Array
    strength: Array  # by group: the corpus's weight, in counts


class _Counts(NamedTuple):
    of_event: Array
    of_group: Array


def posteriors(
    lattice: Lattice,
    first_token: Array,
    author: Array,
    events: Ragged,
    prior: HabitPrior,
    known: EventCounts = NO_COUNTS,
) -> tuple[Array, float]:
    """Each node's probability, and the log-likelihood of the posts, which are sorted by author."""
    posterior = np.ones(len(lattice.candidate), np.float32)
    first_nodes = lattice.first_node[first_token]
    work = np.empty((3, (first_nodes[1:] - first_nodes[:-1]).max(initial=0)))
    counts = _Counts(np.empty(len(prior.usual)), np.empty(GROUPS))
    likelihood = _sweep(lattice, first_token, author, events, prior, known, counts, work, posterior)
    return posterior, likelihood + lattice.log_scale


def expected_counts(
    lattice: Lattice, first_token: Array, author: Array, events: Ragged, posterior: Array, size: int
) -> EventCounts:
    """How often each author used each of `size` events. Posts with no author are left out."""
    authors = int(np.count_nonzero(np.diff(author))) + 1
    most = min(authors * size, 67 * len(posterior))
    out = EventCounts(np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most))
    first_node = lattice.first_node[first_token]
    rows = _tally(first_node, author, lattice.candidate, events, posterior, np.zeros(size), out)
    return EventCounts(*(column[:rows].copy() for column in out))


@subkernel
def _forward_backward(lattice: Lattice, start: int, stop: int, work: Array, out: Array) -> float:
    """Posteriors of one post's nodes from their weights in `work`; returns the log-likelihood."""
    first_node, end, arriving = lattice.first_node, lattice.end, lattice.arriving
    weight, forward, backward = work[_WEIGHT], work[_FORWARD], work[_BACKWARD]
    base, likelihood, product = first_node[start], 0.0, 1.0
    for token in range(start, stop):
        edge, earliest = (
            lattice.first_edge[token],
            first_node[max(start, token - LONGEST_PHRASE + 1)],
        )
        for node in range(first_node[token], first_node[token + 1]):
            reach = 1.0
            if token > start:
                reach = 0.0
                for row in range(arriving.offsets[token], arriving.offsets[token + 1]):
                    reach += forward[arriving.data[row] - base] * lattice.edge_weight[edge]
                    edge += 1
            forward[node - base] = reach * weight[node - base]
            backward[node - base] = end[node] == stop
        # Every path has one node over this token, so all of those can be scaled alike.
        earliest, total = earliest if lattice.is_open[token] else first_node[token], 0.0
        for node in range(earliest, first_node[token + 1]):
            total += forward[node - base] * (end[node] > token)
        for node in range(earliest, first_node[token + 1]):
            if end[node] > token:
                weight[node - base] /= total
                forward[node - base] /= total
        product *= total
        if token == stop - 1 or not 1e-100 < product < 1e100:
            likelihood, product = likelihood + np.log(product), 1.0
    for token in range(stop - 1, start - 1, -1):
        edge = lattice.first_edge[token]
        for node in range(first_node[token], first_node[token + 1]):
            out[node] = forward[node - base] * backward[node - base]
            if token > start:
                onward = backward[node - base] * weight[node - base]
                for row in range(arriving.offsets[token], arriving.offsets[token + 1]):
                    backward[arriving.data[row] - base] += onward * lattice.edge_weight[edge]
                    edge += 1
    return likelihood


@subkernel
def _count(prior: HabitPrior, counts: _Counts, event: int, amount: float) -> None:
    counts.of_event[event] += amount
    counts.of_group[prior.group[event]] += amount
    implied = prior.implied[event]
    if implied >= 0:
        counts.of_event[implied] += _IMPLIED_SHARE * amount
        counts.of_group[prior.group[implied]] += _IMPLIED_SHARE * amount


@subkernel
def _count_token(
    lattice: Lattice,
    token: int,
    sign: float,
    events: Ragged,
    posterior: Array,
    prior: HabitPrior,
    counts: _Counts,
) -> None:
    for node in range(lattice.first_node[token], lattice.first_node[token + 1]):
        if posterior[node] > _NEGLIGIBLE:
            candidate = lattice.candidate[node]
            for row in range(events.offsets[candidate], events.offsets[candidate + 1]):
                _count(prior, counts, wide(events.data[row]), sign * posterior[node])


@subkernel
def _weigh(
    lattice: Lattice, node: int, events: Ragged, prior: HabitPrior, counts: _Counts
) -> float:
    candidate = lattice.candidate[node]
    own, usual = np.float64(lattice.weight[node]), 1.0
    for row in range(events.offsets[candidate], events.offsets[candidate + 1]):
        event = events.data[row]
        own *= counts.of_event[event]
        usual *= counts.of_group[prior.group[event]] * prior.usual[event]
    return min(own / usual, 1e60) if own / usual > 1e-60 else 1e-60


@kernel
def _sweep(
    lattice: Lattice,
    first_token: Array,
    author: Array,
    events: Ragged,
    prior: HabitPrior,
    known: EventCounts,
    counts: _Counts,
    work: Array,
    posterior: Array,
) -> float:
    likelihood, row, next_post = 0.0, 0, 0
    while next_post < len(author):
        first_post, who = next_post, author[next_post]
        while next_post < len(author) and author[next_post] == who:
            next_post += 1
        for event in range(len(counts.of_event)):
            counts.of_event[event] = prior.strength[prior.group[event]] * prior.corpus[event]
            counts.of_group[prior.group[event]] = prior.strength[prior.group[event]]
        while row < len(known.author) and known.author[row] <= who:
            if known.author[row] == who:
                _count(prior, counts, wide(known.event[row]), known.amount[row])
            row += 1
        adapts = who != NO_AUTHOR
        sweeps = _SWEEPS if adapts else 1
        for token in range(first_token[first_post], first_token[next_post] * adapts):
            if not lattice.is_open[token]:
                _count_token(lattice, token, 1.0, events, posterior, prior, counts)
        for sweep in range(sweeps):
            for post in range(first_post, next_post):
                start, stop = first_token[post], first_token[post + 1]
                for token in range(start, stop):
                    # A word is no evidence for its own reading, so it leaves the counts first.
                    is_open = lattice.is_open[token]
                    if sweep and is_open:
                        _count_token(lattice, token, -1.0, events, posterior, prior, counts)
                    for node in range(lattice.first_node[token], lattice.first_node[token + 1]):
                        weight = (
                            _weigh(lattice, node, events, prior, counts)
                            if is_open or not adapts
                            else 1.0
                        )
                        work[_WEIGHT, node - lattice.first_node[start]] = weight
                gain = _forward_backward(lattice, start, stop, work, posterior)
                likelihood += gain * (sweep == sweeps - 1)
                for token in range(start, stop * adapts):
                    if lattice.is_open[token]:
                        _count_token(lattice, token, 1.0, events, posterior, prior, counts)
    return likelihood


@kernel
def _tally(
    first_node: Array,
    author: Array,
    candidate: Array,
    events: Ragged,
    posterior: Array,
    counts: Array,
    out: EventCounts,
) -> int:
    rows = 0
    for post in range(len(author)):
        if author[post] == NO_AUTHOR:
            continue
        for node in range(first_node[post], first_node[post + 1]):
            if posterior[node] > _NEGLIGIBLE:
                for row in range(
                    events.offsets[candidate[node]], events.offsets[candidate[node] + 1]
                ):
                    counts[events.data[row]] += posterior[node]
        if post + 1 == len(author) or author[post + 1] != author[post]:
            for event in range(len(counts)):
                if counts[event]:
                    out.author[rows], out.event[rows] = author[post], event
                    out.amount[rows], counts[event] = counts[event], 0
                    rows += 1
    return rows
