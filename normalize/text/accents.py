"""Joins Latin letters with the combining marks after them, without moving any other byte."""

import re
import unicodedata

import numpy as np

from deroman.models.arrays.ragged import Array
from deroman.models.language.folding import PADDING

# Accents, and the ties that library catalogues put over two letters.
_MARKS = re.compile(rb"(?:\xcc[\x80-\xbf]|\xcd[\x80-\xaf]|\xef\xb8[\xa0-\xaf])++")


def composed(data: Array) -> Array:
    """The bytes with each such letter as one character, padded. Marks that do not compose go."""
    whole = data.tobytes()
    if not any(start in whole for start in (b"\xcc", b"\xcd", b"\xef\xb8\xa0")):
        return data
    for marks in _MARKS.finditer(whole):
        start, end = marks.start() - 1, marks.end()
        if whole[start : start + 1].isalpha():
            letter = unicodedata.normalize(
                "NFC", whole[start : start + 7][: end - start].decode(errors="ignore")
            )[0]
            data[start:end] = np.frombuffer(
                letter.encode().ljust(end - start, bytes([PADDING])), np.uint8
            )
    return data
