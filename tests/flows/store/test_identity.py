import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from deroman.flows.store import identity
from deroman.flows.store.layout import RAW_SCHEMA

FIELDS = ("source", "id", "author", "text")
# Few and confusing values, so that fields often run together alike.
values = st.none() | st.text("1:", max_size=3)
posts = st.lists(st.fixed_dictionaries(dict.fromkeys(FIELDS, values)), min_size=1, max_size=30)


def table(rows):
    return pa.Table.from_pylist(rows, RAW_SCHEMA)


@given(posts)
@settings(derandomize=True, deadline=None)
def test_keys_are_equal_only_for_equal_posts(rows):
    keys = identity.post_keys(table(rows)).to_pylist()
    fields = [tuple(row[name] for name in FIELDS) for row in rows]
    assert len(set(keys)) == len(set(fields)) == len(set(zip(keys, fields, strict=True)))


@given(posts, st.integers(1, 30))
@settings(derandomize=True, deadline=None)
def test_a_longer_export_gives_its_old_posts_their_old_ids(rows, shorter):
    def ids(rows):
        nameless = table([row | {"id": None} for row in rows])
        return identity.with_ids(nameless, pa.chunked_array([[0] * len(rows)]))["id"].to_pylist()

    assert len(set(ids(rows))) == len(rows)
    assert ids(rows[:shorter]) == ids(rows)[:shorter]


def test_posts_without_an_author_fall_into_every_shard():
    rows = table([{"source": "s", "text": f"privet {n}"} for n in range(500)])
    assert len(set(identity.positions(rows) // identity.SHARD_SPAN)) == 16
