"""Everyday operations on Arrow columns."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def concatenate(*parts: pa.Array | str) -> pa.Array:
    """Row by row, the parts end to end."""
    return pc.binary_join_element_wise(*parts, "")


def as_mask(flags: pa.Array) -> Mask:
    """Arrow's booleans as numpy's, with null as false."""
    mask: Mask = flags.fill_null(False).to_numpy(zero_copy_only=False)
    return mask


def matches(strings: pa.Array, pattern: str) -> Mask:
    return as_mask(pc.match_substring_regex(strings, pattern))


def replace_where(values: pa.Array, mask: Mask, new: Sequence[str | bytes | None]) -> pa.Array:
    if not mask.any():
        return values
    return pc.replace_with_mask(values, pa.array(mask), pa.array(new, values.type))
