"""The table of authors: how each one who is in a data set spells each letter."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.store import Store
from deroman.flows.store.layout import HABITS
from deroman.flows.store.manifest import Part
from deroman.normalize.adaptation import counts

AUTHORS = pa.schema(
    [
        ("author", pa.string()),
        ("posts", pa.int64()),
        ("lang", pa.string()),
        ("style", pa.string()),
        ("letter", pa.string()),
        ("spelling", pa.string()),
        ("count", pa.float64()),
        ("share", pa.float64()),
    ]
)
MIN_COUNT = 0.1
"""Counts are expected values, so every spelling that a word could have has a small one."""

_LETTER = ["author", "lang", "style", "native"]


def count_authors(posts: pa.Table) -> pa.Table:
    """Published posts by pseudonym and language."""
    return posts.group_by(["author", "lang"]).aggregate([([], "count_all")]).drop_null()


def of_letters(habits: pa.Table) -> pa.Table:
    """Without the rows that count posts and words, or the gaps between letters."""
    return habits.filter(pc.match_substring_regex(habits["native"], "^[^<]"))


def authors_tables(store: Store, parts: Sequence[Part], published: pa.Table) -> Iterator[pa.Table]:
    """A shard at a time, since an author is in only one. `published` holds `count_authors`."""
    pseudonyms = Pseudonyms.of(store)
    published = published.group_by(["author", "lang"]).aggregate([("count_all", "sum")])
    for _, shard in groupby(parts, lambda part: part.shard):
        tables = (of_letters(store.read_table(f"{HABITS}/{part.name}")) for part in shard)
        habits = counts.add(
            table.select(counts.HABITS.names).set_column(0, "author", pseudonyms.authors(table))
            for table in tables
        )
        habits = habits.join(habits.group_by(_LETTER).aggregate([("count", "sum")]), _LETTER)
        habits = habits.filter(pc.greater_equal(habits["count"], MIN_COUNT))
        habits = habits.join(published, ["author", "lang"], join_type="inner")
        habits = habits.sort_by([*((n, "ascending") for n in _LETTER), ("count", "descending")])
        columns = habits.select(["author", "count_all_sum", *_LETTER[1:], "typed"]).columns
        share = pc.round(pc.divide(habits["count"], habits["count_sum"]), 3)
        yield pa.table([*columns, pc.round(habits["count"], 1), share], schema=AUTHORS)
