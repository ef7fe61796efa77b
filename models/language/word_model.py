"""The word n-gram model, which KenLM loads and scores.

The lexicon says how likely a word is. This model says how much likelier its neighbour makes it:
log P(word | previous) - log P(word).
"""

import math
import tempfile
import threading
from collections.abc import Iterable
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any

import kenlm
import numpy as np
import pyarrow as pa

from deroman.models.arrays.files import CODEC, LEVEL, load_arrays, save_arrays
from deroman.models.arrays.growing import GrowingArray
from deroman.models.arrays.index import Index
from deroman.models.arrays.jit import index, kernel, record_type, wide
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.errors import DeromanError
from deroman.models.language.bigram_filter import bigram_filter, may_hold
from deroman.models.language.word_classes import CLASSES_FILE, CLAUSE_EDGE, NATS, OTHER, WordClasses

BOUNDARY = 0
"""The start of a clause when it comes first in a pair, its end when second."""
UNKNOWN = 1
SPECIAL_WORDS = ("</s>", "<unk>")

_MAX_PAIRS = 500_000  # whose answers are kept, in about 20 MB
_START = "<s>"
_HELD = 0.5  # of the classes' opinion counts for a pair of words that the model has

ARPA_FILE = "words.arpa.zst"
VOCABULARY_FILE = "vocabulary.arrow"


def save_word_model(folder: Path, arpa: bytes, words: Ragged, log_shares: Array) -> None:
    """`words` begin with `SPECIAL_WORDS`; `log_shares` give their shares of the model's text."""
    (folder / ARPA_FILE).write_bytes(pa.Codec(CODEC, LEVEL).compress(arpa, asbytes=True))
    save_arrays(
        folder / VOCABULARY_FILE, words=words, log_probability=log_shares.astype(np.float32)
    )


def load_kenlm(arpa: bytes) -> kenlm.Model:
    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    with tempfile.TemporaryDirectory() as scratch:  # KenLM reads only from a file
        path = Path(scratch, "words.arpa")
        path.write_bytes(arpa)
        return kenlm.Model(str(path), config)


_WORD = record_type(  # filled in as the words come up
    [
        ("hash", np.uint32),
        ("word_class", np.uint32),
        ("backoff", np.float32),  # what any word loses after this one, if the model lacks the pair
        ("unigram", np.float32),  # and what this one then gains over its share of the text
    ]
)


class WordModel:
    """Safe in threads. KenLM is loaded for the first pair, since many packs only rule posts out."""

    def __init__(self, folder: Path) -> None:
        vocabulary = load_arrays(folder / VOCABULARY_FILE, "words", "log_probability")
        self._spelled: Ragged = vocabulary[0]
        self.log_probability: Array = vocabulary[1]
        self._path, classes = folder / ARPA_FILE, folder / CLASSES_FILE
        self._classes = WordClasses.load(classes) if classes.exists() else WordClasses.none()
        hashes, size = self._spelled.hashes(), self._spelled.size
        self._index, self._words = Index(hashes), np.zeros(size, _WORD)
        self._words["hash"], self._words["word_class"][:2] = hashes, (CLAUSE_EDGE, OTHER)
        self._unmet = [np.array([BOUNDARY, UNKNOWN])]
        self._met, self._lock = np.zeros(size, bool), threading.Lock()
        self._texts, self._states = np.empty((2, size), object)
        self._pairs, self._answers = Index(), GrowingArray(np.float32)

    @cached_property
    def _model(self) -> tuple[kenlm.Model, Array]:
        try:
            arpa = pa.input_stream(self._path).read()
            return load_kenlm(arpa), bigram_filter(arpa, _START, SPECIAL_WORDS[BOUNDARY])
        except OSError as error:
            raise DeromanError(f"{self._path}: cannot be loaded: {error}") from error

    @property
    def kenlm(self) -> kenlm.Model:
        return self._model[0]

    def numbers(self, words: Ragged) -> Array:
        """For words with variant letters folded. One that the model lacks gets minus its class."""
        known, classes = self._index.find(words.hashes()), self._classes.of(words)
        is_new = (known > UNKNOWN) & ~self._met[known]
        if is_new.any():
            with self._lock:
                self._words["word_class"][known[is_new]] = classes[is_new]
                self._unmet.append(known[is_new])
        return np.where(known < 0, -classes, known)

    def pmi(self, previous: Array, following: Array, class_weight: float = 0.0) -> Array:
        """log P(following | previous) - log P(following), for words as `numbers` gave them.

        KenLM is asked once for each pair that it may hold. For the others it would only back off.
        """
        with self._lock:
            if self._unmet:
                self._meet(np.concatenate(self._unmet))
                self._unmet.clear()
        scores, held = np.empty(len(previous), np.float32), np.empty((2, len(previous)), np.int64)
        model = self._words, self._model[1], self._classes.pmi, class_weight * NATS
        count = _back_off(previous, following, *model, scores, held)
        scores[held[0, :count]] += self._ask(held[1, :count])
        return scores

    def _ask(self, pairs: Array) -> Array:
        with self._lock:
            is_whole = self._pairs.size == len(self._answers.values)  # or it was interrupted
            if self._pairs.size > _MAX_PAIRS or not is_whole:
                self._pairs, self._answers = Index(), GrowingArray(np.float32)
            numbers, new = self._pairs.add(pairs)
            if len(new):
                previous, following = pairs[new] >> 32, pairs[new] & 0xFFFFFFFF
                states, texts = self._states[previous].tolist(), self._texts[following].tolist()
                scores = self._scores(states, texts, repeat(kenlm.State()))
                self._answers.extend(scores - self.log_probability[following])
            answers: Array = self._answers.values[numbers]
        return answers

    def _scores(self, states: Iterable[Any], words: Iterable[str], ends: Iterable[Any]) -> Array:
        """Natural logarithms. The state after each word goes into `ends`."""
        asked = map(self.kenlm.BaseScore, states, words, ends)
        scores: Array = np.fromiter(asked, np.float32) * np.float32(math.log(10))
        return scores

    def _meet(self, numbers: Array) -> None:
        """Make the Python objects that KenLM needs, only for words that come up."""
        new, empty = np.array(sorted(set(numbers.tolist()))), kenlm.State()
        self.kenlm.NullContextWrite(empty)
        texts, states = self._spelled.take(new).to_list(), [kenlm.State() for _ in new]
        alone = self._scores(repeat(empty), texts, states)
        if new[0] == BOUNDARY:
            self.kenlm.BeginSentenceWrite(states[0])
        # No word is ever followed by a start, so that is scored by backing off.
        starts = self._scores([empty, *states], repeat(_START), repeat(kenlm.State()))
        self._words["unigram"][new] = alone - self.log_probability[new]
        self._words["backoff"][new] = starts[1:] - starts[0]
        self._texts[new], self._states[new], self._met[new] = texts, states, True


@kernel
def _back_off(
    previous: Array,
    following: Array,
    words: Array,
    bigrams: Array,
    class_pmi: Array,
    class_weight: float,
    scores: Array,
    held: Array,
) -> int:
    """Fill `scores`, but list in `held` the places and the pairs that `bigrams` may hold."""
    count = 0
    for at in range(len(scores)):
        before, after = previous[at], following[at]
        first, second = (
            index(UNKNOWN if before < 0 else before),
            index(UNKNOWN if after < 0 else after),
        )
        row = -before if before < 0 else words[first].word_class
        column = -after if after < 0 else words[second].word_class
        scores[at] = class_weight * class_pmi[index(row), index(column)]
        if may_hold(bigrams, words[first].hash, words[second].hash):
            scores[at] *= _HELD if before >= 0 and after >= 0 else 1
            held[0, count], held[1, count] = at, wide(first) << 32 | wide(second)
            count += 1
        else:
            scores[at] += words[first].backoff + words[second].unigram
    return count
