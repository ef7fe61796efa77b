"""Tables of whole typed words and phrases with their readings: what letters alone cannot tell."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from deroman.models.arrays.files import load_arrays, read_lines, save_arrays
from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged, offsets_of, ranges
from deroman.models.errors import DeromanError

WORDS = Path(__file__).parents[1] / "data" / "words"
LATIN = "="
"""The reading of a word that stays as typed."""
JOINS = "+"
"""Ends a reading that is written together with the next word."""
LONGEST_PHRASE = 4
_NEXT_READING = 0.25

Rank = TypeVar("Rank", float, Array)
Entries = dict[str, dict[str, float]]
"""Typed words, most frequent first, each with its readings' shares."""


def read_entries(path: Path) -> Entries:
    """Rows of `typed<TAB>reading|reading`, the likeliest first. A third cell may weigh them."""
    entries: Entries = {}
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip() or line.startswith("#"):
            continue
        typed, readings, listed, *_ = *line.split("\t"), "", ""
        if not readings.strip():
            raise DeromanError(f"{path}, line {number}: expected a word, a tab and its readings")
        ranked = list(dict.fromkeys(filter(None, map(str.strip, readings.split("|")))))
        weights = [_NEXT_READING**rank for rank in range(len(ranked))]
        if listed.strip():
            weights = [float(x) if x.strip().isdecimal() else 0 for x in listed.split("|")]
            if len(weights) != len(ranked) or not all(weights):
                raise DeromanError(f"{path}, line {number}: expected a count for each reading")
        entries.setdefault(typed.strip().lower(), shares(dict(zip(ranked, weights, strict=True))))
    return entries


def shares(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}


def zipf(rank: Rank) -> Rank:
    """A word's share of running text, guessed from its rank."""
    share: Rank = 0.1 / (rank + 10)
    return share


def by_frequency(entries: Entries) -> Iterator[tuple[str, str, float]]:
    """Each typed word and reading with its share of running text."""
    for rank, (typed, readings) in enumerate(entries.items()):
        for reading, share in readings.items():
            yield typed, reading, share * zipf(rank)


class TableRows(NamedTuple):
    """A row for each reading of each word that was looked up."""

    word: Array
    rank: Array
    reading: Ragged
    log_share: Array


class WordTable:
    def __init__(self, typed: Ragged, offsets: Array, readings: Ragged, log_share: Array) -> None:
        self.typed, self.offsets = typed, offsets
        self.readings, self.log_share = readings, log_share
        self.index = Index(typed.hashes())

    @classmethod
    def of(cls, entries: Entries) -> "WordTable":
        rows = [row for readings in entries.values() for row in readings.items()]
        return cls(
            Ragged.of(entries),
            offsets_of(np.array([len(readings) for readings in entries.values()], np.int64)),
            Ragged.of(reading for reading, _ in rows),
            np.log(np.array([share for _, share in rows], np.float32)),
        )

    @classmethod
    def load(cls, path: Path) -> "WordTable":
        return cls(*load_arrays(path, "typed", "offsets", "readings", "log_share"))

    def save(self, path: Path) -> None:
        save_arrays(
            path,
            typed=self.typed,
            offsets=self.offsets,
            readings=self.readings,
            log_share=self.log_share,
        )

    def entries(self) -> Entries:
        rows = list(zip(self.readings.to_list(), np.exp(self.log_share).tolist(), strict=True))
        spans: Iterable[tuple[int, int]] = zip(self.offsets, self.offsets[1:], strict=False)
        return {
            typed: dict(rows[start:end])
            for typed, (start, end) in zip(self.typed.to_list(), spans, strict=True)
        }

    def find(self, hashes: Array) -> TableRows | None:
        word, entry, rows = self._rows(hashes)
        if not len(word):
            return None
        return TableRows(word, entry, self.readings.take(rows), self.log_share[rows])

    def log_shares(self, typed: Ragged, readings: Ragged) -> Array:
        """For pairs of a typed word and a reading; minus infinity for those not in the table."""
        pair, _, rows = self._rows(typed.hashes())
        is_same = self._reading_hashes[rows] == readings.hashes()[pair]
        found = np.full(typed.size, -np.inf, np.float32)
        found[pair[is_same]] = self.log_share[rows[is_same]]
        return found

    def _rows(self, hashes: Array) -> tuple[Array, Array, Array]:
        """For each reading of each of the words: the word's place, its entry, and the reading's."""
        entry = self.index.find(hashes)
        word = (entry >= 0).nonzero()[0]
        starts = self.offsets[entry[word]]
        counts = self.offsets[entry[word] + 1] - starts
        word = word.repeat(counts)
        return word, entry[word], ranges(starts, counts)

    @cached_property
    def _reading_hashes(self) -> Array:
        return self.readings.hashes()

    @cached_property
    def phrases(self) -> list[str]:
        spaced = np.flatnonzero(self.typed.data == ord(" "))
        return self.typed.take(self.typed.offsets.searchsorted(spaced, "right") - 1).to_list()
