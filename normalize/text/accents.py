"""Joins Latin letters with the combining marks after them, without moving any other byte."""

import re
import unicodedata

import numpy as np

from deroman.models.arrays.ragged import Array
from deroman.models.language.folding import PADDING

# Accents, and the ties that library catalogues put over two letters.
# A pattern that starts with a literal is much the fastest.
_RUN = rb"(?:\xcc.|\xcd[\x80-\xaf]|\xef\xb8[\xa0-\xaf])*+"
_MARKS = [re.compile(x + _RUN) for x in (rb"\xcc.", rb"\xcd[\x80-\xaf]", rb"\xef\xb8[\xa0-\xaf]")]


def composed(data: Array) -> Array:
    """The bytes with each such letter as one character, padded. Marks that do not compose go."""
    if not (data | 1 == 0xCD).any() and not (data == 0xEF).any():
        return data
    whole = data.tobytes()
    for marks in (found for pattern in _MARKS for found in pattern.finditer(whole)):
        start, end = marks.start() - 1, marks.end()
        if whole[start : start + 1].isalpha():
            letter = unicodedata.normalize(
                "NFC", whole[start : start + 7][: end - start].decode(errors="ignore")
            )[0]
            data[start:end] = np.frombuffer(
                letter.encode().ljust(end - start, bytes([PADDING])), np.uint8
            )
    return data
