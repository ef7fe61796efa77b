import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from deroman.flows.store import identity
from deroman.flows.store.layout import HASHES, RAW_SCHEMA

FIELDS = ("source", "id", "author", "text")
# Few and confusing values, so that fields often run together alike.
values = st.none() | st.text("1:", max_size=3)
posts = st.lists(st.fixed_dictionaries(dict.fromkeys(FIELDS, values)), min_size=1, max_size=30)


def table(rows, written=None):
    found = pa.Table.from_pylist(rows, RAW_SCHEMA).drop_columns(list(HASHES))
    return identity.with_hashes(found, pa.array(written or [None] * len(rows), pa.string()))


@given(posts)
@settings(derandomize=True, deadline=None)
def test_keys_are_equal_only_for_equal_posts(rows):
    keys = identity.post_keys(table(rows)).to_pylist()
    fields = [tuple(row[name] for name in FIELDS) for row in rows]
    assert len(set(keys)) == len(set(fields)) == len(set(zip(keys, fields, strict=True)))


def test_only_a_time_with_a_date_tells_posts_apart():
    written = ["03/04/2024, 09:05", "٣\u200f/٤\u200f/٢٠٢٤", "09:05:33", "yesterday", None]
    hashes = table([{"text": "da"}] * 5, written)["time_hash"].to_pylist()
    assert list(map(bool, hashes)) == [True, True, False, False, False]


def test_posts_without_an_author_fall_into_every_shard():
    rows = table([{"source": "s", "text": f"privet {n}"} for n in range(500)])
    assert len(set(identity.positions(rows) // identity.SHARD_SPAN)) == 16
