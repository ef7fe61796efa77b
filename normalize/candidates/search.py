"""Beam search for the native words that a typed word may stand for."""

import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged, offsets_of
from deroman.models.channel.emission import Emission
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.automaton import LONGEST_WORD, Automaton
from deroman.normalize.candidates.beam import LONGEST_KEY, Beam, Channel, Found, search_keys

_LONGEST_TEXT = 4 * LONGEST_WORD + 2 * LONGEST_KEY


class Prefix(NamedTuple):
    """A proclitic: `typed` stands for `text` followed by a word that begins with `letters`."""

    typed: str
    text: str
    letters: str
    score: float


class Readings(NamedTuple):
    """A row for each reading of each word."""

    word: Array
    score: Array  # log P(native) + log P(typed | native)
    prefix: Array  # counted from 1; 0 for none
    text: Ragged
    events: Ragged

    @classmethod
    def given(cls, word: Array, score: Array, text: Ragged) -> "Readings":
        """Readings that no search found, and that therefore have no alignment."""
        events = Ragged(np.empty(0, np.int16), np.zeros(len(word) + 1, np.int64))
        return cls(word, score.astype(np.float32), np.zeros(len(word), np.int16), text, events)

    @classmethod
    def join(cls, parts: Sequence["Readings"]) -> "Readings":
        if len(parts) == 1:
            return parts[0]
        word, score, prefix, text, events = zip(*parts, strict=True)
        flat = np.concatenate(word), np.concatenate(score), np.concatenate(prefix)
        return cls(*flat, Ragged.join(text), Ragged.join(events))

    def take(self, rows: Array) -> "Readings":
        flat = self.word[rows], self.score[rows], self.prefix[rows]
        return Readings(*flat, self.text.take(rows), self.events.take(rows))


def written_letters(emission: Emission, alphabet: Alphabet, slips: Mapping[str, str]) -> list[str]:
    """What each event writes: its letter, unless it is a writer's slip that is kept as such."""
    letters = ["", *alphabet.letters]
    return [
        slips.get(name, letters[number])
        for name, number in zip(emission.names(alphabet), emission.letter.tolist(), strict=True)
    ]


class Searcher:
    def __init__(
        self,
        emission: Emission,
        alphabet: Alphabet,
        prefixes: Sequence[Prefix] = (),
        slips: Mapping[str, str] | None = None,
    ) -> None:
        prefixes = [Prefix("", "", "", 0.0), *prefixes]
        typed = Ragged.of([*emission.typed, *(prefix.typed for prefix in prefixes)])
        written = written_letters(emission, alphabet, slips or {})
        first = np.where(typed.lengths, typed.data.take(typed.offsets[:-1], mode="clip"), 0)
        empty = np.flatnonzero(typed.lengths[: len(emission.spelling)] == 0)
        untyped = np.full(64, -1, np.int16)
        untyped[emission.letter[empty]], first[empty] = empty, 255  # no key holds that byte
        self._own = threading.local()  # each thread's beams, kept between calls
        self._channel = Channel(
            typed,
            Ragged.of([*written, *(prefix.text + prefix.letters for prefix in prefixes)]),
            Ragged(first.argsort(kind="stable"), offsets_of(np.bincount(first, minlength=256))),
            untyped,
            sum(1 << letter for letter in emission.letter[empty].tolist()),
            emission.letter,
            *emission.log_tables,
            np.array([prefix.score for prefix in prefixes], np.float32),
            alphabet.encode(Ragged.of(prefix.letters for prefix in prefixes)),
        )

    def search(
        self,
        keys: Ragged,
        automaton: Automaton,
        floors: Array,
        beam: int,
        margin: float,
        byte_cost: float = 0.0,
        roots: Array | None = None,
    ) -> Readings:
        """Each key's best readings, each with its best alignment.

        Readings under the key's floor are not sought, nor those that fall `margin` behind another.
        `byte_cost` is the least that each byte still to be read is assumed to cost.
        """
        most = keys.size * beam
        found = Found(
            np.empty(most, np.int64),
            np.empty(most, np.float32),
            np.empty(most, np.int16),
            Ragged(np.empty(most * _LONGEST_TEXT, np.uint8), np.zeros(most + 1, np.int64)),
            Ragged(np.empty(most * (2 * LONGEST_WORD + 1), np.int16), np.zeros(most + 1, np.int64)),
        )
        if roots is None:
            roots = np.full(keys.size, automaton.start, np.int64)
        beams = vars(self._own).setdefault("beams", {})
        if (beam, margin, byte_cost) not in beams:
            beams[beam, margin, byte_cost] = Beam.empty(
                len(self._channel.letter), beam, margin, byte_cost
            )
        scratch = beams[beam, margin, byte_cost]
        count = search_keys(
            keys, roots, floors, automaton.nodes, automaton.links, self._channel, scratch, found
        )
        flat = found.word[:count], found.score[:count], found.prefix[:count]
        return Readings(*flat, found.text.slice(0, count), found.events.slice(0, count))
