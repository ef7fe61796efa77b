"""Hashes that copies of a post share, and the test of whether two posts are copies.

Posts with an equal hash in any column are candidates. The bands are MinHash's locality-sensitive
hashing; chance plays no part in the test that follows, so no two unlike posts are ever merged.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist
from rensa import RMinHash
from xxhash import xxh3_64_intdigest

from deroman.flows.publish.privacy.spans import PLACEHOLDER
from deroman.models.arrays.columns import Mask, as_mask
from deroman.models.arrays.ragged import Array, Ragged, offsets_of, ranges

MIN_SIMILARITY = 0.9
MIN_BYTES = 40
"""In less, one small word is the difference between two messages."""
MAX_CHARACTERS = 5000
"""Comparing costs the square of the length, so only this many are compared."""

EXACT, FOLDED = "exact", "folded"
BANDS = tuple(f"band-{number}" for number in range(16))
COLUMNS = (EXACT, FOLDED, *BANDS)

_BAND_HASHES = 4
_SHINGLE_BYTES = 5
_AT_ONCE = 20_000


def fold(masked: pa.Array) -> pa.Array:
    """Without what spam varies: links, mentions, case, punctuation and emoji."""
    words = pc.replace_substring_regex(masked, PLACEHOLDER, " ")
    gaps = r"[^\pL\pN]{2,}|[^\pL\pN ]"
    return pc.ascii_trim_whitespace(pc.replace_substring_regex(pc.utf8_lower(words), gaps, " "))


def hashes(texts: pa.Array) -> Array:
    rows = texts.cast(pa.binary()).to_pylist()
    return np.fromiter(map(xxh3_64_intdigest, rows), np.uint64, len(rows))


def bands(folded: pa.Array) -> Array:
    """A row of `BANDS` for each text, all zero for a short one."""
    found = np.zeros((len(folded), len(BANDS)), np.uint32)
    for start in range(0, len(folded), _AT_ONCE):
        texts = Ragged.from_arrow(
            pc.utf8_slice_codeunits(folded[start:][:_AT_ONCE], 0, MAX_CHARACTERS)
        )
        if len(rows := np.flatnonzero(texts.lengths >= MIN_BYTES)):
            found[start + rows] = _sketch(texts.take(rows))
    return found


def _sketch(texts: Ragged) -> Array:
    # Eight bytes from each place on, read as a number, hold that place's shingle.
    padded = np.append(texts.data, np.zeros(8, np.uint8))
    windows: Array = np.ndarray(len(texts.data), "<u8", padded, strides=(1,))
    counts = texts.lengths - _SHINGLE_BYTES + 1
    shingles = windows[ranges(texts.offsets[:-1], counts)] & np.uint64(256**_SHINGLE_BYTES - 1)
    matrix = RMinHash.digest_matrix_from_flat_token_hashes(
        shingles, offsets_of(counts).astype(np.uint64), len(BANDS) * _BAND_HASHES, 0
    )
    # The low byte of each of a band's hashes is enough, as candidates are tested anyway.
    return np.array(matrix.to_rows(), np.uint32).astype(np.uint8).view(np.uint32)


def are_copies(these: pa.Array, those: pa.Array) -> Mask:
    """Pair by pair, whether folded texts are equal, or long enough and nearly so."""
    copies = as_mask(pc.equal(these, those))
    sizes = np.sort([pc.binary_length(side).to_numpy() for side in (these, those)], axis=0)
    unsure = ~copies & (sizes[0] >= MIN_BYTES) & (sizes[0] >= (2 * MIN_SIMILARITY - 1) * sizes[1])
    if unsure.any():
        sides = (
            pc.utf8_slice_codeunits(s.filter(unsure), 0, MAX_CHARACTERS) for s in (these, those)
        )
        similarity = cpdist(
            *(side.to_pylist() for side in sides),
            scorer=Indel.normalized_similarity,
            score_cutoff=MIN_SIMILARITY,
        )
        copies[unsure] = similarity > 0
    return copies
