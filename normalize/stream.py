"""Converts any amount of text in bounded memory, with each author's posts read together.

The input is spooled to disk in runs, each sorted by author. Ranges of authors are converted one
after another, and their results are put back into the input's order.
"""

import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from deroman.models.arrays.ragged import Array, Ragged, numbers_to_arrow, offsets_of
from deroman.normalize.adaptation.partitioning import POST_BITS, boundaries
from deroman.normalize.adaptation.sampling import sample
from deroman.normalize.engine import Engine, Strings, posts_table
from deroman.normalize.threads import map_ahead

GROUP_BYTES = 1_500_000
"""Text converted at once: about a quarter of a million words."""
_RUN_BYTES = 6 << 20
_RUN_GROWTH, _MAX_RUN_BYTES = 1.05, 48 << 20  # each group reads from every run, so few is quicker
_SAMPLES_A_RUN = 2048
_EVEN_GROUPS = 4  # their number is a multiple of this, so that the threads end together

Batches = Iterable[Sequence[Strings | None]]
"""Each holds texts, and may go on with their authors and their sources."""
Convert = Callable[..., pa.Table]
"""Takes those three and perhaps a `fit`, and gives a row for each text."""
Report = Callable[[int, int], None]


def no_report(done: int, total: int) -> None:
    pass


def convert_batches(
    batches: Batches, engine: Engine, convert: Convert, report: Report
) -> Iterator[pa.Table]:
    """Read all the batches, then yield each one's results."""
    sizes: list[int] = []
    runs = _runs(batches, engine.options.adapt, sizes)
    first = next(runs, None)
    if first is None:
        return
    with tempfile.TemporaryDirectory(prefix="deroman-") as scratch:
        if first.nbytes <= 1.5 * GROUP_BYTES:
            results = iter([convert(*first.columns)])
        else:
            spool = _Spool(Path(scratch))
            drawn = sample(map_ahead(spool.add, chain([first], runs)))
            del first
            results = spool.converted(
                partial(convert, fit=engine.fit(drawn)), report, engine.threads
            )
        waiting = deque(sizes)
        for result in results:
            while waiting and waiting[0] <= len(result):
                yield result.slice(0, waiting[0])
                result = result.slice(waiting.popleft())


def _runs(batches: Batches, adapt: bool, sizes: list[int]) -> Iterator[pa.Table]:
    held, size, limit = [], 0, float(_RUN_BYTES)
    for texts, authors, *sources in batches:
        held.append(posts_table(texts, authors if adapt else None, *sources))
        sizes.append(len(held[-1]))
        size += held[-1].nbytes
        if size >= limit:
            yield pa.concat_tables(held)
            held, size, limit = [], 0, min(limit * _RUN_GROWTH, _MAX_RUN_BYTES)
    if held:
        yield pa.concat_tables(held)


class _Spool:
    def __init__(self, folder: Path) -> None:
        self._folder, self._runs, self._posts = folder, 0, 0
        self._samples: list[tuple[Array, Array]] = []  # positions, and the bytes each stands for

    def add(self, run: pa.Table) -> pa.Table:
        """Keep the run, and hand it on."""
        if not len(run):  # empty batches at the very end
            return run
        authors, rows = Ragged.from_arrow(run["author"]), np.arange(len(run))
        owner = np.where(authors.lengths, authors.hashes() >> POST_BITS, self._posts + rows)
        position = owner << POST_BITS | (self._posts + rows) % (1 << POST_BITS)
        order = position.argsort(kind="stable")
        ordered = run.take(numbers_to_arrow(order)).append_column("row", numbers_to_arrow(order))
        self._save(self._runs, ordered.append_column("position", numbers_to_arrow(position[order])))
        sampled = rows[:: len(run) // _SAMPLES_A_RUN + 1]
        sizes = Ragged.from_arrow(run["text"]).lengths[order] + 8
        self._samples.append((position[order[sampled]], np.add.reduceat(sizes, sampled)))
        self._runs, self._posts = self._runs + 1, self._posts + len(run)
        return run

    def converted(self, convert: Convert, report: Report, threads: int) -> Iterator[pa.Table]:
        """Each run's results."""
        samples, sizes = (np.concatenate(x) for x in zip(*self._samples, strict=True))
        order = samples.argsort(kind="stable")
        total = int(sizes.sum())
        count = -(-total // (_EVEN_GROUPS * GROUP_BYTES)) * _EVEN_GROUPS
        edges = boundaries(samples[order], sizes[order], total // count + 1)
        positions = (self._numbers(run, "position") for run in range(self._runs))
        first_rows = np.array([[0, *x.searchsorted(edges), len(x)] for x in positions]).T

        def convert_group(group: int) -> None:
            starts, stops = first_rows[group : group + 2].tolist()
            pieces = [self._load(run)[starts[run] : stops[run]] for run in range(self._runs)]
            self._save(f"result-{group}", convert(*pa.concat_tables(pieces).columns[:3]))

        groups = range(len(edges) + 1)
        for group, _ in enumerate(map_ahead(convert_group, groups, threads)):
            report(int(first_rows[group + 1].sum()), self._posts)
        places = [offsets_of(lengths) for lengths in np.diff(first_rows, axis=0)]

        def in_order(run: int) -> pa.Table:
            own = [self._load(f"result-{x}")[slice(*places[x][run : run + 2])] for x in groups]
            back = np.empty(first_rows[-1, run], np.int64)
            back[self._numbers(run, "row")] = np.arange(len(back))
            return pa.concat_tables(own).take(numbers_to_arrow(back))

        yield from map_ahead(in_order, range(self._runs))

    def _numbers(self, run: int, column: str) -> Array:
        return np.from_dlpack(self._load(run)[column].combine_chunks())

    def _save(self, name: int | str, table: pa.Table) -> None:
        with pa.ipc.new_file(str(self._folder / str(name)), table.schema) as writer:
            writer.write(table)

    def _load(self, name: int | str) -> pa.Table:
        """Mapped, so that only the rows in use take memory."""
        return pa.ipc.open_file(pa.memory_map(str(self._folder / str(name)))).read_all()
