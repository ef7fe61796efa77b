"""Finds the runs of words that may be read as one: set phrases, and an article with its word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.language.word_table import LONGEST_PHRASE
from deroman.normalize.text.tokenizer import APART

_STEPS = np.arange(LONGEST_PHRASE)
_MULTIPLIERS = 1_000_003 ** _STEPS.astype(np.int64)


class Phrases(NamedTuple):
    """Runs of tokens that may also be read as one word, in order, at most one from each token."""

    token: Array
    span: Array


class PhraseFinder:
    """A phrase's hash is a weighted sum of its words' hashes."""

    def __init__(self, articles: Sequence[str], phrases: Sequence[str]) -> None:
        split = [words for words in map(str.split, phrases) if 1 < len(words) <= LONGEST_PHRASE]
        self._articles = len(articles)  # which are numbered first
        self._openers = Index(Ragged.of([*articles, *(words[0] for words in split)]).hashes())
        padded = Ragged.of(
            word for words in split for word in (words + [""] * LONGEST_PHRASE)[:LONGEST_PHRASE]
        )
        hashes = (padded.hashes() * (padded.lengths > 0)).reshape(-1, LONGEST_PHRASE)
        self._phrases = Index((hashes * _MULTIPLIERS).sum(axis=1))

    def find(self, hashes: Array, link: Array) -> Phrases:
        """From each token, the longest."""
        opener = self._openers.find(hashes)
        at = (opener >= 0).nonzero()[0]
        if not len(at):
            return Phrases(at, at)
        run = at[:, None] + _STEPS
        linked = (link.take(run, mode="clip") != APART) & (run < len(link))
        sums = (hashes.take(run, mode="clip") * _MULTIPLIERS).cumsum(axis=1)
        known = self._phrases.find(sums.ravel()).reshape(run.shape) >= 0
        known[:, 1] |= opener[at] < self._articles
        linked[:, 0] = True
        spans = ((known & np.logical_and.accumulate(linked, axis=1)) * (_STEPS + 1)).max(axis=1)
        return Phrases(at[spans > 1], spans[spans > 1])
