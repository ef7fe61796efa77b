"""A bigram model over classes of words, which knows of pairs that no text has.

A frequent word is a class by itself. Any other belongs with those that end alike, so the
model knows that an adjective agrees with its noun, and which case follows a preposition.
"""

from pathlib import Path

import numpy as np

from deroman.models.arrays.files import load_arrays, save_arrays
from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged, hash_spans

CLASSES_FILE = "classes.arrow"
NATS = 0.125
"""The unit of `WordClasses.pmi`."""
CLAUSE_EDGE, OTHER = range(2)
SPECIAL_CLASSES = 2


def class_keys(words: Ragged, endings: Array) -> list[Array]:
    """Hashes of the words, and then of so many of their last bytes as each of `endings` says."""
    starts, ends = words.offsets[:-1], words.offsets[1:]
    tails = (hash_spans(words.data, np.maximum(ends - size, starts), ends) for size in endings)
    return [words.hashes(), *(~tail for tail in tails)]


class WordClasses:
    def __init__(self, endings: Array, keys: Array, pmi: Array) -> None:
        """`keys` name the classes after the special ones. `pmi` is by class and following class."""
        self._endings, self._keys, self._index = endings, keys, Index(keys)
        self.pmi = pmi.reshape(-1, len(keys) + SPECIAL_CLASSES)

    @classmethod
    def none(cls) -> "WordClasses":
        nothing = np.zeros(0, np.int64)
        return cls(nothing, nothing, np.zeros(SPECIAL_CLASSES**2, np.int8))

    @classmethod
    def load(cls, path: Path) -> "WordClasses":
        return cls(*load_arrays(path, "endings", "keys", "pmi"))

    def save(self, path: Path) -> None:
        save_arrays(path, endings=self._endings, keys=self._keys, pmi=self.pmi.ravel())

    def of(self, words: Ragged) -> Array:
        """Each folded word's class: that of the first of its keys which names one."""
        found = np.full(words.size, OTHER, np.int32)
        for keys in class_keys(words, self._endings)[::-1] if len(self._keys) else ():
            number = self._index.find(keys)
            found = np.where(number < 0, found, number + SPECIAL_CLASSES)
        return found
