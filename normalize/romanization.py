"""The way back: native text, typed at random as an emission model says that people type it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.emission import Emission, normalized
from deroman.models.channel.schools import SchoolMixture
from deroman.models.errors import DeromanError
from deroman.models.pack import Pack
from deroman.normalize.adaptation.alphabets.decoders import own_alphabet
from deroman.normalize.adaptation.alphabets.signs import learned_signs
from deroman.normalize.adaptation.counts import OWN_STYLE
from deroman.normalize.adaptation.profile import Profile
from deroman.normalize.text.batch import Batch

_SHARPNESS = 2.0  # the model allows for everyone's slips, of which one text should have few
_LAPSE = 0.002  # the weight that a consistent writer leaves to the other spellings
_AUTHOR_STRENGTH = 0.5  # the pack's model, in counts a letter, beside a learned author's
_UNTYPED = [*range(0x64B, 0x653), 0x640, 0x670, 0x301]  # vowel signs, tatweel and stress
_UNTYPED_MARK = re.compile(f"[{''.join(map(chr, _UNTYPED))}]")
_PUNCTUATION = {ord("،"): ",", ord("؛"): ";", ord("؟"): "?"}
_POSTS_AT_ONCE = 20_000


class Typist(NamedTuple):
    pack: Pack
    emission: Emission
    is_cased: bool  # capitals are other letters, so the text's own are lost


def romanize(
    texts: Sequence[str],
    authors: Sequence[str],
    packs: Sequence[Pack],
    profile_of: Callable[[str], Profile | None],
    style: str | None,
    seed: int | None,
) -> list[str]:
    """An author without a profile gets habits that depend only on their name and the seed."""
    if seed is not None and seed < 0:
        raise DeromanError("the seed must not be negative")
    entropy, typed = np.random.SeedSequence(seed).entropy, list(texts)
    by_author: dict[str, list[int]] = defaultdict(list)
    for row, author in enumerate(authors):
        by_author[author].append(row)
    for author, rows in by_author.items():
        keys = np.random.SeedSequence(entropy, spawn_key=[crc32(author.encode())])
        random = np.random.default_rng(keys)
        if author and (profile := profile_of(author)):
            typist = _learned(profile)
        elif len(packs) > 1:
            raise DeromanError(f"name one language to type: {', '.join(x.lang for x in packs)}")
        else:
            typist = _of_style(packs[0], style, random if author else None)
        for at in range(0, len(rows), _POSTS_AT_ONCE):
            some = rows[at : at + _POSTS_AT_ONCE]
            for row, text in zip(
                some, _type(typist, [texts[x] for x in some], random), strict=True
            ):
                typed[row] = text
    return typed


def _of_style(pack: Pack, name: str | None, writer: np.random.Generator | None) -> Typist:
    """`name` is a style or a school. With a `writer`, one spelling is drawn for each letter."""
    styles = pack.manifest.styles
    style = next((x for x in styles if name in (None, x, *styles[x].schools)), None)
    if style is None:
        names = ", ".join(name for x in styles for name in (x, *styles[x].schools))
        raise DeromanError(f"{pack.lang} has no style {name!r}: choose {names}")
    emission, schools = pack.emission(style), styles[style].schools
    mixture = SchoolMixture(schools, _events(pack, emission), emission.letter).around(emission.base)
    school = 1 + list(schools).index(name) if name in schools else 0
    if writer and not school and schools:  # everyone has some habits that go together
        odds = np.exp(mixture.log_share[1:] * _SHARPNESS)
        school = 1 + writer.choice(len(schools), p=odds / odds.sum())
    shares = mixture.shares[school]
    if writer:
        shares = _settled(emission, shares * _no_slips(pack, style), writer)
    return _typist(pack, style, shares)


def _settled(emission: Emission, shares: Array, random: np.random.Generator) -> Array:
    shares = normalized(shares, emission.letter)
    is_vowel = np.array([not typed.strip("aeiou") for typed in emission.typed])
    for letter in np.unique(emission.letter[emission.letter > 0]):
        events = (emission.letter == letter).nonzero()[0]
        # Where short vowels are unwritten, a vowel letter's typing depends on the word.
        if not emission.has_gaps or shares[events] @ is_vowel[events] < 0.2:
            odds = shares[events] ** _SHARPNESS
            favourite = random.choice(events, p=odds / odds.sum())
            shares[events] *= _LAPSE
            shares[favourite] = 1
    return shares


def _learned(profile: Profile) -> Typist:
    pack, style, counts = profile
    if style == OWN_STYLE:
        emission = own_alphabet(pack, counts, learned_signs(counts, [])).emission
        return Typist(pack, _sharpened(emission, np.ones(len(emission.base))), False)
    emission = pack.emission(style)
    seen = np.array([counts.get(event, 0.0) for event in _events(pack, emission)])
    return _typist(pack, style, seen + _AUTHOR_STRENGTH * emission.base)


def _typist(pack: Pack, style: str, shares: Array) -> Typist:
    emission = pack.emission(style)
    factor = shares / emission.base * _no_slips(pack, style)
    return Typist(pack, _sharpened(emission, factor), pack.manifest.styles[style].cased)


def _sharpened(emission: Emission, factor: Array) -> Emission:
    """With each event's probability in every context multiplied by its `factor`."""
    weights = np.split(factor[:, None, None, None], [len(emission.spelling)])
    spelling = (emission.spelling * weights[0]) ** _SHARPNESS
    return replace(emission, spelling=spelling, insertion=emission.insertion * weights[1])


@lru_cache
def _no_slips(pack: Pack, style: str) -> Array:
    """False for the events that misspell the word instead of typing it."""
    slips = pack.manifest.styles[style].kept_misspellings
    return np.array([name not in slips for name in pack.emission(style).names(pack.alphabet)])


def _events(pack: Pack, emission: Emission) -> list[tuple[str, str]]:
    letters = ["", *pack.alphabet.letters]
    return [(letters[n], typed) for n, typed in zip(emission.letter, emission.typed, strict=True)]


@lru_cache
def _word_pattern(pack: Pack) -> re.Pattern[bytes]:
    letters = pack.alphabet.letters + "".join(pack.alphabet.variants)
    letter = _any_of({*letters, *letters.upper()})
    return re.compile(b"(?:%b)(?:%b|%b)*" % (letter, letter, _any_of(map(chr, _UNTYPED))))


def _any_of(characters: Iterable[str]) -> bytes:
    """A pattern over UTF-8. Classes of last bytes match much faster than a list of them all."""
    alike = groupby(sorted(map(str.encode, characters)), lambda encoded: encoded[:-1])
    return b"|".join(
        b"%b[%b]" % (head, re.escape(bytes(x[-1] for x in own))) for head, own in alike
    )


def _type(typist: Typist, texts: list[str], random: np.random.Generator) -> list[str]:
    """Links, mentions and the like stay, as they do in converting."""
    pack, emission, is_cased = typist
    batch = Batch.of(Ragged.of(unicodedata.normalize("NFC", text) for text in texts))
    data = batch.text.data.tobytes()
    spans = [found.span() for found in _word_pattern(pack).finditer(batch.visible.tobytes())]
    lines = _UNTYPED_MARK.sub("", b"\n".join([data[start:end] for start, end in spans]).decode())
    words, letters = lines.split(), pack.alphabet.encode(Ragged.of(lines.lower().split()))
    pieces, done = [], 0
    for (start, end), word, typed in zip(
        spans, words, emission.sample(letters, random) if words else [], strict=True
    ):
        if not typed:  # a letter that may be dropped inside a word, standing alone
            typings = pack.spell(word.lower(), pack.styles[0], 1)
            typed = typings[0][0] if typings else word
        if not is_cased and word[0].isupper():
            typed = typed.upper() if word[1:].isupper() else typed.capitalize()
        pieces += [data[done:start], typed.encode()]
        done = end
    posts = b"".join([*pieces, data[done:]]).split(data[-1:])[:-1]
    return [post.decode().translate(_PUNCTUATION) for post in posts]
