"""How much each word looks like a code, which is copied as typed: MS777, useState, XIX, 12C.

The cues are its capitals, its digits and what stands before it. Each gives a bonus over the score
at which a reading is barely a word, so a weak cue keeps only what is no known word anyway.
"""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.index import Index
from deroman.models.arrays.jit import kernel, subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged
from deroman.normalize.text.batch import Batch
from deroman.normalize.text.characters import is_digit, is_letter, is_lower, is_upper
from deroman.normalize.text.protected import POST_END
from deroman.normalize.text.tokenizer import Tokens

NO_CODE = -99.0
BARELY_A_WORD, BARELY_A_WORD_BYTE = -12.0, -0.7
"""Nine in ten distinct words score more than the first, plus the second for each byte."""
_FAINT, _WEAK, _FAIR, _STRONG, _DECISIVE, _CERTAIN = -2.0, 1.0, 4.5, 8.5, 12.0, 30.0
_CASELESS = -7.0  # added to a weak cue from capitals, where the script has none
_INITIAL = -6.0  # for an initial or an abbreviation (t.d.) staying Latin
_ODD_CAPITALS = 4.0  # for an acronym or a brand doing so
_LONGEST_CHUNK = 80

_LABELS = Index(
    Ragged.of(
        [
            "parol",
            "parol'",
            "parolj",
            "password",
            "pass",
            "passwd",
            "pwd",
            "login",
            "username",
            "user",
            "nick",
            "nik",
            "nickname",
            "wifi",
            "fi",
            "ssid",
            "skype",
            "skaip",
            "skayp",
            "insta",
            "instagram",
            "telegram",
            "telega",
            "tg",
            "discord",
            "snap",
            "steam",
            "kod",
            "code",
            "pin",
            "promo",
            "promokod",
            "kupon",
            "id",
            "key",
            "token",
            "mdp",
            "pseudo",
        ]
    ).hashes()
)
"""Words after which a code is expected."""


class Shapes(NamedTuple):
    """For each token."""

    code: Array  # its score as a code, or NO_CODE
    latin: Array  # added to its score of staying Latin


class Cues(NamedTuple):
    """Which a style has: neither capitals nor digits say anything where they are letters."""

    capitals: bool
    digits: bool
    has_case: bool  # in a script without, people put capitals for emphatic letters: maTar


def shapes_of(batch: Batch, tokens: Tokens, hashes: Array, cues: Cues) -> Shapes:
    """`hashes` are those of the tokens' keys."""
    shapes = Shapes(np.full(len(hashes), NO_CODE, np.float32), np.zeros(len(hashes), np.float32))
    _judge(batch.visible, tokens, _LABELS.find(hashes), cues, shapes)
    return shapes


@subkernel
def _is_space(byte: int) -> bool:
    return byte <= ord(" ") or byte == POST_END


@subkernel
def _shouts(data: Array, tokens: Tokens, token: int, first: int, stop: int) -> bool:
    """Whether a word nearby is in capitals too, and has no digit."""
    found = False
    for other in range(max(first, token - 2), min(stop, token + 3)):
        start, end, loud = tokens.start[other], tokens.end[other], 0
        for at in range(start, end):
            loud += 1 if is_upper(data[at]) else -99 if is_lower(data[at]) else 0
        found |= other != token and loud > 2 and not is_digit(data[end])
    return found


@subkernel
def _opens_sentence(data: Array, start: int) -> bool:
    at = start - 1
    while data[at] == ord(" ") and at > start - 4:
        at -= 1
    before = data[at]
    return not (is_letter(before) or is_digit(before) or before in (ord("+"), ord(","), ord("'")))


@subkernel
def _by_digits(data: Array, start: int, end: int, letters: int, small: int) -> float:
    """From the digits in a word and the numbers that touch it."""
    before, after = start, end
    while is_digit(data[before - 1]) and before > start - _LONGEST_CHUNK:
        before -= 1
    while is_digit(data[after]) and after < end + _LONGEST_CHUNK:
        after += 1
    digits = runs = run = longest = 0
    for at in range(before, after):
        run = run + 1 if is_digit(data[at]) else 0
        digits, runs, longest = digits + (run > 0), runs + (run == 1), max(longest, run)
    if not digits:
        return NO_CODE
    if not small:  # B7, 23A, DE89; but 4TO and 3ALA are words
        if longest > 1 and (letters < 4 or after > end or longest > 2):
            return _DECISIVE
        is_inner = letters == 1 and not is_digit(data[before]) and not _opens_sentence(data, start)
        return _STRONG if is_inner else _FAIR if letters < 3 else _FAINT
    if after - end > 1 or (longest > 2 and runs > 2) or digits > 6:  # solnyshko2009
        return _DECISIVE
    if letters == 1 and runs == 1 and (is_digit(data[before]) or after > end):  # 3m, m1
        return _FAIR - 1
    return _WEAK if after > end else _FAINT - 4 if runs > 2 or longest > 2 else NO_CODE


@subkernel
def _by_capitals(data: Array, tokens: Tokens, token: int, first: int, stop: int) -> float:
    start, end = tokens.start[token], tokens.end[token]
    letters = capitals = inner = 0
    is_roman = True
    for at in range(start, end):
        inner += is_upper(data[at]) and letters > 0
        capitals += is_upper(data[at])
        letters += is_upper(data[at]) or is_lower(data[at])
        is_roman &= data[at] in (ord("I"), ord("V"), ord("X"), ord("L"))
    if capitals < letters:
        if data[end] == ord("-") and is_upper(data[end + 1]) and letters < 3 and capitals:
            return (
                _DECISIVE if not is_lower(data[min(end + 3, len(data) - 1)]) else NO_CODE
            )  # Wi-Fi
        return _WEAK if inner else NO_CODE  # useState
    if _shouts(data, tokens, token, first, stop):
        return NO_CODE
    follows_name = token > first and is_upper(data[tokens.start[token - 1]])
    if letters > 1:
        return (_DECISIVE if follows_name else _FAIR + 2) if is_roman else _FAINT
    if _opens_sentence(data, start):
        return _STRONG if is_digit(data[start - 1]) else NO_CODE
    ends_clause = token == stop - 1 or data[end] != ord(" ")
    return _DECISIVE if ends_clause or (is_roman and follows_name) else _STRONG


@subkernel
def _is_initial(data: Array, start: int, end: int) -> bool:
    """A letter and a dot, beside another or, if it is a capital, before a name."""
    if end - start > 1 + is_upper(data[start]) or data[end] != ord(".") or is_digit(data[end - 1]):
        return False
    last = len(data) - 1
    beside = data[start - 1] == ord(".") and is_letter(data[max(start - 2, 0)])
    beside |= is_letter(data[end + 1]) and not is_letter(data[min(end + 2, last)])
    name = end + 2 if data[end + 1] == ord(" ") else end + 1
    is_name = is_upper(data[min(name, last)]) and is_lower(data[min(name + 1, last)])
    return beside or (
        is_name and end - start == 1 and is_upper(data[start]) and _after_name(data, start)
    )


@subkernel
def _after_name(data: Array, start: int) -> bool:
    """Unlike an initial, the I of "Petr I. On" follows a name."""
    at = start - 2
    while at > max(start - 20, 0) and is_lower(data[at]):
        at -= 1
    return not (
        data[start] in (ord("I"), ord("V"), ord("X")) and at < start - 2 and is_upper(data[at])
    )


@subkernel
def _by_chunk(data: Array, start: int, end: int, is_labelled: bool) -> float:
    """From all that stands between two spaces: a UUID, nikolay.petrov, a password."""
    digits = joints = dots = odd = small = 0
    for at in range(start, end):
        digits += is_digit(data[at])
        small += is_lower(data[at])
        if at > start and data[at] == ord("+") and is_upper(data[at + 1]):  # Ctrl+V
            return _DECISIVE
        if at == start + 2 and data[at] == ord(".") and small and digits and is_digit(data[at + 1]):
            return _DECISIVE  # v1.2
        joints += data[at] == ord("-")
        dots += data[at] == ord(".") and at + 1 < end and is_lower(data[at + 1])
        odd += at > start and is_upper(data[at]) and is_lower(data[at - 1])
    if (joints > 1 and digits > 6 and end - start > 11) or (joints and digits > 2 and not small):
        return _CERTAIN
    at = start - 1
    while data[at] == ord(" ") and at > start - 4:
        at -= 1
    follows_colon = data[at] in (ord(":"), ord("="))
    is_last = data[end] != ord(" ") or not is_letter(data[end - 1])
    if is_labelled and follows_colon:
        return _CERTAIN if is_last or dots or odd or digits > 1 else _WEAK
    if is_labelled and (dots or odd or digits > 1):
        return _DECISIVE
    return _DECISIVE if follows_colon and dots and is_last else NO_CODE


@kernel
def _judge(data: Array, tokens: Tokens, label: Array, cues: Cues, out: Shapes) -> None:
    """Fill `out`. `label` is not negative for a token after which a code is expected."""
    for post in range(len(tokens.posts)):
        first, stop = tokens.first[post], tokens.first[post + 1]
        chunk_end, shared = -1, NO_CODE
        for token in range(first, stop):
            start, end = tokens.start[token], tokens.end[token]
            letters = small = 0
            for at in range(start, end):
                small += is_lower(data[at]) or data[at] >= 128
                letters += is_letter(data[at]) or data[at] >= 128
            is_labelled = token > first and label[token - 1] >= 0
            if start >= chunk_end or (is_labelled and data[start - 1] in (ord(":"), ord("="))):
                edge, chunk_end = start, end
                while is_digit(data[edge - 1]) or data[edge - 1] == ord("-"):
                    edge -= 1
                while not _is_space(data[chunk_end]):
                    chunk_end += 1
                is_plain = small == chunk_end - edge and not is_labelled
                shared = NO_CODE if is_plain else _by_chunk(data, edge, chunk_end, is_labelled)
            # Where $ is a letter, it is inside the token. Elsewhere it marks a variable.
            bonus = _CERTAIN if data[start - 1] == ord("$") else shared
            if end - start < 3 and _is_initial(data, start, end):
                out.latin[token] = _INITIAL
            elif cues.capitals and small < letters:
                by_capitals = _by_capitals(data, tokens, token, first, stop)
                is_slight = by_capitals <= _WEAK and not cues.has_case
                bonus = max(bonus, by_capitals + (_CASELESS if is_slight else 0))
                out.latin[token] = (
                    _ODD_CAPITALS if by_capitals > NO_CODE and (small or letters < 6) else 0
                )
                if by_capitals == _DECISIVE and small:
                    shared = by_capitals
            has_digits = letters < end - start or is_digit(data[start - 1]) or is_digit(data[end])
            if cues.digits and letters and has_digits:
                is_loud = not small and _shouts(data, tokens, token, first, stop)
                bonus = max(bonus, _by_digits(data, start, end, letters, wide(small or is_loud)))
            if bonus > NO_CODE:
                out.code[token] = min(
                    bonus + BARELY_A_WORD + BARELY_A_WORD_BYTE * (end - start), 15
                )
