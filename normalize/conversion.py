"""A batch's way through the stages: text, language, candidates, decoding, and adaptation."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged, numbers_to_arrow
from deroman.normalize.adaptation.authors import posteriors
from deroman.normalize.adaptation.corpus import MIN_FIT_WORDS, Fit, fit_corpus
from deroman.normalize.adaptation.count_index import (
    LIKELIHOOD,
    WORDS,
    CountIndex,
    counts_table,
    habits_table,
    post_keys,
)
from deroman.normalize.adaptation.counts import HABITS, Key
from deroman.normalize.adaptation.expectation import (
    NO_COUNTS,
    EventCounts,
    author_counts,
    total_counts,
)
from deroman.normalize.decoding.decoder import Decoder
from deroman.normalize.decoding.lattice import Parsed
from deroman.normalize.text.batch import NO_AUTHOR, Batch

if TYPE_CHECKING:
    from deroman.normalize.engine import Engine

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """Like `cached_property`, which in Python 3.11 makes all instances wait on one lock."""

    def __init__(self, method: Callable[[Any], Value]) -> None:
        self._method = method

    def __get__(self, instance: object, owner: type) -> Value:
        value = vars(instance)[self._method.__name__] = self._method(instance)
        return value


class Group(NamedTuple):
    """The posts that one decoder reads, sorted by author."""

    choice: int
    decoder: Decoder
    parsed: Parsed
    author: Array


class Decoded(NamedTuple):
    group: Group
    posterior: Array
    likelihood: float


class Conversion:
    """One batch's results, each worked out when it is first asked for."""

    def __init__(
        self,
        engine: "Engine",
        texts: Ragged,
        authors: Ragged | None = None,
        sources: Ragged | None = None,
        fit: Fit | None = None,
        habits: pa.Table | None = None,
        present: Array | None = None,
    ) -> None:
        self._engine, self._texts, self._fit, self._present = engine, texts, fit, present
        self._authors, self._habits, author = Ragged.of([]), None, None
        if authors is not None:
            index = Index()
            author, firsts = index.add(authors.hashes())
            author[authors.lengths == 0] = NO_AUTHOR
            self._authors = authors.take(firsts)
            self._habits = CountIndex(habits, index) if habits else None
        self.batch = Batch.of(texts, author)

    def _totals(self, corpus: pa.Table | None, keys: list[Key]) -> Array:
        indexes = filter(None, [self._engine.fitted, CountIndex(corpus) if corpus else None])
        return sum((index.totals(keys) for index in indexes), np.zeros(len(keys)))

    @lazy
    def choice(self) -> Array:
        """For each post, as `LanguageChooser.choose` gives it."""
        chooser, keys = self._engine.chooser, post_keys(self._engine.choices)
        if chooser is None:
            return np.zeros(self._texts.size, np.int64)
        corpus = self._totals(self._fit.counts if self._fit else None, keys)
        known = self._habits.by_author(keys, self._authors.size) if self._habits else None
        return chooser.choose(self.batch, corpus, known)

    @lazy
    def groups(self) -> list[Group]:
        groups, author = [], self.batch.author
        posts_by_choice = np.bincount(self.choice + 1)[1 : len(self._engine.choices) + 1]
        for choice in posts_by_choice.nonzero()[0].tolist():
            decoder, posts = self._engine.decoder(choice), (self.choice == choice).nonzero()[0]
            posts = posts[author[posts].argsort(kind="stable")]
            groups.append(Group(choice, decoder, decoder.parse(self.batch, posts), author[posts]))
        return groups

    def _decode(self, group: Group, corpus: pa.Table | None, adapts: bool) -> Decoded:
        prior = group.decoder.prior
        author = group.author if adapts else np.full_like(group.author, NO_AUTHOR)
        known = self._habits.rows(prior.keys) if self._habits and adapts else NO_COUNTS
        expected = prior.for_authors(self._totals(corpus, prior.keys))
        return Decoded(group, *posteriors(group.parsed, author, expected, known))

    def e_step(self, corpus: pa.Table | None) -> pa.Table:
        """Expected counts under a corpus's model alone, without adapting to authors."""
        return self._counts([self._decode(group, corpus, False) for group in self.groups])

    @lazy
    def decoded(self) -> list[Decoded]:
        fit = self._fit
        if fit is None and sum(len(x.parsed.tokens.start) for x in self.groups) >= MIN_FIT_WORDS:
            fit = fit_corpus(self.e_step)
        return [self._decode(group, fit.counts if fit else None, True) for group in self.groups]

    @lazy
    def written(self) -> tuple[Ragged, Array, Array]:
        """Each post's native text, its choice or -1 if it is unchanged, and the confidence."""
        size = self._texts.size
        texts, row = [self._texts], np.arange(size)
        choice, confidence = np.full(size, -1), np.ones(size, np.float32)
        for group, posterior, _ in self.decoded:
            posts = group.parsed.tokens.posts
            written = group.decoder.write(self.batch, group.parsed, posterior)
            row[posts] = sum(earlier.size for earlier in texts) + np.arange(len(posts))
            choice[posts[written.changed]], confidence[posts] = group.choice, written.confidence
            texts.append(written.text)
        is_in_order = len(texts) == 2 and size == 1
        return texts[1] if is_in_order else Ragged.join(texts).take(row), choice, confidence

    @lazy
    def languages(self) -> pa.Array:
        return _labels([lang for lang, _ in self._engine.choices], self.choice)

    @lazy
    def posts(self) -> pa.Table:
        text, choice, confidence = self.written
        packs = [pack for pack, _ in self._engine.offered]
        columns = [
            text.to_arrow(pa.string(), self._present),
            _labels([pack.lang for pack in packs], choice),
            numbers_to_arrow(confidence, self._present),
            _labels([pack.version for pack in packs], choice),
        ]
        return pa.Table.from_arrays(columns, ["native", "lang", "confidence", "pack"])

    @lazy
    def counts(self) -> pa.Table:
        return self._counts(self.decoded)

    def _counts(self, decoded: list[Decoded]) -> pa.Table:
        keys = post_keys(self._engine.choices)
        posts = np.bincount(self.choice + 1, minlength=len(keys) + 1)[1:]
        tables, fit = [counts_table(keys, posts * 1.0)], np.zeros(2)
        for group, posterior, likelihood in decoded:
            keys = group.decoder.prior.keys
            tables.append(counts_table(keys, total_counts(group.parsed, posterior, len(keys))))
            fit += len(group.parsed.tokens.start), likelihood
        return pa.concat_tables([*tables, counts_table([WORDS, LIKELIHOOD], fit)])

    @lazy
    def habits(self) -> pa.Table:
        return pa.concat_tables([HABITS.empty_table(), *self._habit_tables()])

    def _habit_tables(self) -> Iterator[pa.Table]:
        keys = post_keys(self._engine.choices)
        signed = (self.batch.author != NO_AUTHOR) & (self.choice >= 0)
        cells = self.batch.author[signed].astype(np.int64) * len(keys) + self.choice[signed]
        cells, posts = np.unique(cells, return_counts=True)
        yield habits_table(
            keys, EventCounts(*np.divmod(cells, len(keys)), posts * 1.0), self._authors
        )
        for group, posterior, _ in self.decoded:
            keys = group.decoder.prior.keys
            counts = author_counts(group.parsed, group.author, posterior, len(keys))
            yield habits_table(keys, counts, self._authors)


def _labels(names: list[str], choice: Array) -> pa.Array:
    named = (choice >= 0) & (choice < len(names))
    labels = Ragged.of([*names, ""]).take(np.where(named, choice, len(names)))
    return labels.to_arrow(pa.string(), named)
