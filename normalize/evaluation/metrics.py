"""Error rates against references, blind to what native writers do not keep apart online."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from deroman.models.errors import DeromanError

_SAME_LETTERS = {
    "е": "ё",
    "ا": "أإآٱ",
    "ي": "ىی",
    "ه": "ة",
    "ق": "ڨگڭ",
    "ف": "ڤ",
    "ب": "پ",
    "ج": "چ",
    "ك": "ک",
}
_IGNORED = [0x0640, 0x0670, *range(0x064B, 0x0660)]  # tatweel and vowel marks
_FOLDING = {ord(x): plain for plain, forms in _SAME_LETTERS.items() for x in forms} | dict.fromkeys(
    _IGNORED, ""
)
_PROCLITIC = re.compile("[وبلفع]|يا|و?لل|و?[بفلعمك]?ال")
_STRETCHED = re.compile(r"([^\W\d])\1\1+")
_LATIN_WORD = re.compile("[a-zà-ÿ][a-zà-ÿ]+")


class Score(NamedTuple):
    cer: float
    wer: float
    latin_kept: float  # the share of the references' Latin words that stayed Latin


def comparable_words(text: str) -> list[str]:
    """Without case, punctuation or stretching, and with Arabic proclitics attached."""
    folded = unicodedata.normalize("NFKC", text).lower().translate(_FOLDING)
    words: list[str] = []
    attaches = False
    for word in re.findall(r"[^\W_]+", _STRETCHED.sub(r"\1", folded)):
        word = word if word.strip("ه") else "هه"
        if attaches and "ء" <= word[0] <= "ي":
            words[-1] += word
        else:
            words.append(word)
        attaches = bool(_PROCLITIC.fullmatch(word))
    return words


def score(outputs: Iterable[str], references: Iterable[str]) -> Score:
    pairs = [
        (comparable_words(output), comparable_words(reference))
        for output, reference in zip(outputs, references, strict=True)
    ]
    wanted = [word for _, reference in pairs for word in reference]
    if not wanted:
        raise DeromanError("the references hold no words to score against")
    letter_errors = sum(Levenshtein.distance("".join(a), "".join(b)) for a, b in pairs)
    word_errors = sum(Levenshtein.distance(a, b) for a, b in pairs)
    kept = [
        word in output for output, right in pairs for word in right if _LATIN_WORD.fullmatch(word)
    ]
    return Score(
        letter_errors / len("".join(wanted)),
        word_errors / len(wanted),
        sum(kept) / len(kept) if kept else 1.0,
    )
