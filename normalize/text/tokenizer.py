"""Finds the romanized words in a batch, and the keys under which they are looked up."""

import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import kernel, subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged
from deroman.normalize.text.batch import Batch

_OTHER, _LETTER, _DIGIT, _NUMERAL, _APOSTROPHE, _NATIVE, _GLYPH = range(7)
KNOWN_POINTS = 0x2100
"""Above this code point there are no Latin letters, capitals or apostrophes that matter here."""

_CHARACTERS = [chr(point) for point in range(KNOWN_POINTS)]
_KINDS = np.array([c.isalpha() for c in _CHARACTERS], np.uint8) * np.uint8(_NATIVE)
_KINDS[:0x250][_KINDS[:0x250] > 0] = _KINDS[0x1E00:0x1F00] = _KINDS[0x300:0x370] = _LETTER
_KINDS[48:58] = _NUMERAL
_KINDS[[ord(c) for c in "ªºµ"]] = _OTHER
_APOSTROPHES = [ord(c) for c in "'`´‘’ʹʼ"]
_KINDS[_APOSTROPHES] = _APOSTROPHE

_AS_TYPED = np.arange(KNOWN_POINTS, dtype=np.int32)
_AS_TYPED[_APOSTROPHES] = ord("'")
LOWER = _AS_TYPED.copy()
for _point in np.flatnonzero(_KINDS == _LETTER).tolist():
    _small = _CHARACTERS[_point].lower()[0]
    if len(_small.encode()) <= len(_CHARACTERS[_point].encode()):
        LOWER[_point] = ord(_small)

SPACED, HYPHENATED, APART = range(3)
"""How a word follows the one before: after one space, a hyphen or spaces, or anything else."""


class Tokens(NamedTuple):
    """The words of some posts. Those of `posts[i]` are rows `first[i]` to `first[i + 1]`."""

    posts: Array
    first: Array
    start: Array  # in the batch's bytes
    end: Array
    link: Array


class Folding(NamedTuple):
    """Makes the keys under which strings are looked up."""

    fold: Array  # each code point's replacement, never longer in UTF-8
    stretch: Array  # how many of three or more equal ASCII letters in a row stay; 0 for all

    @classmethod
    def of_letters(cls, variants: Mapping[str, str]) -> "Folding":
        fold = np.arange(KNOWN_POINTS, dtype=np.int32)
        fold[list(map(ord, variants))] = list(map(ord, variants.values()))
        return cls(fold, np.zeros(128, np.uint8))

    def keys(self, data: Array, start: Array, end: Array) -> Ragged:
        keys = np.empty(int((end - start).sum()), np.uint8)
        offsets = np.zeros(len(start) + 1, np.int64)
        _make_keys(data, start, end, self.fold, self.stretch, keys, offsets)
        return Ragged(keys[: offsets[-1]], offsets)


class Tokenizer:
    """What a letter is depends on the style: digits and `glyphs` such as }|{ may be letters."""

    def __init__(
        self,
        letters: Iterable[str] = "23456789",
        glyphs: Iterable[str] = (),
        cased: bool = False,
        long_letters: str = "",
    ) -> None:
        self._kinds = _KINDS.copy()
        for letter in letters:
            if letter.isascii() and letter.isdigit():
                self._kinds[ord(letter)] = _DIGIT
            elif ord(letter) < KNOWN_POINTS and unicodedata.category(letter) in ("Ll", "Lu", "Lo"):
                self._kinds[ord(letter)] = _LETTER
        forms = {form for g in glyphs for form in ([g] if cased else [g, g.upper()])}
        self._glyphs = Ragged.of(sorted(forms, key=lambda glyph: (-len(glyph), glyph)))
        self._opens_glyph = np.zeros(256, np.uint8)
        self._opens_glyph[self._glyphs.data[self._glyphs.offsets[:-1]]] = 1
        self.stretch = np.full(128, 0 if cased else 1, np.uint8)
        self.stretch[list(long_letters.encode())] = 2
        fold = (_AS_TYPED if cased else LOWER).copy()
        if any("`" in glyph for glyph in forms):  # a letter of its own, not an apostrophe
            fold[ord("`")] = ord("`")
        self._folding = Folding(fold, self.stretch)

    def split(self, batch: Batch, posts: Array) -> Tokens:
        most = int(batch.text.lengths[posts].sum()) // 2 + 1
        first = np.empty(len(posts) + 1, np.int64)
        start, end, link = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, "u1")
        rules = (self._kinds, self._opens_glyph, *self._glyphs)
        _split(batch.visible, batch.text.offsets, posts, *rules, first, start, end, link)
        return Tokens(posts, first, start[: first[-1]], end[: first[-1]], link[: first[-1]])

    def keys(self, data: Array, start: Array, end: Array) -> Ragged:
        """Spans of `data` with case folded and stretched letters (`priveeet`) cut."""
        return self._folding.keys(data, start, end)

    def keys_of(self, words: Ragged) -> Ragged:
        return self.keys(words.data, words.offsets[:-1], words.offsets[1:])


@subkernel
def read_character(data: Array, at: int) -> tuple[int, int]:
    """The code point at a byte, or `KNOWN_POINTS - 1` for any higher one, and its width."""
    lead = wide(data[at])
    if lead < 0x80:
        return lead, 1
    if lead < 0xE0:
        return (lead & 31) << 6 | data[at + 1] & 63, 2
    if lead < 0xF0:
        point = (lead & 15) << 12 | (data[at + 1] & 63) << 6 | data[at + 2] & 63
        return min(point, KNOWN_POINTS - 1), 3
    return KNOWN_POINTS - 1, 4 if lead < 0xF8 else 1


@subkernel
def write_character(data: Array, at: int, point: int) -> int:
    """Write a code point below `KNOWN_POINTS`, and return where the next one goes."""
    if point < 0x80:
        data[at] = point
        return at + 1
    if point < 0x800:
        data[at], data[at + 1] = 0xC0 | point >> 6, 0x80 | point & 63
        return at + 2
    data[at], data[at + 1] = 0xE0 | point >> 12, 0x80 | (point >> 6) & 63
    data[at + 2] = 0x80 | point & 63
    return at + 3


@subkernel
def measure_stretch(data: Array, at: int, end: int, fold: Array, stretch: Array) -> tuple[int, int]:
    """How many equal ASCII letters stand from `at` on, and how many of them a key keeps."""
    if data[at] >= 128:
        return 1, 1
    run = 1
    while at + run < end and data[at + run] < 128 and fold[data[at + run]] == fold[data[at]]:
        run += 1
    kept = wide(stretch[fold[data[at]]])
    return run, 1 if data[at] == 32 else kept if run > 2 and kept else run


@subkernel
def _glyph_width(data: Array, at: int, glyphs: Array, offsets: Array) -> int:
    for glyph in range(len(offsets) - 1):
        width, same = offsets[glyph + 1] - offsets[glyph], 0
        while same < width and data[at + same] == glyphs[offsets[glyph] + same]:
            same += 1
        if same == width:
            return wide(width)
    return 0


@subkernel
def _number_width(data: Array, kinds: Array, edge: int, direction: int, most: int) -> int:
    """The digits at a word's edge, if they are a number (20sana) rather than letters (39el)."""
    width, numeral, varied = 0, False, direction > 0
    while width < most and 48 <= data[edge + direction * width] <= 57:
        numeral |= kinds[data[edge + direction * width]] == _NUMERAL
        varied |= data[edge + direction * width] != data[edge]
        width += 1
    return width if numeral or (width > 2 and varied) else 0


@kernel
def _split(
    data: Array,
    offsets: Array,
    posts: Array,
    kinds: Array,
    opens_glyph: Array,
    glyphs: Array,
    glyph_offsets: Array,
    first: Array,
    starts: Array,
    ends: Array,
    links: Array,
) -> None:
    count = 0
    for row in range(len(posts)):
        first[row] = count
        at, stop = offsets[posts[row]], offsets[posts[row] + 1]
        start = quote_end = closer = -1  # `closer` is the last word that could end an open quote
        letters = apostrophe = closer_width = 0
        native = quoted = False
        while at < stop:
            point, width = read_character(data, at)
            kind = wide(kinds[point])
            is_letter = kind == _LETTER
            if opens_glyph[data[at]]:
                matched = _glyph_width(data, at, glyphs, glyph_offsets)
                if matched:
                    kind, width, is_letter = _GLYPH, matched, is_letter or matched > 2
            if kind == _APOSTROPHE and start < 0:
                quote_end = at + width
            elif kind != _OTHER:
                if start < 0:
                    start, letters, native = at, 0, False
                letters += is_letter
                native |= kind == _NATIVE
                apostrophe = width if kind == _APOSTROPHE else 0
            elif start >= 0:
                if letters and not native:
                    opens = start == quote_end
                    start += _number_width(data, kinds, start, 1, at - start)
                    starts[count] = start
                    ends[count] = at - _number_width(data, kinds, at - 1, -1, at - start)
                    if opens and closer >= 0:
                        ends[closer] -= closer_width
                        closer = -1
                    quoted |= opens
                    if quoted and apostrophe:
                        closer, closer_width = count, apostrophe
                        if opens:
                            ends[count] -= apostrophe
                            closer, quoted = -1, False
                    count += ends[count] > start
                start = -1
            at += width
        if closer >= 0:
            ends[closer] -= closer_width
        for token in range(first[row], count):
            links[token] = APART
            if token > first[row]:
                at = ends[token - 1]
                while data[at] == 32:
                    at += 1
                if at == starts[token]:
                    links[token] = SPACED if at == ends[token - 1] + 1 else HYPHENATED
                elif at + 1 == starts[token] and at == ends[token - 1] and data[at] == 45:
                    links[token] = HYPHENATED
    first[len(posts)] = count


@kernel
def _make_keys(
    data: Array,
    starts: Array,
    ends: Array,
    fold: Array,
    stretch: Array,
    keys: Array,
    offsets: Array,
) -> None:
    size = 0
    for row in range(len(starts)):
        at = starts[row]
        while at < ends[row]:
            point, width = read_character(data, at)
            run, kept = measure_stretch(data, at, ends[row], fold, stretch)
            if point == KNOWN_POINTS - 1:
                for source in range(at, at + width):
                    keys[size] = data[source]
                    size += 1
            else:
                for _ in range(kept):
                    size = write_character(keys, size, wide(fold[point]))
            at += run * width
        offsets[row + 1] = size
