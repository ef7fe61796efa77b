"""What earlier batches counted about a batch's corpus and writers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.schools import Event
from deroman.normalize.adaptation.count_index import CountIndex
from deroman.normalize.adaptation.counts import OWN_STYLE, Key
from deroman.normalize.adaptation.expectation import NO_COUNTS, EventCounts

if TYPE_CHECKING:
    from deroman.normalize.text.batch import Writers


class History:
    def __init__(self, writers: "Writers", habits: Sequence[pa.Table | None]) -> None:
        tables = [table for table in habits if table]
        self._size, self._table = writers.names.size, pa.concat_tables(tables) if tables else None
        self._names = Index(writers.names.hashes()) if tables else None
        self._index = CountIndex(self._table, self._names) if tables else None
        self._rows: dict[tuple[Key, ...], EventCounts] = {}
        self.alphabets = self._alphabets()
        """The writers who have an alphabet of their own, with its language and its counts."""

    def rows(self, keys: Sequence[Key]) -> EventCounts:
        if not self._index:
            return NO_COUNTS
        if (rows := self._rows.get(asked := tuple(keys))) is None:
            rows = self._rows[asked] = self._index.rows(asked)
        return rows

    def by_writer(self, keys: Sequence[Key]) -> Array:
        """[writer, key], without rows if nothing is known."""
        rows = self.rows(keys)
        table = np.zeros((self._size if len(rows.event) else 0, len(keys)))
        np.add.at(table, (rows.author, rows.event), rows.amount)
        return table

    def _alphabets(self) -> dict[int, tuple[str, dict[Event, float]]]:
        found: dict[int, tuple[str, dict[Event, float]]] = {}
        if self._table is not None and self._names is not None:
            is_own = (
                Ragged.from_arrow(self._table["style"]).hashes() == Ragged.of([OWN_STYLE]).hashes()
            )
            for row in self._table.take(is_own.nonzero()[0]).to_pylist() if is_own.any() else ():
                writer = int(self._names.find(Ragged.of([row["author"]]).hashes())[0])
                lang, counts = found.setdefault(writer, (row["lang"], {}))
                if lang == row["lang"]:
                    event = row["native"], row["typed"]
                    counts[event] = counts.get(event, 0) + row["count"]
        found.pop(-1, None)
        return found
