"""Between files and the converter, which want batches of different sizes."""

import sys
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import Any

import pyarrow as pa

from deroman.models.errors import DeromanError
from deroman.normalize.formats.source import BLOCK_BYTES
from deroman.normalize.formats.tables.table import RESULTS, Texts
from deroman.normalize.options import Options
from deroman.normalize.stream import convert_batches

_SMALLEST_BATCH_BYTES = BLOCK_BYTES // 4
_QUIET_SECONDS = 1.0
_CHANGED = "the input changed while it was being converted; convert a copy of it"


class Progress:
    """A bar on standard error, if that is a terminal and the work turns out to be long."""

    def __init__(self) -> None:
        self._show_at = monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
        self._bar: Any = None

    def __call__(self, done: int, total: int | None = None) -> None:
        if monotonic() < self._show_at or (self._bar is None and done == total):
            return
        if self._bar is None or self._bar.total != total:
            from tqdm import tqdm

            self.close()
            stage = "converting" if total else "reading"
            self._bar = tqdm(
                desc=stage, total=total, initial=done, unit=" posts", unit_scale=True, leave=False
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class ResultStream:
    """Reads all the texts when made, so that bad input is found before anything is written.

    Calling it gives the results for the next so many texts.
    """

    def __init__(self, texts: Iterable[Texts], options: Options, progress: Progress) -> None:
        self._tables = convert_batches(_gathered(texts, progress), options, progress)
        self._ready = self._next()

    def _next(self) -> pa.Table | None:
        posts = next(self._tables, None)
        return None if posts is None else posts.select(RESULTS.names).cast(RESULTS)

    def __call__(self, count: int) -> pa.Table:
        parts = []
        while count:
            if self._ready is None:
                raise DeromanError(_CHANGED)
            parts.append(self._ready.slice(0, min(count, len(self._ready))))
            count -= len(parts[-1])
            self._ready = self._ready.slice(len(parts[-1])) if not count else self._next()
        return pa.concat_tables(parts or [RESULTS.empty_table()])

    def check_used_up(self) -> None:
        if self._ready or self._next():
            raise DeromanError(_CHANGED)


def _gathered(batches: Iterable[Texts], progress: Progress) -> Iterator[Texts]:
    """Small files' texts together, since the converter works best on many at once."""
    waiting: list[Texts] = []
    size = read = 0
    for texts, authors in batches:
        if len(texts):
            waiting.append((texts, authors))
        size, read = size + texts.nbytes, read + len(texts)
        progress(read)
        if size >= _SMALLEST_BATCH_BYTES:
            yield _concatenated(waiting)
            waiting, size = [], 0
    if waiting:
        yield _concatenated(waiting)


def _concatenated(batches: list[Texts]) -> Texts:
    if len(batches) == 1:
        return batches[0]
    authors = [pa.nulls(len(t), pa.string()) if a is None else a for t, a in batches]
    return pa.concat_arrays([texts for texts, _ in batches]), pa.concat_arrays(authors)
