"""Translates between count tables, which are keyed by strings, and the decoders' arrays."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa

from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged, numbers_to_arrow
from deroman.normalize.adaptation.counts import COUNTS, FIT, HABITS, POST, Key
from deroman.normalize.adaptation.expectation import EventCounts

WORDS: Key = ("", "", FIT, "words")
LIKELIHOOD: Key = ("", "", FIT, "log_likelihood")


def post_keys(choices: Sequence[tuple[str, str]]) -> list[Key]:
    """A key for each language and style, and a last one for posts that are left alone."""
    return [(lang, style, POST, "") for lang, style in [*choices, ("", "")]]


class CountIndex:
    """A counts or habits table, ready for looking up. Unknown keys and authors are unused."""

    def __init__(self, table: pa.Table, authors: Index | None = None) -> None:
        self._hashes = _hashes([Ragged.from_arrow(table[name]) for name in COUNTS.names[:4]])
        self._amount = np.concatenate([np.zeros(0), *map(np.from_dlpack, table["count"].chunks)])
        self._author = np.zeros(len(table), np.int32)
        if authors is not None:
            self._author = authors.find(Ragged.from_arrow(table["author"]).hashes())

    def rows(self, keys: Sequence[Key]) -> EventCounts:
        event = _key_index(tuple(keys)).find(self._hashes)
        rows = np.flatnonzero((event >= 0) & (self._author >= 0))
        rows = rows[self._author[rows].argsort(kind="stable")]
        return EventCounts(self._author[rows], event[rows], self._amount[rows])

    def totals(self, keys: Sequence[Key]) -> Array:
        rows = self.rows(keys)
        return np.bincount(rows.event, rows.amount, len(keys)).astype(np.float64)


@lru_cache(maxsize=64)
def _key_index(keys: tuple[Key, ...]) -> Index:
    return Index(_hashes([Ragged.of(column) for column in zip(*keys, strict=True)]))


def _hashes(columns: Sequence[Ragged]) -> Array:
    combined = columns[0].hashes()
    for column in columns[1:]:
        combined = combined * 1_000_003 + column.hashes()
    return combined


def counts_table(keys: Sequence[Key], amounts: Array) -> pa.Table:
    rows = np.flatnonzero(amounts)
    return pa.Table.from_arrays(
        [*_key_columns(keys, rows), numbers_to_arrow(amounts[rows])], schema=COUNTS
    )


def habits_table(keys: Sequence[Key], counts: EventCounts, authors: Ragged) -> pa.Table:
    names = authors.take(counts.author).to_arrow(pa.string())
    columns = [names, *_key_columns(keys, counts.event), numbers_to_arrow(counts.amount)]
    return pa.Table.from_arrays(columns, schema=HABITS)


def _key_columns(keys: Sequence[Key], rows: Array) -> list[pa.Array]:
    columns = zip(*keys, strict=True)
    return [Ragged.of(column).take(rows).to_arrow(pa.string()) for column in columns]
