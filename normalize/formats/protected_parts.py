"""The parts of a stored chat message that must not be converted: mentions, code, pasted headers.

A post's text is stored whole, so its `protected` column says where those parts lie.
"""

from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import as_mask, replace_where
from deroman.normalize.formats.word_places import relocated

GAP = "\ufffc"
"""Stands for what is left out of a message, so that the converter sees the rest as a whole."""


class Masked:
    """Convert `texts`, and pass the result through `restore`."""

    def __init__(self, texts: pa.Array, protected: pa.Array) -> None:
        self._rows = as_mask(protected.is_valid()) & as_mask(texts.is_valid())
        self._hidden: list[list[str]] = []
        self._protected, masked = protected, []
        for text, bounds in zip(
            *(c.filter(self._rows).to_pylist() for c in (texts, protected)), strict=True
        ):
            # Every second part is a protected one.
            parts = [text[start:end] for start, end in pairwise([0, *bounds, len(text)])]
            masked.append(GAP.join(parts[::2]))
            # A gap that the writer typed stands for itself.
            gaps = ([part] if i % 2 else [GAP] * part.count(GAP) for i, part in enumerate(parts))
            self._hidden.append(list(chain.from_iterable(gaps)))
        self.texts = replace_where(texts, self._rows, masked)

    def restore(self, native: pa.Array) -> pa.Array:
        parts = pc.split_pattern(native.filter(self._rows), GAP).to_pylist()
        restored = [
            "".join(chain.from_iterable(zip(shares, [*hidden, ""], strict=False)))
            for shares, hidden in zip(parts, self._hidden, strict=True)
        ]
        return replace_where(native, self._rows, restored)

    def restore_words(self, words: pa.Array) -> pa.Array:
        """An analysis of `texts`, with each word at its place in the whole text."""
        pieces = []
        listed = self._protected.filter(self._rows).to_pylist()
        for row, bounds in zip(self._rows.nonzero()[0], listed, strict=True):
            at = 0
            for start, end in zip([0, *bounds[1::2]], [*bounds[::2], 0], strict=True):
                pieces.append((row, at, start))
                at += end - start + len(GAP)
        return relocated(words, *np.array(pieces, np.int64).reshape(-1, 3).T)
