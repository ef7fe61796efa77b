"""Expected counts: the candidates' events, each weighted by its node's posterior."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import kernel
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.language.automaton import LONGEST_WORD
from deroman.normalize.decoding.lattice import Parsed
from deroman.normalize.text.batch import NO_AUTHOR

NEGLIGIBLE = 0.01
"""A node that is less likely adds no counts."""
_MAX_EVENTS = 2 * LONGEST_WORD + 3  # of one candidate


class EventCounts(NamedTuple):
    """Sparse counts, sorted by author."""

    author: Array
    event: Array
    amount: Array


NO_COUNTS = EventCounts(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))


def author_counts(parsed: Parsed, author: Array, posterior: Array, size: int) -> EventCounts:
    """How often each author used each of `size` events. Posts with no author are left out."""
    tokens, candidates, lattice = parsed
    authors = int(np.count_nonzero(np.diff(author))) + 1
    room = min(authors * size, _MAX_EVENTS * len(posterior))
    out = EventCounts(np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room))
    first, events = lattice.first_node[tokens.first], candidates.events
    rows = _tally(first, author, lattice.candidate, events, posterior, np.zeros(size), out)
    return EventCounts(*(column[:rows].copy() for column in out))


def total_counts(parsed: Parsed, posterior: Array, size: int) -> Array:
    """How often each event was used in all the posts."""
    counts = author_counts(parsed, np.zeros(len(parsed.tokens.posts), np.int32), posterior, size)
    return np.bincount(counts.event, counts.amount, size).astype(float)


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
    """Sum each author's posts in `counts`, then move them to `out`. Returns its number of rows."""
    rows = 0
    for post in range(len(author)):
        if author[post] == NO_AUTHOR:
            continue
        for node in range(first_node[post], first_node[post + 1]):
            if posterior[node] > NEGLIGIBLE:
                own = candidate[node]
                for row in range(events.offsets[own], events.offsets[own + 1]):
                    counts[events.data[row]] += posterior[node]
        if post + 1 == len(author) or author[post + 1] != author[post]:
            for event in range(len(counts)):
                if counts[event]:
                    out.author[rows], out.event[rows] = author[post], event
                    out.amount[rows], counts[event] = counts[event], 0
                    rows += 1
    return rows
