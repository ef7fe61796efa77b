"""A writer's spellings as a table with a row for each typed string and a column for each letter.

Column 0 is for the gaps. Unlike a pack's emission model, the table has room for any spelling.
"""

import string
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from deroman.models.arrays.ragged import Array
from deroman.models.channel.emission import Emission
from deroman.models.channel.schools import Event, SchoolMixture, believe, school_spellings
from deroman.models.pack import Pack

# The prior probability that a letter is typed as something that no one is known to type for it.
_LETTER_FLOOR, _SIGN_FLOOR, _SEQUENCE_FLOOR = 4e-4, 2e-3, 2e-4
_STRENGTH, _GAP_STRENGTH = 3.0, 100.0  # the prior, as counts for each letter and for the gaps
UNUSUAL = 0.03
"""A pack's share of a spelling, under which it is a habit of few."""


def _floors(typed: list[str], has_gaps: bool, letters: int) -> Array:
    floors = np.zeros((len(typed), letters))
    floors[:, 1:] = np.fromiter(map(_floor, typed), float)[:, None]
    if has_gaps:
        floors[:, 0] = floors[:, 1] * [len(text) == 1 and not text.isalpha() for text in typed]
    return floors


def _floor(typed: str) -> float:
    if len(typed) > 1:
        return _SEQUENCE_FLOOR / 5.0 ** (len(typed) - 2)
    return _LETTER_FLOOR if typed in string.ascii_lowercase else _SIGN_FLOOR


class _Usual:
    """The rows that all writers of a pack share: its spellings, and its schools'."""

    def __init__(self, pack: Pack) -> None:
        style = pack.styles[0]
        self.emission = emission = pack.emission(style)
        self.tables = [np.exp(table) for table in emission.log_tables]  # with the event last
        self.letters = ["", *pack.alphabet.letters]
        schools = pack.manifest.styles[style].schools
        taught = [typed for spellings in school_spellings(schools) for _, typed in spellings]
        self.typed = list(dict.fromkeys(["", *emission.typed, *taught]))
        cells = list(map(self.typed.index, emission.typed)), emission.letter
        self.event = np.full((len(self.typed), len(self.letters)), -1)
        self.base = np.zeros(self.event.shape)
        self.event[cells], self.base[cells] = np.arange(len(emission.typed)), emission.base
        events = [(letter, typed) for typed in self.typed for letter in self.letters]
        group = np.arange(len(events)) % len(self.letters)
        self.schools = SchoolMixture(schools, events, group).around(self.base.ravel() + 1e-4)


_usual = lru_cache(16)(_Usual)


class Grid:
    """`free` are the typed strings that may stand for any letter."""

    def __init__(self, pack: Pack, free: Iterable[str]) -> None:
        self._usual = usual = _usual(pack)
        free = set(free) - {""}
        self.typed = [*usual.typed, *sorted(free.difference(usual.typed))]
        self.letters, self.rows = usual.letters, {text: at for at, text in enumerate(self.typed)}
        added = (0, len(self.typed) - len(usual.typed)), (0, 0)
        self.base = np.pad(usual.base, added)
        self._event = np.pad(usual.event, added, constant_values=-1)
        self.floor = _floors(self.typed, usual.emission.has_gaps, len(self.letters))
        self.floor[[text not in free for text in self.typed]] = 0
        self.strength = np.array([_GAP_STRENGTH] + [_STRENGTH] * (len(self.letters) - 1))

    def table(self, counts: Mapping[Event, float]) -> Array:
        table = np.zeros(self.base.shape)
        for (letter, typed), count in counts.items():
            if typed in self.rows and letter in self.letters:
                table[self.rows[typed], self.letters.index(letter)] = count
        return table

    def listed(self, table: Array, minimum: float) -> dict[Event, float]:
        cells = np.argwhere(table >= minimum).tolist()
        return {(self.letters[b], self.typed[a]): float(table[a, b]) for a, b in cells}

    def prior(self, counts: Array) -> Array:
        """What is expected of a writer with these counts: a mixture of their likely schools."""
        schools, known = self._usual.schools, len(self._usual.typed)
        belief, prior = np.empty(len(schools.log_share)), self.floor.copy()
        believe(schools, counts[:known].ravel(), belief)
        likely = belief > 1e-4
        mixture = belief[likely] @ schools.shares[likely]
        prior[:known] += np.maximum(mixture - 1e-4, 0).reshape(known, -1)
        return prior

    def posterior_mean(self, counts: Array) -> Array:
        trials = counts.sum(axis=0) + self.strength
        mean: Array = (counts + self.strength * self.prior(counts)) / trials
        return mean

    def habits(self, counts: Array, holding: Array) -> Array:
        """Which cells are a writer's main way to type a letter, rather than chance or a slip.

        `holding` counts each string in their words. One that is no single Latin letter has no other
        business there, so most of its uses must be counted.
        """
        is_letter = np.array([len(x) < 2 and (x.isalpha() or not x) for x in self.typed])
        uses = {
            x: n for x, n in zip(self.typed, counts.sum(axis=1).tolist(), strict=True) if n > 0.5
        }
        spent = [sum(n for y, n in uses.items() if x in y) if x in uses else 0 for x in self.typed]
        is_spent = is_letter | (spent > 0.4 * holding)
        is_main = counts > 0.2 * counts.sum(axis=0)
        enough = np.where(self.prior(counts) > UNUSUAL, 0.5, 1.5)
        habits: Array = is_spent[:, None] & is_main & (counts > enough)
        return habits

    def plausible(self, habits: Array) -> Array:
        """Those, the pack's own spellings, and any letter for a new sign that has proved itself."""
        is_new = np.array([not x.isalpha() and bool(x) for x in self.typed]) & habits.any(axis=1)
        plausible: Array = habits | (self.base > 0) | is_new[:, None]
        return plausible

    def respellings(self, counts: Array) -> dict[str, str]:
        """For each string that mostly stands for something unusual, the usual way to type that."""
        is_main = (counts > 0.3 * counts.sum(axis=0)) & (self.base < UNUSUAL / 2)
        rows = ((counts * is_main).sum(axis=1) > np.maximum(1.5, counts.sum(axis=1) / 2)).nonzero()[
            0
        ]
        likeliest = (counts[rows] @ np.log(self.base[1:].T + 1e-3)).argmax(axis=1) + 1
        return {self.typed[a]: self.typed[b] for a, b in zip(rows, likeliest, strict=True) if a}

    def emission(self, shares: Array) -> tuple[Emission, Array]:
        """A model with these shares, and each of its events' place in the flattened table.

        A spelling keeps the contexts that the pack knows for it, up to the pack's share.
        """
        usual, wanted = self._usual.emission, shares > 1e-6
        wanted[0, 0] = True
        letter, row = np.roll(wanted, -1, axis=1).T.nonzero()  # by letter, the gaps last
        letter = (letter + 1) % len(self.letters)
        share, base, event = shares[row, letter], self.base[row, letter], self._event[row, letter]
        kept, added = (
            np.minimum(share / (base + 1e-30), 1) * (event >= 0),
            np.maximum(share - base, 0),
        )

        def mixed(table: Array, events: Array, first: int) -> Array:
            mixture: Array = table.take(event[events] - first, axis=-1, mode="clip")
            mixture *= kept[events].astype(np.float32)
            mixture += added[events].astype(np.float32)
            return np.moveaxis(mixture, -1, 0)

        spelling = mixed(self._usual.tables[0], letter > 0, 0)
        insertion = mixed(self._usual.tables[1], letter == 0, len(usual.spelling))
        typed = [self.typed[at] for at in row.tolist()]
        emission = Emission(typed, letter.astype(np.uint8), spelling, insertion, share)
        return emission, row * len(self.letters) + letter
