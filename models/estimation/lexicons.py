"""Estimates a language's lexicon, letter model and word model from counted text."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.estimation import kneser_ney
from deroman.models.estimation.corpus import Vocabulary
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.automaton import Automaton
from deroman.models.language.word_model import BOUNDARY, SPECIAL_WORDS, UNKNOWN, save_word_model

_SPECIAL = len(SPECIAL_WORDS)
_LEAST_SPELLING_SHARE = 0.25
_OPTIONAL_MARK_SHARE = 0.4
_UNMARKED = 8  # times that an optional mark is left out for each time that it is written
_LETTER_ORDER = 6


class Text(NamedTuple):
    tokens: Array
    weight: float


def mixed(parts: Iterable[tuple[Array, float]], size: int) -> Array:
    """A distribution over word numbers that gives each part its share."""
    total = np.zeros(size)
    for weights, share in parts:
        if weights.any():
            total[: len(weights)] += weights * (share / weights.sum())
    return total


def word_counts(texts: Sequence[Text], size: int) -> Array:
    """Weighted counts, discounted: a word seen once is as often a slip as a word."""
    seen, mass = np.zeros((2, size))
    for tokens, weight in texts:
        counts = np.bincount(tokens, minlength=size)
        seen, mass = seen + counts, mass + weight * counts
    mass[:_SPECIAL] = 0
    discounted: Array = mass * (1 - 0.6 / np.maximum(seen, 1))
    return discounted


class Spelling:
    """Groups words that differ only in variant letters, and knows the careful spellings of each.

    People drop marks more often than they add them, so `trust` multiplies the evidence for each
    spelling that has a given letter. With an empty `trust`, marks are optional and all spellings
    stay; with None, the text is taken as careful.
    """

    def __init__(
        self, vocabulary: Vocabulary, evidence: Array, trust: Mapping[str, float] | None
    ) -> None:
        self.alphabet = vocabulary.alphabet
        self.words = Ragged.of(vocabulary.words())
        folded = self.alphabet.fold(self.words)
        self.group, firsts = Index().add(folded.hashes())
        self.folded = folded.take(firsts)
        self.letters = self.alphabet.encode(self.words)
        if trust is None:
            total = np.bincount(self.group, evidence)[self.group]
            self.share = evidence / np.maximum(total, 1e-300)
            return
        if not trust:
            is_plain = self.words.hashes() == folded.hashes()
            seen = evidence / np.maximum(np.bincount(self.group, evidence)[self.group], 1e-300)
            self.share = np.where(is_plain, 1.0, np.minimum(seen * _UNMARKED, _OPTIONAL_MARK_SHARE))
            return
        factors = np.zeros(64)
        factors[[self.alphabet.number(letter) for letter in trust]] = np.log(list(trust.values()))
        boost = np.bincount(self.letters.row_of_each(), factors[self.letters.data])
        weight = (evidence + 1e-15) * np.exp(boost)
        best = np.zeros(self.folded.size)
        np.maximum.at(best, self.group, weight)
        weight[weight < _LEAST_SPELLING_SHARE * best[self.group]] = 0
        self.share = weight / np.bincount(self.group, weight)[self.group]

    def likeliest(self, probabilities: Array, most: int) -> tuple[Ragged, Array]:
        """The most probable words as letter numbers, in their careful spellings."""
        respelled = np.bincount(self.group, probabilities)[self.group] * self.share
        respelled[:_SPECIAL] = 0
        rows = np.argsort(-respelled, kind="stable")[: min(most, np.count_nonzero(respelled))]
        return self.letters.take(rows), respelled[rows]


def letter_model(
    words: Ragged, probabilities: Array, alphabet: Alphabet, least: float
) -> Automaton:
    """Unseen words look like rare ones, so a word's frequency counts only a little."""
    weights = np.clip((probabilities / np.median(probabilities)) ** 0.3, 0.3, 6)
    return Automaton.letter_model(words, weights, len(alphabet), _LETTER_ORDER, least)


def letter_usage(words: Ragged, probabilities: Array, alphabet: Alphabet) -> Array:
    """How often each letter follows each other, and is last or not. Row 0 is for the gaps."""
    before, last = np.roll(words.data, 1), np.zeros(len(words.data), np.int64)
    before[words.offsets[:-1]], last[words.offsets[1:] - 1] = 0, 1
    usage = np.zeros((len(alphabet) + 1, len(alphabet) + 1, 2))
    np.add.at(usage, (words.data, before, last), probabilities.repeat(words.lengths))
    usage[0, :, 0], usage[0, :, 1] = usage.sum(axis=(0, 2)), usage[:, :, 1].sum(axis=1)
    return usage


def write_word_model(
    folder: Path, texts: Sequence[Text], spelling: Spelling, least_mass: float
) -> None:
    """A bigram model over folded words. Rare words become `<unk>`, which so gets contexts too."""
    tokens = spelling.group[np.concatenate([[BOUNDARY], *(text.tokens for text in texts)])]
    weights = np.concatenate([[0.0], *(np.full(len(t.tokens), t.weight) for t in texts)])
    mass = np.bincount(tokens, weights, spelling.folded.size)
    kept = (mass >= 3 * least_mass) & (np.bincount(tokens, minlength=len(mass)) > 1)
    kept[:_SPECIAL] = True
    numbers = np.where(kept, np.cumsum(kept) - 1, UNKNOWN)
    words = spelling.folded.take(np.flatnonzero(kept))
    levels = kneser_ney.estimate(numbers[tokens], weights, words.size, 2, least_mass)
    shares = np.bincount(numbers, mass) / mass.sum()
    shares[UNKNOWN] = shares[UNKNOWN] or levels[0].probability[UNKNOWN]
    save_word_model(
        folder, kneser_ney.arpa(levels, words.to_list()).encode(), words, np.log(shares)
    )
