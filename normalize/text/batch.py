"""Posts as one run of bytes, the form in which every step reads them, and who wrote them."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged
from deroman.normalize.text.protected import POST_END, hide_protected

NO_AUTHOR = -1


class Batch(NamedTuple):
    text: Ragged  # each post followed by POST_END
    visible: Array  # as many bytes, with protected spans hidden and accents composed

    @classmethod
    def of(cls, texts: Ragged, signs: str = "") -> "Batch":
        """`signs` are punctuation marks that these posts' writer uses as letters."""
        text = texts.each_followed_by(POST_END)
        return cls(text, hide_protected(text.data, signs))

    def texts(self, posts: Array) -> Ragged:
        return self.text.spans(self.text.offsets[posts], self.text.lengths[posts] - 1)


class Writers(NamedTuple):
    """A post's writer is its author or, without one, its source. Sources are numbered first."""

    names: Ragged  # a source's ends in a NUL, which sets it apart from any author's
    sources: int
    source: Array  # for each post
    author: Array  # for each post; NO_AUTHOR where the name is empty

    @classmethod
    def of(cls, posts: int, authors: Ragged | None, sources: Ragged | None) -> "Writers":
        names, source = Ragged.of([""]), np.zeros(posts, np.int32)
        if sources is not None:
            source, firsts = Index().add(sources.hashes())
            names = sources.take(firsts)
        names, author = names.each_followed_by(0), np.full(posts, NO_AUTHOR, np.int32)
        count = names.size
        if authors is not None:
            signed = authors.lengths.nonzero()[0]
            numbers, firsts = Index().add(authors.hashes()[signed])
            author[signed] = count + numbers
            names = Ragged.join([names, authors.take(signed[firsts])])
        return cls(names, count, source, author)

    @property
    def writer(self) -> Array:
        return np.where(self.author == NO_AUTHOR, self.source, self.author)
