"""Trains the rankers of a script's languages together, on words that their tables lack."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.ranker import SLOTS, Features, Ranker
from deroman.models.language.word_table import LATIN, Entries, WordTable
from deroman.models.pack import Pack
from deroman.normalize.candidates.generator import CandidateGenerator
from deroman.normalize.candidates.respelling import Respeller

_STEPS = 80
_RATE = 0.08
# Penalties on squared weights: those that all lessons share, and what each lesson adds to them.
_SHARED_PENALTY, _OWN_PENALTY = 2.0, 4.0
_OWN_VALUE_PENALTY = 30.0


class Lesson(NamedTuple):
    """The readings of one source's words, by word."""

    word: Array
    features: Features
    is_right: Array
    weight: float


def vowel_letters(pack: Pack) -> Array:
    """By letter number: whether it is mostly typed as a vowel."""
    emission = pack.emission(pack.styles[0])
    as_vowel = [typed[:1] in tuple("aeiouyw") for typed in emission.typed]
    is_vowel: Array = np.bincount(emission.letter, emission.base * as_vowel, 256) > 0.5
    return is_vowel


def lesson_of(pack: Pack, entries: Entries, is_vowel: Array, weight: float) -> Lesson:
    """A word teaches if some of its readings are within a letter of the right one, but not all."""
    known = set(pack.table_words())
    right = {typed: next(iter(readings)) for typed, readings in entries.items()}
    right = {typed: x for typed, x in right.items() if typed not in known and x != LATIN}
    style = pack.styles[0]
    generator = CandidateGenerator(
        pack, pack.manifest.styles[style], pack.emission(style), WordTable.of({}), Respeller({})
    )
    rivals = generator.rivals(Ragged.of(right), is_vowel)
    got, wanted = (
        [text.replace(" ", "") for text in pack.alphabet.fold(texts).to_list()]
        for texts in (rivals.text, Ragged.of(right.values()).take(rivals.word))
    )
    distance = np.array(list(map(Levenshtein.distance, got, wanted)), np.int64)
    least = np.full(len(right), 1)
    np.minimum.at(least, rivals.word, distance)
    is_right = distance == least[rivals.word]
    rows = np.flatnonzero(np.bincount(rivals.word, is_right)[rivals.word])
    word = np.unique(rivals.word[rows], return_inverse=True)[1]
    return Lesson(word, Features(*(x[rows] for x in rivals.features)), is_right[rows], weight)


def train_rankers(lessons: Sequence[Lesson], is_vowel: Array) -> list[Ranker]:
    """One for each lesson, and last the one that they share. Sources differ in conventions."""
    size = lessons[0].features.values.shape[1]
    used = np.unique(np.concatenate([x.features.slots.ravel() for x in lessons]))
    slots = [used.searchsorted(x.features.slots) for x in lessons]
    weights, mean, square = np.zeros((3, len(lessons) + 1, size + len(used)))
    penalty = np.full(weights.shape, _OWN_PENALTY)
    penalty[-1], penalty[:-1, :size] = _SHARED_PENALTY, _OWN_VALUE_PENALTY
    weights[-1, 0] = 0.5  # of the first value, which is the score so far
    for step in range(1, _STEPS + 1):
        gradient = penalty * weights
        for number, lesson in enumerate(lessons):
            own, values = weights[number] + weights[-1], lesson.features.values
            error = _error(lesson, values @ own[:size] + own[size:][slots[number]].sum(axis=1))
            each = np.bincount(
                slots[number].ravel(), error.repeat(slots[number].shape[1]), len(used)
            )
            gradient[[number, -1]] += np.concatenate([error @ values, each])
        mean += 0.2 * (gradient - mean)
        square += max(0.02, 1 / step) * (gradient**2 - square)
        weights -= _RATE * (1 - step / (_STEPS + 1)) * mean / np.sqrt(square + 0.1)
    weights[:-1] += weights[-1]
    every = np.zeros((len(weights), SLOTS), np.float32)
    every[:, used] = weights[:, size:]
    return [Ranker(x[:size], y, is_vowel) for x, y in zip(weights, every, strict=True)]


def _error(lesson: Lesson, scores: Array) -> Array:
    """The gradient, by each reading's score, of the right ones' negative log probability."""
    odds, word = np.exp(scores), lesson.word
    right = odds * lesson.is_right
    error: Array = odds / np.bincount(word, odds)[word] - right / np.bincount(word, right)[word]
    return lesson.weight * error
