"""Posts as one run of bytes, the form in which every step reads them."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged
from deroman.normalize.text.protected import POST_END, hide_protected

NO_AUTHOR = -1


class Batch(NamedTuple):
    text: Ragged  # each post followed by POST_END
    visible: Array  # the same bytes with protected spans hidden
    author: Array  # a number for each post, or NO_AUTHOR

    @classmethod
    def of(cls, texts: Ragged, author: Array | None = None) -> "Batch":
        text = texts.each_followed_by(POST_END)
        if author is None:
            author = np.full(texts.size, NO_AUTHOR, np.int32)
        return cls(text, hide_protected(text.data), author)
