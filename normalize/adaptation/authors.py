"""Author EM: reads each author's posts while learning their habits from their other words.

A candidate's score holds the pack's emission probabilities. Here each of its events is reweighted
by P(event | author) / P(event | pack), where the author's distribution is the posterior mean of
their expected counts with a mixture of schools, around the corpus, as the Dirichlet prior.
"""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import index, kernel, subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.schools import weigh_schools
from deroman.normalize.adaptation.expectation import NEGLIGIBLE, NO_COUNTS, EventCounts
from deroman.normalize.adaptation.prior import GROUPS, AuthorPrior
from deroman.normalize.decoding.forward_backward import Trellis, forward_backward
from deroman.normalize.decoding.lattice import Lattice, Parsed
from deroman.normalize.text.batch import NO_AUTHOR

_SWEEPS = 3
_SETTLED = 150  # a post is not read again if so many words with a choice were counted before it


class _Counts(NamedTuple):
    """One author's."""

    of_event: Array
    expected: Array  # by event: the prior's counts
    of_group: Array  # the prior's included
    belief: Array  # by school


def posteriors(
    parsed: Parsed, author: Array, prior: AuthorPrior, known: EventCounts = NO_COUNTS
) -> tuple[Array, float]:
    """Each node's probability, and the log-likelihood of the posts, which are sorted by author."""
    tokens, candidates, lattice = parsed
    posterior = np.ones(len(lattice.candidate), np.float32)
    events, schools = len(prior.base), len(prior.schools.log_share)
    counts = _Counts(np.empty(events), np.empty(events), np.empty(GROUPS), np.empty(schools))
    trellis = Trellis.for_posts(lattice, tokens.first)
    likelihood = _sweep(
        lattice, tokens.first, author, candidates.events, prior, known, counts, trellis, posterior
    )
    return posterior, likelihood + lattice.log_scale


@subkernel
def _count(prior: AuthorPrior, counts: _Counts, event: int, amount: float) -> None:
    counts.of_event[index(event)] += amount
    counts.of_group[prior.group[index(event)]] += amount


@subkernel
def _count_token(
    lattice: Lattice,
    token: int,
    sign: float,
    events: Ragged,
    posterior: Array,
    prior: AuthorPrior,
    counts: _Counts,
) -> None:
    """Add a token's expected counts, or with a `sign` of -1 take them back."""
    for node in range(lattice.first_node[token], lattice.first_node[token + 1]):
        if posterior[node] > NEGLIGIBLE:
            candidate = lattice.candidate[node]
            for row in range(events.offsets[candidate], events.offsets[candidate + 1]):
                _count(prior, counts, wide(events.data[index(row)]), sign * posterior[node])


@subkernel
def _expect(prior: AuthorPrior, counts: _Counts) -> None:
    """Set the prior's counts to those of the schools that the author seems to belong to."""
    schools = prior.schools
    weigh_schools(schools, counts.of_event, counts.belief)
    for event in schools.telling:
        counts.expected[event] = 0
    for school in range(len(counts.belief)):
        if counts.belief[school] > 1e-3 or school == 0:
            for event in schools.telling:
                share = max(counts.belief[school], 1e-3) * schools.shares[school, event]
                counts.expected[event] += prior.strength[prior.group[event]] * share


@subkernel
def _weigh(
    lattice: Lattice, node: int, events: Ragged, prior: AuthorPrior, counts: _Counts
) -> float:
    """A node's weight for this author."""
    candidate = lattice.candidate[node]
    own, base = np.float64(lattice.weight[node]), 1.0
    for row in range(events.offsets[candidate], events.offsets[candidate + 1]):
        event = index(events.data[index(row)])
        own *= max(counts.of_event[event], 0.0) + counts.expected[event]
        base *= counts.of_group[prior.group[event]] * prior.base[event]
    return min(own / base, 1e60) if own / base > 1e-60 else 1e-60


@kernel
def _sweep(
    lattice: Lattice,
    first_token: Array,
    author: Array,
    events: Ragged,
    prior: AuthorPrior,
    known: EventCounts,
    counts: _Counts,
    trellis: Trellis,
    posterior: Array,
) -> float:
    """Fill `posterior`, reading an author's posts a few times. Returns the first likelihood."""
    likelihood, row, next_post = 0.0, 0, 0
    while next_post < len(author):
        first_post, who = next_post, author[next_post]
        while next_post < len(author) and author[next_post] == who:
            next_post += 1
        for event in range(len(counts.of_event)):
            counts.of_event[event] = 0
            counts.expected[event] = (
                prior.strength[prior.group[event]] * prior.schools.shares[0, event]
            )
            counts.of_group[prior.group[event]] = prior.strength[prior.group[event]]
        while row < len(known.author) and known.author[row] <= who:
            if known.author[row] == who:
                _count(prior, counts, wide(known.event[row]), known.amount[row])
            row += 1
        adapts = who != NO_AUTHOR
        sweeps = _SWEEPS if adapts else 1
        for token in range(first_token[first_post], first_token[next_post]):
            if adapts and not lattice.is_open[token]:
                _count_token(lattice, token, 1.0, events, posterior, prior, counts)
        choices, unsettled = 0, next_post
        for sweep in range(sweeps):
            for post in range(first_post, unsettled):
                start, stop = first_token[post], first_token[post + 1]
                is_settling = choices > _SETTLED and unsettled == next_post and not sweep
                if adapts and len(counts.belief) > 1 and (post == first_post or is_settling):
                    _expect(prior, counts)
                unsettled = post if is_settling else unsettled
                for token in range(start, stop):
                    # A word is no evidence for its own reading, so it leaves the counts first.
                    is_open = lattice.is_open[token]
                    if sweep and is_open:
                        _count_token(lattice, token, -1.0, events, posterior, prior, counts)
                    for node in range(lattice.first_node[token], lattice.first_node[token + 1]):
                        weight = 1.0
                        if is_open or not adapts:
                            weight = _weigh(lattice, node, events, prior, counts)
                        trellis.weight[node - lattice.first_node[start]] = weight
                gain = forward_backward(lattice, start, stop, trellis, posterior)
                if not sweep:
                    likelihood += gain
                for token in range(start, stop):
                    if adapts and lattice.is_open[token]:
                        _count_token(lattice, token, 1.0, events, posterior, prior, counts)
                        choices += not sweep
            if sweep and choices > _SETTLED:
                break
    return likelihood
