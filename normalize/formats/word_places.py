"""Moves an analysis from the text that was converted to the text that a reader sees."""

import numpy as np
import pyarrow as pa

from deroman.models.arrays.ragged import Array, numbers_to_arrow, offsets_of
from deroman.normalize.decoding.word_types import WORD


def relocated(words: pa.Array, row: Array, old: Array, new: Array) -> pa.Array:
    """The words of texts whose pieces have moved. Other rows' words stay where they are.

    A piece of text `row` that started at `old` now starts at `new`, or is gone if that is -1.
    Pieces are in order, and a text's first starts at 0.
    """
    if not len(row):
        return words
    flat, owner = words.flatten(), words.value_parent_indices().to_numpy()
    start, end = (flat.field(name).to_numpy() for name in ("start", "end"))
    piece = (row << 32 | old).searchsorted(owner << 32 | start, "right") - 1
    moves = row[piece] == owner
    shift, stays = np.where(moves, (new - old)[piece], 0), ~moves | (new[piece] >= 0)
    spans = [numbers_to_arrow((x + shift).astype(np.int32)) for x in (start, end)]
    flat = pa.StructArray.from_arrays([*spans, *flat.flatten()[2:]], fields=list(WORD))
    first = offsets_of(np.bincount(owner[stays], minlength=len(words))).astype(np.int32)
    return pa.ListArray.from_arrays(first, flat.filter(stays), mask=words.is_null())
