"""Remembers each distinct word's candidates, so that it is searched for only once."""

import threading
from collections import deque
from functools import partial
from typing import Any

import numpy as np

from deroman.models.arrays.growing import GrowingArray, GrowingRagged
from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.language.word_model import UNKNOWN
from deroman.normalize.candidates.generator import CandidateGenerator
from deroman.normalize.candidates.records import CODE, CODE_ROW, Candidates, Profiles
from deroman.normalize.threads import map_ahead

_CHUNK = 2048


class CandidateCache:
    def __init__(self, generator: CandidateGenerator, threads: int) -> None:
        self._generator, self._threads = generator, threads
        self._index = Index()
        self._lock = threading.Lock()
        self._first = GrowingArray(np.int64, CODE_ROW + 1)
        self._flat = [
            GrowingArray(t) for t in (np.float32, np.uint8, np.int32, np.int32, np.float32)
        ]
        self._text, self._events = GrowingRagged(np.uint8), GrowingRagged(np.int16)
        self._profiles = GrowingArray(np.float32), GrowingArray(np.uint8)
        for column, value in zip(self._flat, (0, CODE, UNKNOWN, UNKNOWN, 0), strict=True):
            column.extend(np.array([value]))
        self._text.extend(Ragged.of([""]))
        self._events.extend(Ragged.of([""]))

    @property
    def size(self) -> int:
        return int(self._first.values[-1])

    def look_up(self, keys: Ragged, hashes: Array) -> tuple[Array, Candidates, Profiles]:
        """Each key's word number, and all words' candidates. New keys are searched for now."""
        with self._lock:
            numbers = self._index.find(hashes)
        missing = (numbers < 0).nonzero()[0]
        if len(missing):
            new = missing[Index().add(hashes[missing])[1]]
            if len(new) > _CHUNK:
                # Words that begin alike walk the same parts of the lexicons, still cached.
                new = new[_beginnings(keys, new).argsort()]
            chunks = (new[start : start + _CHUNK] for start in range(0, len(new), _CHUNK))
            deque(map_ahead(partial(self._learn, keys, hashes), chunks, self._threads), maxlen=0)
        with self._lock:
            numbers[missing] = self._index.find(hashes[missing])
            columns: tuple[Any, ...] = (self._first, *self._flat, self._text, self._events)
            profiles = Profiles._make(column.values for column in self._profiles)
            return numbers, Candidates._make(column.values for column in columns), profiles

    def _learn(self, keys: Ragged, hashes: Array, rows: Array) -> None:
        with self._lock:  # another thread may have come to some of them first
            rows = rows[self._index.find(hashes[rows]) < 0]
        if len(rows):
            found = self._generator.generate(keys.take(rows))
            with self._lock:
                self._keep(*found, hashes[rows])

    def _keep(self, found: Candidates, profiles: Profiles, hashes: Array) -> None:
        self._first.extend(self.size + found.first[1:])
        for column, values in zip(
            (*self._flat, *self._profiles), (*found[1:-2], *profiles), strict=True
        ):
            column.extend(values)
        self._text.extend(found.text)
        self._events.extend(found.events)
        # A word that another thread has added meanwhile is numbered under a key that no word has.
        self._index.add(hashes + (self._index.find(hashes) >= 0) * self._index.size)


def _beginnings(keys: Ragged, rows: Array) -> Array:
    """Some keys' first eight bytes, as numbers that sort as they do."""
    at = np.minimum(keys.offsets[rows, None] + np.arange(8), keys.offsets[rows + 1, None] - 1)
    return np.asarray(keys.data[at].view(">u8").ravel(), np.uint64)
