"""The emission model: how a native word is typed, letter by letter.

Before each letter, and after the last, is a gap that may hold typed vowels which the script leaves
out. Then the letter is typed as one of its spellings, which may be empty. Spellings and
insertions are the model's events; `letter` is 0 for the insertions, whose first is empty.

    P(spelling  | letter, previous letter, whether the gap was filled, whether the letter is last)
    P(insertion | previous letter, next letter, whether the gap before was filled)
"""

import heapq
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from deroman.models.arrays.files import load_arrays, save_arrays
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.language.alphabet import Alphabet

LONGEST_SPELLING = 7  # schtsch


@dataclass(frozen=True, eq=False)
class Emission:
    typed: list[str]
    letter: Array  # [event], sorted, with the insertions last
    spelling: Array  # [spelling, previous letter, gap filled, last]
    insertion: Array  # [insertion, previous letter, next letter, gap before filled]
    base: Array  # [event]: its probability given only its letter, in ordinary text

    @classmethod
    def load(cls, path: Path) -> "Emission":
        typed, letter, (size,), base, *tables = load_arrays(
            path, "typed", "letter", "size", "usual", "spelling", "filler"
        )
        spelling, insertion = (np.exp(table / -64.0) for table in tables)
        shaped = spelling.reshape(-1, size, 2, 2), insertion.reshape(-1, size, size, 2)
        return cls(typed.to_list(), letter, *shaped, base)

    def save(self, path: Path) -> None:
        spelling, insertion = (
            np.rint(-64 * np.log(np.maximum(table, 1e-30))).astype(np.int16).ravel()
            for table in (self.spelling, self.insertion)
        )
        save_arrays(
            path,
            typed=Ragged.of(self.typed),
            letter=self.letter,
            size=np.array([self.insertion.shape[1]]),
            spelling=spelling,
            filler=insertion,
            usual=self.base,
        )

    @property
    def has_gaps(self) -> bool:
        return len(self.insertion) > 1

    def names(self, alphabet: Alphabet) -> list[str]:
        """Each event as its letter, a space and its spelling."""
        letters = ["", *alphabet.letters]
        return [f"{letters[n]} {t}" for n, t in zip(self.letter.tolist(), self.typed, strict=True)]

    @cached_property
    def log_tables(self) -> tuple[Array, Array]:
        """`spelling` and `insertion` as logarithms, with the event last, for the search."""
        spelling, insertion = (
            np.log(np.ascontiguousarray(np.moveaxis(table, 0, -1), np.float32).clip(1e-30))
            for table in (self.spelling, self.insertion)
        )
        return spelling, insertion

    def likeliest_typings(self, word: Array, limit: int) -> list[tuple[str, float]]:
        """Ways to type a word of letter numbers, with their probabilities."""
        insertions = list(enumerate(self.typed[len(self.spelling) :]))
        beam = {("", 0): 1.0}
        for at, (before, letter) in enumerate(zip([0, *word], [*word, 0], strict=True)):
            last = int(at == len(word) - 1)
            events: list[int] = np.flatnonzero(self.letter == letter).tolist() if letter else []
            grown: dict[tuple[str, int], float] = defaultdict(float)
            for (text, was_filled), probability in beam.items():
                for insertion, vowel in insertions:
                    reach = probability * self.insertion[insertion, before, letter, was_filled]
                    filled = int(insertion > 0)
                    if not letter:
                        grown[text + vowel, 0] += float(reach)
                    for event in events if reach > probability / 100 else []:
                        chance = reach * self.spelling[event, before, filled, last]
                        grown[text + vowel + self.typed[event], filled] += chance
            beam = dict(heapq.nlargest(2 * limit + 8, grown.items(), key=lambda item: item[1]))
        return [(text, probability) for (text, _), probability in beam.items() if text][:limit]

    def sample(self, words: Ragged, random: np.random.Generator) -> list[str]:
        """Type each word of letter numbers once, at random."""
        texts = np.full(words.size, "", object)
        typed, spellings = np.array(self.typed, object), len(self.spelling)
        before, filled = np.zeros((2, words.size), np.int64)

        def draw(table: Array) -> Array:
            cumulative = table.cumsum(axis=0)
            drawn: Array = (cumulative < random.random(table.shape[1]) * cumulative[-1]).sum(axis=0)
            return drawn

        lengths = words.lengths
        for at in range(lengths.max() + 1):
            rows = np.flatnonzero(lengths >= at)
            left = lengths[rows] - at
            letter = np.where(left, words.data.take(words.offsets[rows] + at, mode="clip"), 0)
            insertion = draw(self.insertion[:, before[rows], letter, filled[rows]])
            texts[rows] += typed[spellings + insertion]
            filled[rows] = insertion > 0
            for number in np.unique(letter[letter > 0]):
                same, events = rows[letter == number], np.flatnonzero(self.letter == number)
                last = (lengths[same] == at + 1).astype(int)
                event = draw(self.spelling[events][:, before[same], filled[same], last])
                texts[same] += typed[events[event]]
            before[rows] = letter
        return list(texts)

    def count(self, paths: Ragged, weights: Array) -> tuple[Array, Array]:
        """Weighted counts, shaped like `spelling` and `insertion`, of words' events."""
        events, weights = paths.data.astype(np.int64), weights.repeat(paths.lengths)
        stride, spellings = 1 + self.has_gaps, len(self.spelling)
        row = paths.row_of_each()
        position = np.arange(len(events)) - paths.offsets[row]
        remaining = paths.lengths[row] - position - 1

        def neighbour(values: Array, shift: int) -> Array:
            inside = (position >= -shift) & (remaining >= shift)
            return np.where(inside, np.roll(values, -shift), 0)

        letter, filled = self.letter[events], events > spellings
        spelled = (events, neighbour(letter, -stride), neighbour(filled, -1), remaining < stride)
        fills = (events - spellings, neighbour(letter, -1), neighbour(letter, 1))
        counts = np.zeros(self.spelling.shape), np.zeros(self.insertion.shape)
        for table, cells, chosen in (
            (counts[0], spelled, letter > 0),
            (counts[1], (*fills, neighbour(filled, -2)), letter == 0),
        ):
            np.add.at(table, tuple(x[chosen].astype(np.int64) for x in cells), weights[chosen])
        return counts

    def fitted(self, counts: tuple[Array, Array], strength: float) -> "Emission":
        """The M-step: the posterior mean with this model as `strength` Dirichlet counts a letter.

        Contexts are pooled first and told apart step by step, so that rare ones borrow from
        their like.
        """
        spellings, scale = len(self.spelling), max(strength / 100, 1)
        before, filled, last = np.indices(self.spelling.shape[1:])
        place = (before == 0) * 4 + filled * 2 + last
        spelling = self.spelling
        for cells, weight in (
            (before * 0, strength),
            (place, 12 * scale),
            (before * 8 + place, 25 * scale),
        ):
            spelling = _posterior(spelling, counts[0], self.letter[:spellings], cells, weight)
        before, after, filled = np.indices(self.insertion.shape[1:])
        place = (before == 0) * 4 + filled * 2 + (after == 0)
        insertion = self.insertion
        steps: tuple[tuple[Any, float], ...] = (
            (place, strength),
            (after * 8 + place, 20),
            (before * 8 + place, 40),
            ((before * 64 + after) * 8 + place, 30),
        )
        for cells, weight in steps:
            insertion = _posterior(insertion, counts[1], self.letter[spellings:], cells, weight)
        seen = np.concatenate([table.sum(axis=(1, 2, 3)) for table in counts])
        base = (seen + strength * self.base) / (_by_letter(seen, self.letter) + strength)
        return replace(self, spelling=spelling, insertion=insertion, base=base)

    def without_rare(self, minimum: float) -> "Emission":
        """Drop events that are unlikely everywhere: they only slow the search."""
        spellings = len(self.spelling)
        peak = np.concatenate([x.max(axis=(1, 2, 3)) for x in (self.spelling, self.insertion)])
        kept = (self.base >= minimum) | (peak >= 30 * minimum)
        kept[spellings] = True
        letter, base = self.letter[kept], self.base[kept]
        spelling, insertion = self.spelling[kept[:spellings]], self.insertion[kept[spellings:]]
        return Emission(
            [typed for typed, keep in zip(self.typed, kept, strict=True) if keep],
            letter,
            normalized(spelling, letter[letter > 0]),
            normalized(insertion, letter[letter == 0]),
            normalized(base, letter),
        )


def _by_letter(values: Array, letter: Array) -> Array:
    """For each event, the sum over the events of its letter."""
    totals = np.zeros((letter.max() + 1, *values.shape[1:]))
    np.add.at(totals, letter, values)
    return totals[letter]


def normalized(weights: Array, letter: Array) -> Array:
    probabilities: Array = weights / np.maximum(_by_letter(weights, letter), 1e-300)
    return probabilities


def _posterior(prior: Array, counts: Array, letter: Array, cells: Any, strength: float) -> Array:
    """Move `prior` toward `counts`, by the same factor in all contexts of one cell."""
    cell = np.unique(cells, return_inverse=True)[1].ravel()

    def pooled(table: Array) -> Array:
        rows = table.reshape(len(table), -1)
        return np.stack([np.bincount(cell, row) for row in rows])[:, cell].reshape(table.shape)

    trials = _by_letter(counts, letter) + 1e-9
    expected = pooled(trials * prior) / pooled(trials)
    factor = pooled(counts) / np.maximum(expected, 1e-30) + strength
    return normalized(prior * factor, letter)
