import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from deroman.flows.ingest.partitioning import grouped
from deroman.normalize.adaptation.partitioning import POST_BITS, cuts

LIMIT = 40


@given(st.lists(st.integers(1, 200) | st.integers(1, 5), min_size=1, max_size=30))
@settings(derandomize=True, deadline=None)
def test_stretches_are_bounded_and_split_only_large_authors(posts_by_author):
    authors = np.repeat(np.arange(len(posts_by_author), dtype=np.uint64), posts_by_author)
    found = cuts(authors << POST_BITS, np.ones(len(authors), np.int64), LIMIT)
    for stretch in np.split(authors, found):
        assert 0 < len(stretch) <= 1.5 * LIMIT
        for author, here in zip(*np.unique(stretch, return_counts=True), strict=True):
            assert here == posts_by_author[author] or here >= LIMIT / 4


def test_groups_keep_the_order_and_the_limit():
    assert grouped([3, 3, 9, 1, 5, 1], lambda size: size, 6) == [[3, 3], [9], [1, 5], [1]]
