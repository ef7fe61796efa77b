"""Ranks the readings of the words that no table has."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged, row_sums
from deroman.models.channel.ranker import Features, slots_of
from deroman.models.language.similar import loose_keys
from deroman.models.pack import Pack
from deroman.normalize.candidates.records import Readings

_CLOSE = 5.5  # this far below a word's whole probability, a reading is not worth describing
_LIKELY = math.log(0.3)  # for a like spelling's reading to be a candidate
_NOT_FOUND = -6.0  # what the search is taken to think of that reading, against its own best
_RAREST = -18.0  # the log probability of a word that a lexicon lacks
_RAREST_LETTER = -5.0


class Searched(NamedTuple):
    readings: Readings
    first_score: Array  # of each reading, before any second opinion
    best: Array  # of each word


class Rivals(NamedTuple):
    """The distinct readings of the words that have several close ones."""

    word: Array
    text: Ragged
    odds: Array
    features: Features
    number: Array  # for each row of all the readings: which of these it is, or -1


def reranked(pack: Pack, keys: Ragged, searched: Searched, is_new: Array) -> Readings:
    """Only for the words that are new to the table. Their readings keep their sum."""
    every, ranker, trust = searched.readings, pack.ranker, pack.settings.scoring.ranker
    rows = is_new[every.word].nonzero()[0]
    if not ranker or not len(rows):
        return every
    new = Searched(
        every.take(rows), searched.first_score[rows], np.where(is_new, searched.best, -np.inf)
    )
    found, (word, _, odds, features, number) = rivals_of(pack, keys, new, ranker.is_vowel)
    moved = np.exp(trust * (ranker.scores(features) - np.log(odds)))
    moved *= np.bincount(word, odds)[word] / np.bincount(word, odds * moved)[word]
    found.score[:] += np.append(np.log(moved), 0)[number]
    return Readings.join([every.take((~is_new[every.word]).nonzero()[0]), found])


def rivals_of(
    pack: Pack, keys: Ragged, searched: Searched, is_vowel: Array
) -> tuple[Readings, Rivals]:
    """The readings, with the likely ones of like spellings added, and those worth ranking."""
    loose = loose_keys(keys, pack.manifest.alike)
    found, first_score = _with_similar(pack, loose, searched)
    twin, firsts = Index().add(found.text.hashes() + found.word)
    odds, first_odds = (
        np.bincount(twin, np.exp(x.astype(float))) for x in (found.score, first_score)
    )
    word = found.word[firsts]
    is_close = odds > np.bincount(word, odds)[word] * math.exp(-_CLOSE)
    is_close &= np.bincount(word, is_close)[word] > 1
    close, odds = found.take(firsts[is_close]), odds[is_close]
    letters = pack.alphabet.encode(close.text)
    similar = pack.similar.log_shares(loose.take(close.word), close.text)
    values = [
        np.log(odds),
        np.log(first_odds[is_close] + 1e-200),
        np.exp(similar),
        similar > -np.inf,
        close.prefix > 0,
        close.events.lengths == 0,
        *_shape_values(letters, is_vowel),
        *_lexicon_values(pack, letters),
    ]
    slots = slots_of(keys, close.word, letters, is_vowel)
    number = np.where(is_close, is_close.cumsum() - 1, -1)[twin]
    return found, Rivals(
        close.word, close.text, odds, Features(np.array(values, np.float32).T, slots), number
    )


def _with_similar(pack: Pack, loose: Ragged, searched: Searched) -> tuple[Readings, Array]:
    found, first_score, best = searched
    if not (like := pack.similar.find(loose.hashes())):
        return found, first_score
    rows = ((like.log_share > _LIKELY) & (best[like.word] > -np.inf)).nonzero()[0]
    word = like.word[rows]
    score = best[word] + like.log_share[rows]
    given = Readings.given(word, score + pack.settings.scoring.similar, like.reading.take(rows))
    return Readings.join([found, given]), np.append(first_score, score + _NOT_FOUND)


def _shape_values(letters: Ragged, is_vowel: Array) -> list[Array]:
    """How many letters, long vowels and doubled letters. A clitic may double the first."""
    data, offsets = letters
    is_doubled = data == np.roll(data, 1)
    is_doubled[offsets[:-1]] = is_doubled[np.minimum(offsets[:-1] + 1, offsets[1:] - 1)] = False
    return [letters.lengths, row_sums(is_vowel[data], offsets), row_sums(is_doubled, offsets)]


def _lexicon_values(pack: Pack, letters: Ragged) -> Iterator[Array]:
    """Scores for the word and for what may be its stem. A user's lexicon has no weights here."""
    ends, lengths = letters.offsets[1:], letters.lengths
    lexicons = [x for x, _ in pack.lexicons if x.is_lexicon]
    widest = lexicons[-1]
    for automaton in (lexicons[0], widest, next(x for x, _ in pack.lexicons if not x.is_lexicon)):
        score = automaton.log_probabilities(letters)
        yield np.maximum(score, _RAREST if automaton.is_lexicon else _RAREST_LETTER * lengths)
        yield score > -np.inf
    for head, tail in ((1, 0), (0, 1), (0, 2)):
        size = np.maximum(lengths - head - tail, 0)
        stems = letters.spans(ends - np.minimum(size + tail, lengths), size)
        yield np.maximum(widest.log_probabilities(stems), _RAREST)
