"""The table of authors: how each one who is in a data set spells each letter."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.contents import with_columns
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.store import Store
from deroman.flows.store.identity import joined
from deroman.flows.store.layout import HABITS
from deroman.flows.store.manifest import Part
from deroman.models.channel.origins import origin
from deroman.models.pack import Pack
from deroman.normalize.adaptation import counts

AUTHORS = pa.schema(
    [
        ("author", pa.string()),
        ("posts", pa.int64()),
        ("lang", pa.string()),
        ("style", pa.string()),
        ("letter", pa.string()),
        ("spelling", pa.string()),
        ("origin", pa.string()),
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


def with_shares(tables: Iterable[pa.Table]) -> pa.Table:
    """Habits summed and in order, each with its `share` of the author's uses of that letter."""
    habits = counts.add(table.select(counts.HABITS.names) for table in tables)
    habits = habits.join(habits.group_by(_LETTER).aggregate([("count", "sum")]), _LETTER)
    habits = habits.append_column("share", pc.divide(habits["count"], habits["count_sum"]))
    return habits.sort_by([*((name, "ascending") for name in _LETTER), ("count", "descending")])


def authors_tables(
    store: Store, parts: Sequence[Part], published: pa.Table, packs: Mapping[str, Pack]
) -> Iterator[pa.Table]:
    """A shard at a time, since an author is in only one. `published` holds `count_authors`."""
    pseudonyms = Pseudonyms.of(store)
    published = published.group_by(["author", "lang"]).aggregate([("count_all", "sum")])
    writers = joined(published["author"], published["lang"])

    @cache
    def origin_of(lang: str, letter: str, spelling: str) -> str | None:
        return origin(packs[lang], letter, spelling) if lang in packs and spelling else None

    for _, shard in groupby(parts, lambda part: part.shard):
        tables = (of_letters(store.read_table(f"{HABITS}/{part.name}")) for part in shard)
        habits = with_shares(with_columns(t, author=pseudonyms.authors(t)) for t in tables)
        rows = pc.index_in(joined(habits["author"], habits["lang"]), writers)
        habits = habits.append_column("posts", published["count_all_sum"].take(rows))
        habits = habits.filter(pc.field("posts").is_valid() & (pc.field("count") >= MIN_COUNT))
        origins = map(origin_of, *(habits[n].to_pylist() for n in ("lang", "native", "typed")))
        columns = habits.select(["author", "posts", *_LETTER[1:], "typed"]).columns
        figures = pc.round(habits["count"], 1), pc.round(habits["share"], 3)
        yield pa.table([*columns, list(origins), *figures], schema=AUTHORS)
