"""Remembers each distinct word's candidates, so that it is searched for only once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Column, Index, Ragged
from deroman.normalize.candidates.generator import Proposals, Proposer

_CHUNK = 4096


class Candidates(NamedTuple):
    """Those of word `w` are rows `first[w]` to `first[w + 1]`. Columns are as in `Proposals`."""

    first: Array
    score: Array
    kind: Array
    first_word: Array
    last_word: Array
    fluency: Array
    text: Ragged
    events: Ragged


def _beginnings(keys: Ragged, rows: Array) -> Array:
    """Some keys' first eight bytes, as numbers that sort as they do."""
    at = np.minimum(keys.offsets[rows, None] + np.arange(8), keys.offsets[rows + 1, None] - 1)
    return np.asarray(keys.data[at].view(">u8").ravel(), np.uint64)


class CandidateCache:
    def __init__(self, proposer: Proposer, threads: int) -> None:
        self._proposer, self._threads = proposer, threads
        self._index = Index()
        self._lock = threading.Lock()
        self._first = Column(np.int64, 0)
        self._flat = [Column(t) for t in (np.float32, np.uint8, np.int32, np.int32, np.float32)]
        self._ragged = [(Column(t), Column(np.int64, 0)) for t in (np.uint8, np.int16)]

    @property
    def size(self) -> int:
        return len(self._flat[0].values)

    def numbers(self, keys: Ragged, hashes: Array) -> Array:
        """Each key's word number. New keys are searched for now."""
        with self._lock:
            numbers = self._index.find(hashes)
            missing = (numbers < 0).nonzero()[0]
            if len(missing):
                fresh, firsts = Index().add(hashes[missing])
                if len(firsts) > _CHUNK:
                    # Words that begin alike walk the same parts of the lexicons, still cached.
                    order = _beginnings(keys, missing[firsts]).argsort()
                    fresh, firsts = order.argsort()[fresh], firsts[order]
                numbers[missing], new = self._index.size + fresh, missing[firsts]
                self._learn(keys.take(new), hashes[new])
            return numbers

    def snapshot(self) -> Candidates:
        with self._lock:
            score, kind, first_word, last_word, fluency = (x.values for x in self._flat)
            text, events = (Ragged(data.values, offsets.values) for data, offsets in self._ragged)
            first = self._first.values
            return Candidates(first, score, kind, first_word, last_word, fluency, text, events)

    def _learn(self, keys: Ragged, hashes: Array) -> None:
        starts = range(0, keys.size, _CHUNK)
        chunks = [keys.slice(start, start + _CHUNK) for start in starts]
        if len(chunks) == 1:
            self._keep(self._proposer.propose(keys), hashes)
            return
        with ThreadPoolExecutor(self._threads) as pool:
            for start, found in zip(starts, pool.map(self._proposer.propose, chunks), strict=True):
                self._keep(found, hashes[start : start + _CHUNK])

    def _keep(self, found: Proposals, hashes: Array) -> None:
        self._first.extend_offsets(np.bincount(found.word, minlength=len(hashes)))
        for column, values in zip(self._flat, found[1:6], strict=True):
            column.extend(values)
        for (data, offsets), rows in zip(self._ragged, found[6:], strict=True):
            data.extend(rows.data)
            offsets.extend_offsets(rows.lengths)
        self._index.add(hashes)
