"""Learns a writer's alphabet: letter-level EM over their distinct words (Ryskina et al., 2020).

Each round searches the lexicons under the current spellings, with a floor under all others, and
then runs EM over what it found. A word is always weighed by the counts of the other words alone,
so the likelihood is a held-out one.
"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.schools import Event
from deroman.models.language.latin import background_scores, latin_scores
from deroman.models.pack import Pack
from deroman.normalize.adaptation.alphabets.grid import UNUSUAL, Grid
from deroman.normalize.adaptation.alphabets.signs import digraphs, sequences
from deroman.normalize.candidates.records import Readings
from deroman.normalize.candidates.search import Effort, Searcher, prefixes_of

_ROUNDS, _STEPS = 5, 6
_EFFORT = Effort(12, 12.0, 1.0)
_BORROWED, _UNKNOWN = -3.0, -2.0  # for a word being English or French, or in no lexicon
# The first round tries unheard-of spellings most readily, and the later ones less and less.
_FLOOR_FACTOR, _SLACK = 8.0, 8.0
_FIRST_SHARE = 0.3  # of its frequency, with which each character starts as any letter
_HOPELESS = 0.25  # evidence after two rounds


class Learned(NamedTuple):
    counts: dict[Event, float]
    gain: float  # in held-out log-likelihood over the pack's model, from unusual habits
    evidence: float  # for each typed byte, against a language that we do not know


class _Found(NamedTuple):
    """Readings, with the table's cells that they use in place of their events."""

    word: Array
    score: Array  # without the shares of those cells
    reading: Array  # for each use of a cell
    cell: Array

    def scores(self, shares: Array) -> Array:
        """With a share for each use."""
        scores: Array = self.score + np.bincount(self.reading, np.log(shares), len(self.word))
        return scores


def learn(pack: Pack, words: Counter[str], known: Mapping[Event, float]) -> Learned:
    """`known` are the counts of the writer's earlier posts."""
    keys, text = Ragged.of(words), " ".join(words)
    weight = 1 + np.log(list(words.values())) / 2
    background = background_scores(keys)
    borrowed = latin_scores(keys, pack.manifest.latin) + _BORROWED
    otherwise = np.logaddexp(borrowed, background + _UNKNOWN)
    pairs, grid = digraphs(text), Grid(pack, ())
    found = _search(pack, grid, grid.base, keys, text, otherwise - 2)
    before = _likelihoods(found.word, found.scores(grid.base.ravel()[found.cell]), otherwise)
    after, counts, evidence = before, dict(known), 0.0
    for turn in range(_ROUNDS):
        unexplained = [word for word, x in zip(words, after - otherwise, strict=True) if x < 1]
        runs = sequences(text, unexplained) if turn else set()
        grid = Grid(pack, {*text.replace(" ", ""), *pairs, *runs, *(typed for _, typed in counts)})
        shares = grid.posterior_mean(grid.table(counts)) + grid.floor * _FLOOR_FACTOR / (turn + 1)
        if not counts:
            uses = [text.count(x) if len(x) == 1 or x in pairs else 0 for x in grid.typed]
            shares[:, 1:] += _FIRST_SHARE * np.array(uses)[:, None] / len(text)
        found = _search(pack, grid, shares, keys, text, otherwise - _SLACK / (turn + 1))
        last = after.sum()
        table, after, posterior = _em(grid, found, shares, grid.table(known), weight, otherwise)
        holding = np.array([text.count(typed) for typed in grid.typed])
        is_habit = grid.habits(table, holding)
        counts = grid.listed(table * grid.plausible(is_habit) if turn else table, 0.1)
        ours = borrowed < np.maximum(after - 1, background)
        evidence = (after - background)[ours].sum() / max(keys.lengths[ours].sum(), 1)
        if turn and (after.sum() < last + 0.02 * len(words) + 1 or evidence < _HOPELESS):
            break
    is_new = (is_habit & (grid.base < UNUSUAL)).ravel()[found.cell]
    is_odd = np.bincount(
        found.word, posterior * (np.bincount(found.reading, is_new) > 0), keys.size
    )
    gains = after - before
    return Learned(counts, min(gains[is_odd > 0.5].sum(), gains.sum()), evidence)


def _search(
    pack: Pack, grid: Grid, shares: Array, keys: Ragged, text: str, floors: Array
) -> _Found:
    shares = shares * np.array([typed in text for typed in grid.typed])[:, None]
    emission, cells = grid.emission(shares)
    searcher, parts = Searcher(emission, pack.alphabet, prefixes_of(pack)), []
    for lexicon, share in pack.lexicons:
        if lexicon.is_lexicon:
            lowest = (floors - math.log(share)).astype(np.float32)
            parts.append(part := searcher.search(keys, lexicon, lowest, _EFFORT))
            part.score[:] += math.log(share)
            np.maximum.at(floors := floors.copy(), part.word, part.score - 4)
    word, score, *_, events = Readings.join(parts)
    found = _Found(word, score, events.row_of_each(), cells[events.data])
    return found._replace(score=found.scores(1 / shares.ravel()[found.cell]))


def _likelihoods(word: Array, scores: Array, otherwise: Array) -> Array:
    """Each word's: as one of its readings, or as foreign or unknown."""
    odds = np.bincount(word, np.exp(scores - otherwise[word]), len(otherwise))
    likelihoods: Array = otherwise + np.log1p(odds)
    return likelihoods


def _em(
    grid: Grid, found: _Found, shares: Array, known: Array, weight: Array, otherwise: Array
) -> tuple[Array, Array, Array]:
    """The counts, each word's held-out log-likelihood, and each reading's posterior."""
    size, strength = len(grid.letters), grid.strength
    word, letter = found.word[found.reading], found.cell % size
    own_cell = np.unique(word * shares.size + found.cell, return_inverse=True)[1]
    own_letter, used = word * size + letter, shares.ravel()[found.cell]
    for _ in range(_STEPS):
        scores = found.scores(used)
        likelihoods = _likelihoods(found.word, scores, otherwise)
        posterior = np.exp(scores - likelihoods[found.word])
        uses = (posterior * weight[found.word])[found.reading]
        counts = known + np.bincount(found.cell, uses, shares.size).reshape(shares.shape)
        with_prior = (counts + strength * grid.prior(counts)).ravel()
        others = with_prior[found.cell] - np.bincount(own_cell, uses)[own_cell]
        trials = (counts.sum(axis=0) + strength)[letter] - np.bincount(own_letter, uses)[own_letter]
        used = np.maximum(others, 1e-9) / trials
    return counts, likelihoods, posterior
