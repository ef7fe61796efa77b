"""The posts on which a corpus is fitted: the same ones however the input is cut into batches."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from deroman.models.arrays.ragged import MIXER, Ragged, numbers_to_arrow, offsets_of

SAMPLE_BYTES = 1_000_000
"""About 150,000 words, which is plenty for some hundreds of probabilities."""
_POST_BYTES = 4  # so that empty posts fill a sample too


def sample(batches: Iterable[pa.Table], size: int = SAMPLE_BYTES) -> pa.Table:
    """Distinct posts with `size` bytes of `text`, by lowest hash. Sources get equal shares.

    A sample of samples is the sample of all their posts, so workers can draw parts of it.
    """
    drawn: list[pa.Table] = []
    for batch in batches:
        drawn = [_draw(pa.concat_tables([*drawn, batch]), size)]
    return drawn[0]


def _draw(posts: pa.Table, size: int) -> pa.Table:
    texts, source = Ragged.from_arrow(posts["text"]), Ragged.from_arrow(posts["source"]).hashes()
    # The hash's high bits, which are the best mixed, decide.
    key = (texts.hashes() + 31 * source) * MIXER + Ragged.from_arrow(posts["author"]).hashes()
    rows = np.unique(key * MIXER, return_index=True)[1]
    rows = rows[source[rows].argsort(kind="stable")]
    sizes = texts.lengths[rows] + _POST_BYTES
    before = offsets_of(sizes)[:-1]
    before -= before[source[rows].searchsorted(source[rows])]  # now within the source
    turn = before.argsort(kind="stable")
    return posts.take(numbers_to_arrow(rows[np.sort(turn[offsets_of(sizes[turn])[:-1] < size])]))
