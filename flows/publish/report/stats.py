"""One pass over the narrow columns of every post."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from deroman.flows.publish import contents
from deroman.flows.store import Store
from deroman.flows.store.layout import NORMALIZED
from deroman.flows.store.manifest import Part

CONFIDENCE_BINS = 20
CHATS = "chats"
"""Stands for the sources of the chats that were not named: their names may be people's."""

_SMALL_STORE_POSTS = 50_000
_ENOUGH_POSTS = 10_000
_MAX_PARTS = 3
_THREADS = 2
_KEYS = ["day", "source", "lang", "hidden", "bin"]


@dataclass
class Stats:
    by_language: Counter[tuple[int | None, str | None]] = field(default_factory=Counter)
    """Posts by day since 1970 and language. None is undated, or left alone."""
    by_source: Counter[tuple[int | None, str]] = field(default_factory=Counter)
    confidence: Counter[tuple[str, int]] = field(default_factory=Counter)
    """Posts by language and bin."""
    in_parts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """For each language, its posts in each part."""
    shown_in_parts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """The same, less those of chats that were not named."""
    hidden: Counter[str] = field(default_factory=Counter)
    """The messages of each chat that was not named."""

    @property
    def posts(self) -> int:
        return self.by_source.total()

    @property
    def languages(self) -> dict[str, int]:
        """Their posts, the largest first."""
        totals = {lang: parts.total() for lang, parts in sorted(self.in_parts.items())}
        return dict(Counter(totals).most_common())

    def enough_of(self, parts: Counter[str]) -> list[str]:
        """All of these parts in a small store, else a few of those with the most posts.

        A part is a fair draw of the store's authors.
        """
        if self.posts <= _SMALL_STORE_POSTS:
            return sorted(parts)
        ranked = parts.most_common(_MAX_PARTS)
        before = np.cumsum([0, *(count for _, count in ranked)])
        return [name for (name, _), had in zip(ranked, before, strict=False) if had < _ENOUGH_POSTS]


def count_posts(store: Store, parts: Sequence[Part], named: Collection[str]) -> Stats:
    stats = Stats()
    with ThreadPoolExecutor(_THREADS) as pool:
        tallies = pool.map(partial(_tally, store, named), parts)
        for part, tally in zip(parts, tallies, strict=True):
            for day, lang, posts in _sums(tally, "day", "lang"):
                stats.by_language[day, lang] += posts
            for day, source, hidden, posts in _sums(tally, "day", "source", "hidden"):
                stats.by_source[day, CHATS if hidden else source] += posts
                stats.hidden.update({source: posts} if hidden else {})
            converted = tally.filter(tally["lang"].is_valid())
            for lang, hidden, bin, posts in _sums(converted, "lang", "hidden", "bin"):
                stats.confidence[lang, bin] += posts
                stats.in_parts[lang][part.name] += posts
                stats.shown_in_parts[lang].update({} if hidden else {part.name: posts})
    return stats


def _tally(store: Store, named: Collection[str], part: Part) -> pa.Table:
    columns = ["created_at", "source", "lang", "confidence", "from_chat"]
    posts = store.read_table(f"{NORMALIZED}/{part.name}", columns)
    bins = posts["confidence"].fill_null(0).to_numpy() * CONFIDENCE_BINS
    keys = [
        posts["created_at"].cast(pa.date32()).cast(pa.int32()),
        posts["source"],
        posts["lang"],
        contents.is_hidden(posts, named),
        np.clip(bins, 0, CONFIDENCE_BINS - 1).astype(np.int8),
    ]
    return pa.table(keys, _KEYS).group_by(_KEYS, use_threads=False).aggregate([([], "count_all")])


def _sums(tally: pa.Table, *keys: str) -> Iterator[tuple[Any, ...]]:
    sums = tally.group_by(keys, use_threads=False).aggregate([("count_all", "sum")])
    return zip(*(sums[name].to_pylist() for name in (*keys, "count_all_sum")), strict=True)
