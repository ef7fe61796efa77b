"""Which posts were kept lately, so that a second find does not count as new."""

import numpy as np
from numpy.typing import NDArray

from deroman.crawler.posts import fingerprint

# Older ones may be fetched and handed over again; the store then drops them as repeats.
CAPACITY = 500_000


class Seen:
    """Fingerprints of the latest names added, in bounded memory."""

    def __init__(self, saved: bytes = b"") -> None:
        self._settle(np.frombuffer(saved, "<i8"))

    def _settle(self, oldest_first: NDArray[np.int64]) -> None:
        self._settled = oldest_first[-CAPACITY:]
        self._sorted = np.sort(self._settled)
        self._fresh: dict[int, None] = {}

    def __contains__(self, name: str) -> bool:
        mark = fingerprint(name)
        place = self._sorted.searchsorted(mark)
        return mark in self._fresh or mark in self._sorted[place : place + 1]

    def add(self, name: str) -> None:
        self._fresh[fingerprint(name)] = None

    def pack(self) -> bytes:
        self._settle(np.concatenate([self._settled, np.array(list(self._fresh), "<i8")]))
        return self._settled.astype("<i8").tobytes()
