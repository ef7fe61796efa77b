"""The two records of this stage: what searches and tables find, and what is kept of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged

NATIVE, PROCLITIC, ARTICLE, STAYS, CODE = range(5)
"""Kinds of candidate. A proclitic or an article is written together with a native word after it.

The last two stay as typed: a foreign word, and a code.
"""
MAX_CLITIC = 7
"""A text's last byte, if at most this, is how many typed characters it replaces. The rest stay."""
CODE_ROW = 0
"""The one candidate for all codes, a cache's first. Each token has its own score for it."""


class Readings(NamedTuple):
    """A row for each native reading of each word, in any order and maybe several times."""

    word: Array
    score: Array  # log P(native) + log P(typed | native)
    agreement: Array  # of the tagger; 0 if it would have chosen each letter itself
    prefix: Array  # the proclitic, counted from 1; 0 for none
    text: Ragged
    events: Ragged  # the emission model's, along the best alignment

    @classmethod
    def given(cls, word: Array, score: Array, text: Ragged) -> "Readings":
        """Readings that no search found, and that therefore have no alignment."""
        events = Ragged(np.empty(0, np.int16), np.zeros(len(word) + 1, np.int64))
        agreement, prefix = np.zeros(len(word), np.float32), np.zeros(len(word), np.int16)
        return cls(word, score.astype(np.float32), agreement, prefix, text, events)

    @classmethod
    def join(cls, parts: Sequence["Readings"]) -> "Readings":
        if len(parts) == 1:
            return parts[0]
        *flat, text, events = zip(*parts, strict=True)
        return cls._make([*map(np.concatenate, flat), Ragged.join(text), Ragged.join(events)])

    def take(self, rows: Array) -> "Readings":
        flat = self.word[rows], self.score[rows], self.agreement[rows], self.prefix[rows]
        return Readings(*flat, self.text.take(rows), self.events.take(rows))


class Candidates(NamedTuple):
    """Those of word `w` are rows `first[w]` to `first[w + 1]`: the best first, Latin last."""

    first: Array
    score: Array
    kind: Array
    first_word: Array  # as the word model numbers it; a reading may be several words
    last_word: Array
    latin_bonus: Array  # what a frequent foreign word gains when its neighbour is foreign too
    text: Ragged  # empty for one that stays Latin
    events: Ragged  # the alignment's, then one for being native or for staying Latin


EXPLAINED, LATIN_FIRST = 1, 2
"""A word's flags: some lexicon knows it well; out of context, it is likelier to stay Latin."""


class Profiles(NamedTuple):
    """A row for each word."""

    evidence: Array  # the log odds that a post with this word is the pack's language
    flags: Array
