"""A script's letters, numbered as the automata number them."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged, offsets_of
from deroman.models.language.automaton import MAX_LETTERS
from deroman.models.language.folding import Folding

STRANGER = MAX_LETTERS + 1
"""The number of any character outside the alphabet: no automaton has a path for it."""


def code_points(strings: Ragged) -> Ragged:
    """UTF-8 strings as rows of code points."""
    if strings.data.max(initial=0) < 0x80:
        return strings
    points = np.frombuffer(strings.data.tobytes().decode().encode("utf-32-le"), np.uint32)
    return Ragged(points, offsets_of((strings.data & 0xC0) != 0x80)[strings.offsets])


def utf8(points: Ragged) -> Ragged:
    """Rows of code points as UTF-8 strings."""
    wide = points.data.astype(np.uint32, copy=False)
    data = np.frombuffer(bytearray(wide.tobytes().decode("utf-32-le"), "utf-8"), np.uint8)
    starts = np.append(np.flatnonzero((data & 0xC0) != 0x80), len(data))
    return Ragged(data, starts[points.offsets])


class Alphabet:
    """`variants` are letters that writers put for one another, such as ё and е."""

    def __init__(self, letters: str, variants: Mapping[str, str] | None = None) -> None:
        self.letters = letters
        self.variants = dict(variants or {})

    def __len__(self) -> int:
        return len(self.letters)

    def number(self, letter: str) -> int:
        return self.letters.index(letter) + 1

    def encode(self, words: Ragged) -> Ragged:
        """Strings as letter numbers. A variant that is no letter itself takes its letter's."""
        points = code_points(words)
        return Ragged(self._numbers.take(points.data, mode="clip"), points.offsets)

    def decode(self, words: Ragged) -> Ragged:
        points = np.array([0, *map(ord, self.letters)], np.uint32)
        return utf8(Ragged(points[words.data], words.offsets))

    def fold(self, words: Ragged) -> Ragged:
        """Strings with each variant replaced by its plain letter."""
        return self.folding.of(words)

    @cached_property
    def folding(self) -> Folding:
        return Folding.of_letters(self.variants)

    @cached_property
    def _numbers(self) -> Array:
        numbers = np.full(max(map(ord, [*self.letters, *self.variants])) + 2, STRANGER, np.uint8)
        for variant, plain in self.variants.items():
            numbers[ord(variant)] = self.number(plain)
        numbers[list(map(ord, self.letters))] = np.arange(1, len(self) + 1)
        return numbers
