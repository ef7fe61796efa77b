"""Converts any amount of text in bounded memory, with each author's posts read together.

The input is spooled to disk in runs, each sorted by a hash of the author. Ranges of that hash are
converted one after another, and their results are put back into the input's order.
"""

import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from deroman.models.arrays.ragged import Array, Ragged, numbers_to_arrow, offsets_of
from deroman.normalize.adaptation.counts import add
from deroman.normalize.converter import Converter, Strings, converter_for
from deroman.normalize.options import Options

GROUP_BYTES = 3 << 20
"""Text converted at once: about half a million words."""
_RUN_BYTES = 32 << 20
_BUCKETS = 4096
_GROUPS_AT_ONCE = 2

Progress = Callable[[int, int], None]


def convert_batches(
    batches: Iterable[tuple[Strings, Strings | None]],
    options: Options,
    progress: Progress | None = None,
) -> Iterator[pa.Table]:
    """Read all the (texts, authors) batches, then yield each one's `Conversion.posts`."""
    converter = converter_for(options)
    sizes: list[int] = []
    runs = _runs(batches, options.adapt, sizes)
    first = next(runs, None)
    if first is None:
        return
    with tempfile.TemporaryDirectory(prefix="deroman-") as scratch:
        if first.nbytes <= 1.5 * GROUP_BYTES:
            results = iter([converter.convert(first["text"], first["author"]).posts])
        else:
            spool = _Spool(Path(scratch), chain([first], runs))
            del first
            results = spool.converted(converter, progress or (lambda done, total: None))
        waiting = deque(sizes)
        for result in results:
            while waiting and waiting[0] <= len(result):
                yield result.slice(0, waiting[0])
                result = result.slice(waiting.popleft())


def _runs(
    batches: Iterable[tuple[Strings, Strings | None]], adapt: bool, sizes: list[int]
) -> Iterator[pa.Table]:
    held, size = [], 0
    for texts, authors in batches:
        if authors is None or not adapt:
            authors = pa.nulls(len(texts), pa.large_string())
        columns = [
            x if x.type == pa.large_string() else x.cast(pa.large_string())
            for x in (texts, authors)
        ]
        held.append(pa.Table.from_arrays(columns, ["text", "author"]))
        sizes.append(len(texts))
        size += held[-1].nbytes
        if size >= _RUN_BYTES:
            yield pa.concat_tables(held)
            held, size = [], 0
    if held:
        yield pa.concat_tables(held)


class _Piece(NamedTuple):
    run: int
    start: int
    stop: int


class _Spool:
    def __init__(self, folder: Path, runs: Iterable[pa.Table]) -> None:
        self._folder = folder
        self._first_rows: list[Array] = []  # of each bucket, in each run
        self._bucket_bytes = np.zeros(_BUCKETS)
        for number, run in enumerate(runs):
            authors = Ragged.from_arrow(run["author"])
            rows = np.arange(len(run))
            bucket = (np.where(authors.lengths, authors.hashes(), rows) % _BUCKETS).astype(np.int16)
            order = numbers_to_arrow(bucket.argsort(kind="stable"))
            self._save(f"run-{number}", run.take(order).append_column("row", order))
            self._first_rows.append(offsets_of(np.bincount(bucket, minlength=_BUCKETS)))
            self._bucket_bytes += np.bincount(
                bucket, Ragged.from_arrow(run["text"]).lengths + 8, _BUCKETS
            )

    def converted(self, converter: Converter, progress: Progress) -> Iterator[pa.Table]:
        """Each run's results. The first group is a sample of the authors: it fits the corpus."""
        group = offsets_of(self._bucket_bytes)[:-1] // GROUP_BYTES
        bounds = [0, *(np.flatnonzero(np.diff(group)) + 1).tolist(), _BUCKETS]
        groups = list(pairwise(bounds))
        done = np.sum(self._first_rows, axis=0).tolist()  # posts before each bucket
        pieces, corpus = self._convert(groups[0], converter, None)
        pool = ThreadPoolExecutor(_GROUPS_AT_ONCE)
        try:
            results = pool.map(lambda x: self._convert(x, converter, corpus)[0], groups[1:])
            for (bucket, _), more in zip(groups[1:], results, strict=True):
                progress(done[bucket], done[-1])
                pieces += more
        finally:
            pool.shutdown(cancel_futures=True)
        progress(done[-1], done[-1])
        for number, rows in enumerate(self._first_rows):
            if not rows[-1]:  # empty batches at the very end
                continue
            own = [self._load(f"{p.run}-{p.start}") for p in pieces if p.run == number]
            order: Array = np.from_dlpack(self._load(f"run-{number}")["row"].combine_chunks())
            back = np.empty(rows[-1], np.int64)
            back[order] = np.arange(rows[-1])
            yield pa.concat_tables(own).take(numbers_to_arrow(back))

    def _convert(
        self, buckets: tuple[int, int], converter: Converter, corpus: pa.Table | None
    ) -> tuple[list[_Piece], pa.Table | None]:
        """A prolific author's group takes several turns, and habits carry over between them."""
        turns = list(self._turns(*buckets))
        habits = None
        for number, turn in enumerate(turns, 1):
            posts = pa.concat_tables(self._load(f"run-{p.run}")[p.start : p.stop] for p in turn)
            conversion = converter.convert(posts["text"], posts["author"], corpus, habits)
            result = conversion.posts
            for piece in turn:
                self._save(f"{piece.run}-{piece.start}", result[: piece.stop - piece.start])
                result = result[piece.stop - piece.start :]
            corpus = conversion.counts if corpus is None else corpus
            if number < len(turns):
                habits = add([conversion.habits] if habits is None else [habits, conversion.habits])
        return [piece for turn in turns for piece in turn], corpus

    def _turns(self, first_bucket: int, last_bucket: int) -> Iterator[list[_Piece]]:
        spans = [(int(rows[first_bucket]), int(rows[last_bucket])) for rows in self._first_rows]
        turns = max(1, round(self._bucket_bytes[first_bucket:last_bucket].sum() / GROUP_BYTES))
        for turn in range(turns):
            pieces = [
                _Piece(run, *(start + (stop - start) * cut // turns for cut in (turn, turn + 1)))
                for run, (start, stop) in enumerate(spans)
            ]
            if pieces := [piece for piece in pieces if piece.stop > piece.start]:
                yield pieces

    def _save(self, name: str, table: pa.Table) -> None:
        with pa.ipc.new_file(str(self._folder / name), table.schema) as writer:
            writer.write(table)

    def _load(self, name: str) -> pa.Table:
        """Mapped, so that only the rows in use take memory."""
        return pa.ipc.open_file(pa.memory_map(str(self._folder / name))).read_all()
