"""A Bloom filter of an ARPA model's bigrams. Most pairs of candidates are in no model."""

import numpy as np

from deroman.models.arrays.jit import index, kernel, subkernel, wide
from deroman.models.arrays.ragged import MIXER, Array, Ragged, hash_span

_BYTES_A_CELL = 256  # of ARPA text: about eight bigrams


def bigram_filter(arpa: bytes, alias: str, word: str) -> Array:
    """A pair that begins with `alias` is filed under `word`."""
    start = arpa.find(b"\\2-grams:")
    lines = np.frombuffer(arpa, np.uint8)[start : arpa.find(b"\n\\", start) + 1]
    bits = np.zeros(1 << (len(lines) // _BYTES_A_CELL).bit_length(), np.int64)
    alias_hash, word_hash = Ragged.of([alias, word]).hashes()
    _add_lines(lines, alias_hash, word_hash, bits)
    return bits


@subkernel
def _place(bits: Array, first: int, second: int) -> tuple[int, int]:
    """A cell, and three bits in it."""
    key = (wide(first) << 32 | wide(second) & 0xFFFFFFFF) * MIXER
    key = (key ^ key >> 32) * MIXER
    mask = 1 << (key >> 8 & 63) | 1 << (key >> 14 & 63) | 1 << (key >> 20 & 63)
    return index(key >> 32 & len(bits) - 1), mask


@subkernel
def may_hold(bits: Array, first: int, second: int) -> bool:
    """For two words' hashes, of which the low 32 bits count."""
    cell, mask = _place(bits, first, second)
    return bool(bits[cell] & mask == mask)


@kernel
def _add_lines(lines: Array, alias: int, word: int, bits: Array) -> None:
    """Each line has a probability and then the two words."""
    start = field = first = 0
    for at in range(len(lines)):
        byte = lines[index(at)]
        if byte > 32 or byte not in (32, 9, 10, 13):
            continue
        if at > start:
            if field == 1:
                first = hash_span(lines, start, at)
            elif field == 2:
                cell, mask = _place(
                    bits, word if first == alias else first, hash_span(lines, start, at)
                )
                bits[cell] |= mask
            field += 1
        start, field = at + 1, 0 if byte == 10 else field
