from collections import Counter

import pyarrow as pa
import pytest

from deroman.normalize.adaptation.sampling import sample
from deroman.normalize.engine import posts_table

POSTS = posts_table(
    pa.array([f"post {number:05}" for number in range(5000)] + ["spam"] * 1000),
    None,
    pa.array(["small"] * 20 + ["large"] * 5980),
)


@pytest.mark.parametrize("rows", [70, 2500])
def test_the_sample_does_not_depend_on_the_batches(rows):
    parts = [sample([POSTS[at : at + rows]], 1400) for at in range(0, len(POSTS), rows)]
    assert sample(parts[::-1], 1400) == sample([POSTS], 1400)


def test_a_small_source_is_taken_whole_and_repeats_once():
    drawn = sample([POSTS], 1400)
    assert Counter(drawn["source"].to_pylist()) == {"small": 20, "large": pytest.approx(80, abs=1)}
    assert sample([POSTS])["text"].to_pylist().count("spam") == 1
