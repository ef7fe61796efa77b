"""Schools of typing: a mixture of habits that go together, which is the prior for an author."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import kernel, subkernel
from deroman.models.arrays.ragged import Array
from deroman.models.channel.priors import parse_row
from deroman.models.manifest import School

Event = tuple[str, str]
"""A native letter, or "" for a gap, and what is typed for it."""

_LOYALTY = 0.85  # how much of a letter's typing follows the school
_MAX_EVIDENCE = 1.5  # a habit is one fact about a writer, however often it shows


class Schools(NamedTuple):
    """Column 0 is for writers of no school, who type as the corpus does."""

    log_share: Array
    shares: Array  # [school, event]: within the event's letter
    log_ratio: Array  # [event, school]: to the corpus's share
    telling: Array  # the events in which any school differs from the corpus


def school_spellings(schools: Mapping[str, School]) -> list[dict[Event, float]]:
    """Each school's events, with their shares within their letters."""
    found = []
    for school in schools.values():
        rows = [list(parse_row(row)) for row in school.spellings]
        totals = [sum(rule.weight for rule in rules) for rules in rows]
        weighed = zip(rows, totals, strict=True)
        found.append({rule[:2]: rule.weight / total for rules, total in weighed for rule in rules})
    return found


class SchoolMixture:
    """Some schools over a list of events. Spellings that the list lacks are left out."""

    def __init__(
        self, schools: Mapping[str, School], events: Sequence[Event], group: Array
    ) -> None:
        shares = [school.share for school in schools.values()]
        self._log_share = np.log([1 - sum(shares), *shares])
        numbers = {event: number for number, event in enumerate(events)}
        self._own = np.zeros((len(shares) + 1, len(events)))
        for own, spellings in zip(self._own[1:], school_spellings(schools), strict=True):
            listed = [event for event in spellings if event in numbers]
            own[[numbers[event] for event in listed]] = [_LOYALTY * spellings[x] for x in listed]
        self._rest = np.stack([1 - np.bincount(group, own)[group] for own in self._own])
        self._telling = np.flatnonzero((self._rest < 1).any(axis=0))

    def around(self, corpus: Array) -> Schools:
        shares = self._own + self._rest * corpus
        log_ratio = np.ascontiguousarray(np.log(shares / corpus).T)
        return Schools(self._log_share, shares, log_ratio, self._telling)


@subkernel
def weigh_schools(schools: Schools, counts: Array, belief: Array) -> None:
    """Fill `belief` with each school's probability for a writer with these `counts` of events."""
    for school in range(len(belief)):
        belief[school] = schools.log_share[school]
    for event in schools.telling:
        if counts[event] > 0.05:
            evidence = _MAX_EVIDENCE * counts[event] / (counts[event] + 1)
            for school in range(len(belief)):
                belief[school] += evidence * schools.log_ratio[event, school]
    best, total = -np.inf, 0.0
    for school in range(len(belief)):
        best = max(best, belief[school])
    for school in range(len(belief)):
        belief[school] = np.exp(belief[school] - best)
        total += belief[school]
    for school in range(len(belief)):
        belief[school] /= total


@kernel
def believe(schools: Schools, counts: Array, belief: Array) -> None:
    """`weigh_schools`, compiled for Python to call."""
    weigh_schools(schools, counts, belief)
