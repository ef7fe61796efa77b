"""The word n-gram model, which KenLM loads and scores.

The lexicon says how likely a word is. This model says how much likelier its neighbour makes it:
log P(word | previous) - log P(word).
"""

import math
import tempfile
import threading
from itertools import repeat
from pathlib import Path

import kenlm
import numpy as np
import pyarrow as pa

from deroman.models.arrays.files import CODEC, LEVEL, load_arrays, save_arrays
from deroman.models.arrays.growing import GrowingArray
from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.errors import DeromanError

BOUNDARY = 0
"""The start of a clause when it comes first in a pair, its end when second."""
UNKNOWN = 1
SPECIAL_WORDS = ("</s>", "<unk>")

_MAX_PAIRS = 1_500_000  # whose answers are kept, in about 70 MB

ARPA_FILE = "words.arpa.zst"
VOCABULARY_FILE = "vocabulary.arrow"


def save_word_model(folder: Path, arpa: bytes, words: Ragged, log_shares: Array) -> None:
    """`words` begin with `SPECIAL_WORDS`; `log_shares` give their shares of the model's text."""
    (folder / ARPA_FILE).write_bytes(pa.Codec(CODEC, LEVEL).compress(arpa, asbytes=True))
    save_arrays(
        folder / VOCABULARY_FILE, words=words, log_probability=log_shares.astype(np.float32)
    )


def load_kenlm(arpa: bytes | pa.Buffer) -> kenlm.Model:
    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    with tempfile.TemporaryDirectory() as scratch:  # KenLM reads only from a file
        path = Path(scratch, "words.arpa")
        path.write_bytes(arpa)
        return kenlm.Model(str(path), config)


class WordModel:
    def __init__(self, folder: Path) -> None:
        vocabulary = load_arrays(folder / VOCABULARY_FILE, "words", "log_probability")
        self._words: Ragged = vocabulary[0]
        self.log_probability: Array = vocabulary[1]
        self._index = Index(self._words.hashes())
        try:
            self.kenlm = load_kenlm(pa.input_stream(folder / ARPA_FILE).read_buffer())
        except OSError as error:
            raise DeromanError(f"{folder / ARPA_FILE}: cannot be loaded: {error}") from error
        self._met = np.zeros(self._words.size, bool)
        self._texts = np.empty(self._words.size, object)
        self._states = np.empty(self._words.size, object)
        self._pairs, self._answers = Index(), GrowingArray(np.float32)
        self._lock = threading.Lock()

    def numbers(self, words: Ragged) -> Array:
        """For words with variant letters folded."""
        known = self._index.find(words.hashes())
        known[known < 0] = UNKNOWN
        return known

    def pmi(self, previous: Array, following: Array) -> Array:
        """log P(following | previous) - log P(following), asking KenLM once for each pair."""
        with self._lock:
            if self._pairs.size > _MAX_PAIRS or self._pairs.size != len(self._answers.values):
                self._pairs, self._answers = (
                    Index(),
                    GrowingArray(np.float32),
                )  # full, or interrupted
            pair, new = self._pairs.add(previous.astype(np.int64) << 32 | following)
            previous, following = previous[new], following[new]
            self._meet(np.concatenate([previous, following]))
            states, words = self._states[previous].tolist(), self._texts[following].tolist()
            asked = map(self.kenlm.BaseScore, states, words, repeat(kenlm.State()))
            scores = np.fromiter(asked, np.float32, len(new)) * np.float32(math.log(10))
            self._answers.extend(scores - self.log_probability[following])
            answers: Array = self._answers.values[pair]
        return answers

    def _meet(self, numbers: Array) -> None:
        """Make the Python objects that KenLM needs, only for words that come up."""
        new = np.array(list(set(numbers[~self._met[numbers]].tolist())), np.int64)
        if not len(new):
            return
        empty = kenlm.State()
        self.kenlm.NullContextWrite(empty)
        for number, word in zip(new.tolist(), self._words.take(new).to_list(), strict=True):
            state = self._states[number] = kenlm.State()
            self._texts[number] = word
            if number == BOUNDARY:
                self.kenlm.BeginSentenceWrite(state)
            else:
                self.kenlm.BaseScore(empty, word, state)
        self._met[new] = True
