"""Expected counts as tables: what EM passes between workers and what a store keeps."""

from collections.abc import Iterable

import pyarrow as pa

_KEYS = [(name, pa.string()) for name in ("lang", "style", "native", "typed")]
COUNTS = pa.schema([*_KEYS, ("count", pa.float64())])
HABITS = pa.schema([("author", pa.string()), *COUNTS])

Key = tuple[str, str, str, str]
"""Language, style, native letter and spelling."""

OWN_STYLE = "own"
"""The `style` of the counts of a writer who has an alphabet of their own."""
POST = "<post>"
"""The `native` of rows that count posts in a language and style."""
WORD = "<word>"
"""The `native` of rows that count words as `native` or as staying `latin`."""
FIT = "<fit>"
"""The `native` of rows that measure an E-step: its words and their log-likelihood."""


def add(tables: Iterable[pa.Table]) -> pa.Table:
    """Sum counts, or habits, in the order given, so that the result is always the same."""
    joined = pa.concat_tables(list(tables) or [COUNTS.empty_table()])
    keys = joined.column_names[:-1]
    summed = joined.group_by(keys, use_threads=False).aggregate([("count", "sum")])
    return summed.select([*keys, "count_sum"]).rename_columns(joined.column_names)


def new_alphabets(before: pa.Table, after: pa.Table) -> int:
    """How many writers of the habits `before` have their own alphabet only in those `after`."""
    import pyarrow.compute as pc  # which converting a line has no time to import

    def owners(habits: pa.Table) -> set[str]:
        return set(habits.filter(pc.equal(habits["style"], OWN_STYLE))["author"].to_pylist())

    found = owners(after) - owners(before)
    return len(found.intersection(before["author"].unique().to_pylist())) if found else 0
