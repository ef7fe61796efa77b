"""Native text as arrays of word numbers."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.ragged import Array, Ragged, offsets_of
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.automaton import LONGEST_WORD
from deroman.models.language.word_model import BOUNDARY, SPECIAL_WORDS, UNKNOWN

_STRETCH = re.compile(r"(.)\1\1+")
_LINES_AT_ONCE = 200_000


class Vocabulary:
    """Numbers the words of one alphabet, from `SPECIAL_WORDS` on."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self._numbers = {word: number for number, word in enumerate(SPECIAL_WORDS)}
        letters = alphabet.letters + "".join(alphabet.variants)
        marks = [chr(p) for p in range(0x300, 0x1000) if unicodedata.category(chr(p)) == "Mn"]
        optional = [mark for mark in [*marks, "\N{ARABIC TATWEEL}"] if mark not in letters]
        aliases = {v: plain for v, plain in alphabet.variants.items() if v not in alphabet.letters}
        self._plain = str.maketrans({**dict.fromkeys(optional), **aliases})
        own = re.escape(letters)
        self._pieces = re.compile(rf"([{own}]+(?![\w{own}]))|([@#]?[\w{own}]+)|[^\w\s{own}-]+|^-+$")

    def __len__(self) -> int:
        return len(self._numbers)

    def words(self) -> list[str]:
        return list(self._numbers)

    def native_words(self, text: str) -> list[str]:
        return [native for native, _ in self._cut(text) if native]

    def _cut(self, text: str) -> list[tuple[str, str]]:
        """Pieces as (native word, foreign word), with both empty for punctuation."""
        text = unicodedata.normalize("NFKC", text).lower().translate(self._plain)
        return self._pieces.findall(_STRETCH.sub(r"\1", text))

    def split(self, chunk: str) -> list[int]:
        """Words; `UNKNOWN` for numbers and foreign words, `BOUNDARY` for punctuation."""
        numbers = []
        for native, foreign in self._cut(chunk):
            if 0 < len(native) <= LONGEST_WORD - 4:
                numbers.append(self._numbers.setdefault(native, len(self._numbers)))
            else:
                numbers.append(UNKNOWN if native or foreign[:1].isalpha() else BOUNDARY)
        return numbers

    def tokens(self, lines: Iterable[str]) -> Array:
        """The distinct lines' words, with one `BOUNDARY` after each clause."""
        distinct = list(dict.fromkeys(lines))
        known: dict[str, list[int]] = {}
        parts = [np.array([BOUNDARY], np.int32)]
        for start in range(0, len(distinct), _LINES_AT_ONCE):
            text = " . ".join(distinct[start : start + _LINES_AT_ONCE]) + " ."
            chunks = pc.utf8_split_whitespace(pa.array([text], pa.large_string())).flatten()
            coded = chunks.dictionary_encode()
            names = coded.dictionary.to_pylist()
            known.update((name, self.split(name)) for name in names if name not in known)
            parts.append(
                _ragged([known[name] for name in names]).take(np.array(coded.indices)).data
            )
        tokens = np.concatenate(parts)
        kept: Array = tokens[1:][(tokens[1:] != BOUNDARY) | (tokens[:-1] != BOUNDARY)]
        return kept

    def weigh(self, entries: Iterable[tuple[str, float]]) -> Array:
        """A weight for each word number, from words or phrases with weights."""
        rows = [(number, weight) for text, weight in entries for number in self.split(text)]
        numbers, weights = np.array(rows).reshape(-1, 2).T
        summed = np.bincount(numbers.astype(np.int64), weights, len(self))
        summed[: len(SPECIAL_WORDS)] = 0
        return summed

    def table(self, counts: Array) -> pa.Table:
        """Counts by word number as sorted rows of `word` and `count`."""
        numbers, words = (
            np.flatnonzero(counts[len(SPECIAL_WORDS) :]) + len(SPECIAL_WORDS),
            self.words(),
        )
        names = pa.array([words[number] for number in numbers.tolist()], pa.string())
        return pa.table({"word": names, "count": counts[numbers]}).sort_by("word")


def _ragged(rows: Sequence[list[int]]) -> Ragged:
    data = np.array([number for row in rows for number in row], np.int32)
    return Ragged(data, offsets_of(np.array([len(row) for row in rows])))
