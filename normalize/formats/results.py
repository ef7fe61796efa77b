"""Between files and the converter, which want batches of different sizes."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from deroman.models.errors import DeromanError
from deroman.normalize.converter import Converter
from deroman.normalize.decoding.word_types import WORDS
from deroman.normalize.formats.input_file import BLOCK_BYTES
from deroman.normalize.formats.tables.table import RESULTS, Texts
from deroman.normalize.options import Options
from deroman.normalize.progress import Progress

_MIN_BATCH_BYTES = BLOCK_BYTES // 4
_CHANGED = "the input changed while it was being converted; convert a copy of it"


class ResultStream:
    """Reads all the texts when made, so that bad input is found before anything is written.

    Calling it gives the results for the next so many texts.
    """

    def __init__(self, texts: Iterable[Texts], options: Options) -> None:
        self._progress = Progress("converting", None, "post")
        self._schema = RESULTS.append(pa.field("words", WORDS)) if options.analyze else RESULTS
        self._tables = Converter.of(options).convert_batches(_gathered(texts), self._show)
        self._ready = self._next()

    def _show(self, done: int, total: int) -> None:
        self._progress.total = total
        self._progress.advance(done - self._progress.done)

    def close(self) -> None:
        self._progress.close()

    def _next(self) -> pa.Table | None:
        posts = next(self._tables, None)
        return None if posts is None else posts.select(self._schema.names).cast(self._schema)

    def __call__(self, count: int) -> pa.Table:
        parts = []
        while count:
            if self._ready is None:
                raise DeromanError(_CHANGED)
            parts.append(self._ready.slice(0, min(count, len(self._ready))))
            count -= len(parts[-1])
            self._ready = self._ready.slice(len(parts[-1])) if not count else self._next()
        return pa.concat_tables(parts or [pa.Table.from_batches([], self._schema)])

    def check_used_up(self) -> None:
        if self._ready or self._next():
            raise DeromanError(_CHANGED)


def _gathered(batches: Iterable[Texts]) -> Iterator[Texts]:
    """Small files' texts together, since the converter works best on many at once."""
    waiting: list[Texts] = []
    size = 0
    with Progress("reading", None, "post") as progress:
        for texts, *others in batches:
            if len(texts):
                waiting.append((texts, *others))
            size += texts.nbytes
            progress.advance(len(texts))
            if size >= _MIN_BATCH_BYTES:
                yield _concatenated(waiting)
                waiting, size = [], 0
    if waiting:
        yield _concatenated(waiting)


def _concatenated(batches: list[Texts]) -> Texts:
    if len(batches) == 1:
        return batches[0]
    filled = ([pa.nulls(len(b[0]), pa.string()) if x is None else x for x in b] for b in batches)
    texts, *others = map(pa.concat_arrays, zip(*filled, strict=True))
    return texts, *others
