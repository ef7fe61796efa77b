"""A word model that the user brings, in ARPA format."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from deroman.models.arrays.files import read_lines
from deroman.models.arrays.ragged import Ragged
from deroman.models.errors import DeromanError
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.word_model import SPECIAL_WORDS, load_kenlm, save_word_model

_MAX_WORDS = 2_000_000
_BINARY = b"mmap lm "  # how KenLM's own format begins
_FIELD = re.compile(r"[^ \t\n]+")  # to KenLM, any other space is a part of a word


class Arpa:
    def __init__(self, path: Path) -> None:
        if pa.input_stream(path).read(len(_BINARY)) == _BINARY:
            raise DeromanError(
                f"{path} is a KenLM binary: give the ARPA file that it was built from"
            )
        self._text = "\n".join([*read_lines(path), ""])
        try:
            model = load_kenlm(self._text.encode())
        except OSError as error:
            cause = re.sub(r"(?s).* threw \S+?( because `.*?')?\.\s", "", str(error.__cause__))
            raise DeromanError(f"{path}: KenLM cannot load this as ARPA: {cause[:200]}") from error
        rows = self._text.partition("\\1-grams:")[2].partition("\\2-grams:")[0].split("\n")
        listed = (fields[1] for fields in map(_FIELD.findall, rows) if fields)
        self.words = list(dict.fromkeys([*SPECIAL_WORDS, *listed]))
        if len(self.words) > _MAX_WORDS:
            raise DeromanError(f"{path}: more than {_MAX_WORDS:,} words; prune the model")
        self._scores = np.log(10) * np.array([model.score(w, False, False) for w in self.words])

    def frequencies(self) -> list[tuple[str, float]]:
        rows = zip(self.words, np.exp(self._scores).tolist(), strict=True)
        return [(word, p) for word, p in rows if not re.match("<.*>", word)]

    def save(self, folder: Path, alphabet: Alphabet) -> None:
        """Words are looked up folded, so each one's likeliest spelling takes the folded name."""
        keys = alphabet.fold(Ragged.of(self.words)).to_list()
        likeliest = {keys[at]: self.words[at] for at in self._scores.argsort(kind="stable")}
        swaps = {word: key for key, word in likeliest.items() if word != key}
        swaps |= {key: word for word, key in swaps.items()}
        text = _FIELD.sub(lambda x: swaps.get(x[0], x[0]), self._text) if swaps else self._text
        words = Ragged.of(swaps.get(word, word) for word in self.words)
        save_word_model(folder, text.encode(), words, self._scores)
