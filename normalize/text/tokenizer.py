"""Finds the romanized words in a batch, and says how they are folded into keys."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import index, kernel, subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.language.folding import KNOWN_POINTS, PADDING_POINT, Folding, read_character
from deroman.normalize.text.batch import Batch
from deroman.normalize.text.protected import POST_END

# Kinds of character. A `_DIGIT` may stand for a letter, and a `_NUMERAL` never does.
_OTHER, _LETTER, _DIGIT, _NUMERAL, _APOSTROPHE, _NATIVE, _GLYPH = range(7)

_CHARACTERS = [chr(point) for point in range(KNOWN_POINTS)]
_KINDS = np.array([c.isalpha() for c in _CHARACTERS], np.uint8) * np.uint8(_NATIVE)
_KINDS[:0x250][_KINDS[:0x250] > 0] = _KINDS[0x1E00:0x1F00] = _KINDS[0x300:0x370] = _LETTER
_KINDS[48:58], _KINDS[PADDING_POINT] = _NUMERAL, _DIGIT
_KINDS[[ord(c) for c in "ªºµ"]] = _OTHER
_APOSTROPHES = [ord(c) for c in "'`´‘’ʹʺʼ"]
_KINDS[_APOSTROPHES] = _APOSTROPHE

_VOWELS = tuple(b"aeiou")
_NOT_SOUGHT = -2

_AS_TYPED = np.arange(KNOWN_POINTS, dtype=np.int32)
_AS_TYPED[[*_APOSTROPHES, ord('"')]] = ord("'")
LOWER = _AS_TYPED.copy()
for _point in np.flatnonzero(_KINDS == _LETTER).tolist():
    _small = _CHARACTERS[_point].lower()[0]
    if len(_small.encode()) <= len(_CHARACTERS[_point].encode()):
        LOWER[_point] = ord(_small)
_PLAIN = _AS_TYPED.copy()
for _point in (_KINDS == _LETTER).nonzero()[0].tolist():
    if (_plain := unicodedata.normalize("NFD", _CHARACTERS[_point])[0]).isascii():
        _PLAIN[_point] = ord(_plain)

SPACED, HYPHENATED, APART = range(3)
"""How a word follows the one before: after one space, a hyphen or spaces, or anything else."""


class Tokens(NamedTuple):
    """The words of some posts. Those of `posts[i]` are rows `first[i]` to `first[i + 1]`."""

    posts: Array
    first: Array
    start: Array  # in the batch's bytes
    end: Array
    link: Array


class _Rules(NamedTuple):
    kinds: Array  # by code point
    opens_glyph: Array  # by two bytes
    may_stand_alone: Array  # by byte
    glyphs: Ragged  # longest first
    has_first_apostrophe: bool


class Tokenizer:
    """What a letter is depends on the style: digits and `glyphs` such as }|{ may be letters."""

    def __init__(
        self,
        letters: Iterable[str] = "23456789",
        glyphs: Iterable[str] = (),
        cased: bool = False,
        long_letters: str = "",
        alone: str = "",
        keeps_accents: bool = True,
        has_first_apostrophe: bool = False,
    ) -> None:
        """Some posts may have words of the signs `alone`, with no letter.

        Without `keeps_accents`, keys lose the accents that `letters` does not have. With
        `has_first_apostrophe`, one before a word is a letter unless a quotation ends later.
        """
        kinds, letters = _KINDS.copy(), set(letters)
        for letter in letters:
            if letter.isascii() and letter.isdigit():
                kinds[ord(letter)] = _DIGIT
            elif ord(letter) < KNOWN_POINTS and unicodedata.category(letter) in (
                "Ll",
                "Lu",
                "Lo",
                "Lm",
            ):
                kinds[ord(letter)] = _LETTER
        forms = {form for g in glyphs for form in ([g] if cased else [g, g.upper()])}
        ordered = Ragged.of(sorted(forms, key=lambda glyph: (-len(glyph), glyph)))
        opens_glyph = np.zeros((256, 256), bool)
        for form in forms:
            opens_glyph[tuple(form.encode()[:2])] = True
        may_stand_alone = np.isin(np.arange(256), list(alone.encode()))
        self._rules = _Rules(kinds, opens_glyph, may_stand_alone, ordered, has_first_apostrophe)
        stretch = np.full(128, 0 if cased else 1, np.uint8)
        stretch[list(long_letters.encode())] = 2
        fold = (_AS_TYPED if cased else LOWER).copy()
        if not keeps_accents:
            is_known = np.isin(fold, [ord(letter) for letter in letters])
            fold = np.where(is_known, fold, _PLAIN[fold])
        for mark in '`"':
            if any(mark in glyph for glyph in forms):  # a letter of its own, not an apostrophe
                fold[ord(mark)] = ord(mark)
        self.folding = Folding(fold, stretch)
        """Folds case, and cuts stretched letters (`priveeet`)."""

    def split(self, batch: Batch, posts: Array, alone: Array | None = None) -> Tokens:
        alone = np.zeros(len(posts), bool) if alone is None else alone
        room = int(batch.text.lengths[posts].sum()) // 2 + 1
        first = np.empty(len(posts) + 1, np.int64)
        start, end, link = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, "u1")
        _split(
            batch.visible,
            batch.text.offsets,
            self._rules,
            alone,
            Tokens(posts, first, start, end, link),
        )
        return Tokens(posts, first, start[: first[-1]], end[: first[-1]], link[: first[-1]])


@subkernel
def _glyph_width(data: Array, at: int, glyphs: Ragged) -> int:
    """The bytes of the longest glyph that stands at `at`, or 0."""
    for glyph in range(len(glyphs.offsets) - 1):
        start = glyphs.offsets[glyph]
        width, same = glyphs.offsets[glyph + 1] - start, 0
        while same < width and data[at + same] == glyphs.data[start + same]:
            same += 1
        if same == width:
            return wide(width)
    return 0


@subkernel
def _number_width(data: Array, kinds: Array, edge: int, direction: int, limit: int) -> int:
    """The digits at a word's edge, if they are a number (20sana) rather than letters (39el)."""
    width, numeral, varied = 0, False, direction > 0
    while width < limit and ord("0") <= data[edge + direction * width] <= ord("9"):
        numeral |= kinds[data[edge + direction * width]] == _NUMERAL
        varied |= data[edge + direction * width] != data[edge]
        width += 1
    return width if numeral or (width > 2 and varied) else 0


@subkernel
def _is_iotated(byte: int) -> bool:
    return byte in (ord("e"), ord("j"), ord("y"), ord("i"))


@subkernel
def _stands_alone(data: Array, start: int, end: int, rules: _Rules) -> bool:
    """Whether a few signs that may be a word have space around them, or a full stop and space."""
    found = end - start < 4 and (data[start - 1] <= ord(" ") or data[start - 1] == POST_END)
    for at in range(start, end):
        found = found and rules.may_stand_alone[data[at]]
    if data[end] in (ord("."), ord(","), ord("!"), ord("?")):
        end += 1
    return found and (data[end] <= ord(" ") or data[end] == POST_END)


@subkernel
def _last_closer(data: Array, at: int, stop: int, kinds: Array) -> int:
    """The last apostrophe from `at` on that no letter follows, or -1."""
    found = -1
    while at < stop - 1:
        point, width = read_character(data, at)
        if kinds[point] == _APOSTROPHE and kinds[read_character(data, at + width)[0]] != _LETTER:
            found = at
        at += width
    return found


@subkernel
def _link(data: Array, end: int, start: int) -> int:
    """How a word at `start` follows one that ends at `end`."""
    at = end
    while data[at] == ord(" "):
        at += 1
    if at == start:
        return SPACED if start == end + 1 else HYPHENATED
    return HYPHENATED if start == end + 1 and data[end] == ord("-") else APART


@kernel
def _split(data: Array, offsets: Array, rules: _Rules, alone: Array, out: Tokens) -> None:
    """Fill `out` with the words of `out.posts`, which lie at `offsets` in `data`.

    An apostrophe at a word's end is a letter (bit'), unless it is the last one that can close
    a quotation.
    """
    kinds, starts, ends = rules.kinds, out.start, out.end
    count = 0
    for row in range(len(out.posts)):
        out.first[row] = count
        at, stop = offsets[out.posts[row]], offsets[out.posts[row] + 1]
        last_closer = _NOT_SOUGHT
        start = quote_end = closer = -1  # `closer` is the last word that could end an open quote
        letters = apostrophe = closer_width = 0
        native = quoted = False
        while at < stop:
            point, width = read_character(data, at)
            kind = wide(kinds[index(point)])
            is_letter = kind == _LETTER
            if point == ord('"') and start >= 0 and _is_iotated(data[at + 1]):
                kind = _APOSTROPHE  # the hard sign: pod"ezd
            if at + 1 < stop and rules.opens_glyph[data[index(at)], data[index(at + 1)]]:
                matched = _glyph_width(data, at, rules.glyphs)
                if matched:
                    kind, width, is_letter = _GLYPH, matched, is_letter or matched > 2
            if kind == _APOSTROPHE and start < 0 and rules.has_first_apostrophe:
                if last_closer == _NOT_SOUGHT:
                    last_closer = _last_closer(data, at, stop, kinds)
                if last_closer < at and data[at + width] | 32 in _VOWELS:
                    kind = _GLYPH
            if kind == _APOSTROPHE and start < 0:
                quote_end = at + width
            elif kind != _OTHER:
                if start < 0:
                    start, letters, native = at, 0, False
                letters += is_letter
                native |= kind == _NATIVE
                apostrophe = width if kind == _APOSTROPHE else 0
            elif start >= 0:
                if not letters and alone[row] and _stands_alone(data, start, at, rules):
                    starts[count], ends[count] = start, at
                    count += 1
                elif letters and not native:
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
                    if ends[count] > start:
                        count += 1
                start = -1
            at += width
        if closer >= 0:
            ends[closer] -= closer_width
        for token in range(out.first[row], count):
            is_first = token == out.first[row]
            out.link[token] = APART if is_first else _link(data, ends[token - 1], starts[token])
    out.first[len(out.posts)] = count
