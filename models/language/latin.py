"""How likely a typed word is as English or French, which stay in Latin letters."""

import math
import string
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged, offsets_of
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.automaton import Automaton
from deroman.models.registry import SHARED

# Accents are so often left out that the lexicons do without them.
_ACCENTS = {letter: unicodedata.normalize("NFD", letter)[0] for letter in "àâäçéèêëîïôöùûüÿ"}
LATIN_ALPHABET = Alphabet(string.ascii_lowercase + string.digits + "'", _ACCENTS)
UNSEEN = "letters"
"""Beside the languages' lexicons: names, misspellings and identifiers."""
ANY = "any"
"""A letter model of many languages at once."""
_SIGN = -5.5  # for a character that is no plain letter
_DOUBLED_END = -4.0  # yess, byee


@cache
def latin_automaton(name: str) -> Automaton:
    return Automaton.load(SHARED / f"latin-{name}.arrow")


def latin_scores(words: Ragged, mixture: Mapping[str, float]) -> Array:
    """Log probabilities of lower-case words under a mixture of `latin_automaton`s."""
    letters, ends = LATIN_ALPHABET.encode(words), words.offsets[1:]
    doubled = ((words.lengths > 2) & (words.data[ends - 1] == words.data.take(ends - 2))).nonzero()[
        0
    ]
    if not len(doubled):
        return _mixed(letters, mixture)
    single = letters.spans(letters.offsets[doubled], letters.lengths[doubled] - 1)
    scores = _mixed(Ragged.join([letters, single]), mixture)
    scores[doubled] = np.logaddexp(scores[doubled], scores[words.size :] + _DOUBLED_END)
    return scores[: words.size]


def background_scores(words: Ragged) -> Array:
    """Log probabilities of lower-case words in a Latin-script language that we know nothing of."""
    letters = LATIN_ALPHABET.encode(words)
    is_letter = letters.data <= len(string.ascii_lowercase)
    plain = Ragged(letters.data[is_letter], offsets_of(is_letter)[letters.offsets])
    scores: Array = latin_automaton(ANY).log_probabilities(plain)
    scores += np.float32(_SIGN) * (letters.lengths - plain.lengths)
    return scores


def other_scores(words: Ragged) -> Array:
    """Log probabilities of lower-case words as frequent words of any other language."""
    return latin_automaton("others").log_probabilities(LATIN_ALPHABET.encode(words))


def _mixed(letters: Ragged, mixture: Mapping[str, float]) -> Array:
    scores: Array = np.float32(-8) * (letters.lengths + 1).astype(np.float32)  # any characters
    for name, weight in mixture.items():
        part = latin_automaton(name).log_probabilities(letters) + math.log(weight)
        scores = np.logaddexp(scores, part)
    return scores


def foreign_probability(words: Sequence[str]) -> Array:
    """Each word's frequency in the Latin-script language where it is highest; 0 if rare in all."""
    letters = LATIN_ALPHABET.encode(Ragged.of(word.lower() for word in words))
    scores = [latin_automaton(name).log_probabilities(letters) for name in ("en", "fr", "others")]
    probabilities: Array = np.exp(np.max(scores, axis=0))
    return probabilities
