"""The parts of a stored chat message that must not be converted: mentions, code, pasted headers.

A post's text is stored whole, so its `extra` says where those parts lie.
"""

import json
import re
from collections.abc import Sequence
from itertools import chain, pairwise

import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import as_mask, matches, replace_where

GAP = "\ufffc"
"""Stands for what is left out of a message, so that the converter sees the rest as a whole."""
CHAT_MARK = '"deroman_chat":true'
"""In the `extra` of every message from a chat export, which is not published unless asked for."""
_KEY = "deroman_kept"
_NOTED = rf'"{_KEY}":(\[\d+(?:,\d+)*\])\}}$'


def noted(extra: str | None, bounds: Sequence[int]) -> str:
    """`extra` with the first and the past-the-last character of each kept part."""
    members = f"{extra[1:-1]}," if extra else ""
    return f'{{{members}"{_KEY}":{json.dumps(bounds, separators=(",", ":"))}}}'


def parts_of(text: str, extra: str) -> list[str]:
    """The text cut at its kept parts, which are the second, the fourth and so on."""
    bounds = json.loads(found[1]) if (found := re.search(_NOTED, extra)) else []
    return [text[start:end] for start, end in pairwise([0, *bounds, len(text)])]


class Masked:
    """Convert `texts`, and pass the result through `restore`."""

    def __init__(self, texts: pa.Array, extras: pa.Array) -> None:
        self._rows = matches(extras, _NOTED) & as_mask(texts.is_valid())
        self._hidden: list[list[str]] = []
        masked = []
        for text, extra in zip(
            *(c.filter(self._rows).to_pylist() for c in (texts, extras)), strict=True
        ):
            parts = parts_of(text, extra)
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
