"""Estimates a language's lexicon, letter model and word model from counted text."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.estimation import kneser_ney
from deroman.models.estimation.corpus import Vocabulary
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.automaton import Automaton
from deroman.models.language.word_model import BOUNDARY, SPECIAL_WORDS, UNKNOWN, save_word_model

_SPECIAL = len(SPECIAL_WORDS)
_MIN_SPELLING_SHARE = 0.25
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


def discounted(counts: Iterable[tuple[Array, float]], size: int) -> Array:
    """Texts' weighted word counts, less a discount: a word seen once is often a misspelling."""
    seen, mass = np.zeros((2, size))
    for count, weight in counts:
        seen += count
        mass += weight * count
    remaining: Array = mass * (1 - 0.6 / np.maximum(seen, 1))
    return remaining


class Spelling:
    """Groups words that differ only in variant letters, and knows the careful spellings of each.

    People drop marks more often than they add them, so `trust` multiplies the evidence for each
    spelling that has a given letter. With an empty `trust`, marks are optional and all spellings
    stay; with None, the text is taken as careful.
    """

    def __init__(
        self, alphabet: Alphabet, words: Ragged, evidence: Array, trust: Mapping[str, float] | None
    ) -> None:
        self.alphabet, self.letters = alphabet, alphabet.encode(words)
        folded = alphabet.fold(words).hashes()
        self.group, firsts = Index().add(folded)
        self.share = evidence / np.maximum(np.bincount(self.group, evidence)[self.group], 1e-300)
        if trust is None:
            return
        if not trust:
            marked = np.minimum(self.share * _UNMARKED, _OPTIONAL_MARK_SHARE)
            self.share = np.where(words.hashes() == folded, 1.0, marked)
            return
        factors = np.zeros(64)
        factors[[self.alphabet.number(letter) for letter in trust]] = np.log(list(trust.values()))
        boost = np.bincount(self.letters.row_of_each(), factors[self.letters.data])
        weight = (evidence + 1e-15) * np.exp(boost)
        best = np.zeros(len(firsts))
        np.maximum.at(best, self.group, weight)
        weight[weight < _MIN_SPELLING_SHARE * best[self.group]] = 0
        self.share = weight / np.bincount(self.group, weight)[self.group]

    def likeliest(self, probabilities: Array, limit: int) -> tuple[Ragged, Array]:
        """The most probable words as letter numbers, in their careful spellings."""
        respelled = np.bincount(self.group, probabilities)[self.group] * self.share
        rows = np.argsort(-respelled, kind="stable")[: min(limit, np.count_nonzero(respelled))]
        return self.letters.take(rows), respelled[rows]


def letter_model(
    words: Ragged, probabilities: Array, alphabet: Alphabet, min_mass: float
) -> Automaton:
    """Unseen words look like rare ones, so a word's frequency counts only a little."""
    weights = np.clip((probabilities / np.median(probabilities)) ** 0.3, 0.3, 6)
    return Automaton.letter_model(words, weights, len(alphabet), _LETTER_ORDER, min_mass)


def letter_usage(words: Ragged, probabilities: Array, alphabet: Alphabet) -> Array:
    """How often each letter follows each other, and is last or not. Row 0 is for the gaps."""
    before, last = np.roll(words.data, 1), np.zeros(len(words.data), np.int64)
    before[words.offsets[:-1]], last[words.offsets[1:] - 1] = 0, 1
    usage = np.zeros((len(alphabet) + 1, len(alphabet) + 1, 2))
    np.add.at(usage, (words.data, before, last), probabilities.repeat(words.lengths))
    usage[0, :, 0], usage[0, :, 1] = usage.sum(axis=(0, 2)), usage[:, :, 1].sum(axis=1)
    return usage


def write_word_model(
    folder: Path, texts: Sequence[Text], vocabulary: Vocabulary, min_mass: float
) -> None:
    """A bigram model over folded words. Rare words become `<unk>`, which so gets contexts too."""
    folded = vocabulary.alphabet.fold(Ragged.of(vocabulary.words()))
    group, firsts = Index().add(folded.hashes())
    tokens = group[np.concatenate([[BOUNDARY], *(text.tokens for text in texts)])]
    weights = np.concatenate([[0.0], *(np.full(len(t.tokens), t.weight) for t in texts)])
    mass, seen = np.bincount(tokens, weights), np.bincount(tokens)
    kept = np.flatnonzero(((mass >= 3 * min_mass) & (seen > 1))[_SPECIAL:]) + _SPECIAL
    # Sorted, the model does not depend on what else the vocabulary has read.
    kept = np.append(
        np.arange(_SPECIAL), kept[pc.sort_indices(folded.take(firsts[kept]).to_arrow())]
    )
    words, numbers = folded.take(firsts[kept]), np.full(len(firsts), UNKNOWN)
    numbers[kept] = np.arange(len(kept))
    tokens = numbers[tokens]
    levels = kneser_ney.estimate(tokens, weights, words.size, 2, min_mass)
    shares = np.bincount(tokens, weights, words.size) / weights.sum()
    shares[UNKNOWN] = shares[UNKNOWN] or levels[0].probability[UNKNOWN]
    arpa = kneser_ney.arpa(levels, words.to_list())
    save_word_model(folder, arpa.encode(), words, np.log(shares))
