"""A batch's way through the stages: text, language, candidates, decoding, and adaptation."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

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
from deroman.normalize.adaptation.counts import Key
from deroman.normalize.adaptation.expectation import (
    NO_COUNTS,
    EventCounts,
    author_counts,
    total_counts,
)
from deroman.normalize.adaptation.history import History
from deroman.normalize.adaptation.prior import AuthorPrior
from deroman.normalize.adaptation.vocabulary import (
    favour_native_words,
    favour_repeats,
    native_words,
)
from deroman.normalize.decoding.analysis import decoded_words, kept_words
from deroman.normalize.decoding.lattice import Parsed
from deroman.normalize.routing import Group, Router
from deroman.normalize.text.batch import NO_AUTHOR, Batch, Writers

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


class Decoded(NamedTuple):
    group: Group
    parsed: Parsed
    posterior: Array
    likelihood: float


class Conversion:
    """One batch's results, each worked out when it is first asked for."""

    def __init__(
        self,
        engine: "Engine",
        texts: Ragged,
        writers: Writers | None = None,
        history: History | None = None,
        fit: Fit | None = None,
        present: Array | None = None,
    ) -> None:
        self._engine, self._texts, self._fit, self._present = engine, texts, fit, present
        self.batch, self._writers = Batch.of(texts), writers or Writers.of(texts.size, None, None)
        self._history = history or History(self._writers, [])

    def _totals(self, corpus: pa.Table | None, keys: list[Key]) -> Array:
        indexes = [*self._engine.fitted, *([CountIndex(corpus)] if corpus else [])]
        return sum((index.totals(keys) for index in indexes), np.zeros(len(keys)))

    @lazy
    def _router(self) -> Router:
        posts = self._totals(
            self._fit.counts if self._fit else None, post_keys(self._engine.choices)
        )
        return Router(self._engine, self.batch, self._writers, self._history, posts)

    def _own_groups(self, among: Array) -> list[Group]:
        return self._router.own_groups(among.nonzero()[0]) if self._engine.options.adapt else []

    @lazy
    def groups(self) -> list[Group]:
        return self._router.groups(self._own_groups(np.ones(self._texts.size, bool)))

    @lazy
    def choice(self) -> Array:
        """For each post an index into the engine's choices, their number for none, or -1."""
        return self._choice_with(self.groups)

    def _choice_with(self, groups: list[Group]) -> Array:
        choice = self._router.choice.copy()
        for group in groups:
            choice[group.posts] = group.choice
        return choice

    @lazy
    def _ordinary(self) -> list[tuple[Group, Parsed]]:
        """The packs' groups, as if no one had an alphabet of their own."""
        return [(group, group.decoder.parse(group.words)) for group in self._router.groups([])]

    def e_step(self, corpus: pa.Table | None) -> pa.Table:
        """Expected counts under a corpus's model alone, without adapting to authors."""
        return self._e_step(self._ordinary, corpus)

    def _e_step(self, parsed: list[tuple[Group, Parsed]], corpus: pa.Table | None) -> pa.Table:
        decoded = []
        for group, lattice in parsed:
            nobody, prior = np.full_like(group.author, NO_AUTHOR), self._prior(group, corpus)
            decoded.append(Decoded(group, lattice, *posteriors(lattice, nobody, prior)))
        return self._counts(decoded, self._router.choice)

    def _prior(self, group: Group, corpus: pa.Table | None) -> AuthorPrior:
        return group.decoder.prior.for_authors(self._totals(corpus, group.decoder.prior.keys))

    @lazy
    def decoded(self) -> list[Decoded]:
        parsed, fit = (
            [(group, group.decoder.parse(group.words)) for group in self.groups],
            self._fit,
        )
        ordinary = [pair for pair in parsed if not pair[0].decoder.is_own]
        if fit is None and sum(len(x.tokens.start) for _, x in ordinary) >= MIN_FIT_WORDS:
            fit = fit_corpus(partial(self._e_step, ordinary))
        return [self._adapted(*pair, fit.counts if fit else None) for pair in parsed]

    def _adapted(self, group: Group, parsed: Parsed, corpus: pa.Table | None) -> Decoded:
        decoder, author, known = group.decoder, group.author, NO_COUNTS
        if author[-1] != NO_AUTHOR:
            favour_repeats(parsed, group.words.flags(), author, decoder.pack)
            if written := native_words(self.batch, self._writers.author, decoder.pack):
                favour_native_words(parsed, author, written, decoder.pack)
            if not decoder.is_own:  # whose model holds their earlier counts already
                known = self._history.rows(decoder.prior.keys)
        prior = self._prior(group, None if decoder.is_own else corpus)
        return Decoded(group, parsed, *posteriors(parsed, author, prior, known))

    @lazy
    def written(self) -> tuple[Ragged, Array, Array]:
        """Each post's native text, its choice or -1 if it is unchanged, and the confidence."""
        size = self._texts.size
        texts, row, rows = [self._texts], np.arange(size), size
        choice, confidence = np.full(size, -1), np.ones(size, np.float32)
        for group, parsed, posterior, _ in self.decoded:
            posts, written = group.posts, group.decoder.write(group.words.batch, parsed, posterior)
            row[posts], rows = rows + np.arange(len(posts)), rows + len(posts)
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
    def words(self) -> pa.Array:
        """Each post's words, with their readings."""
        parts, row, rows = [], np.full(self._texts.size, -1), 0
        for group, parsed, posterior, _ in self.decoded:
            parts.append(decoded_words(group.words.batch, parsed, posterior, group.decoder))
            row[group.posts], rows = rows + np.arange(len(group.posts)), rows + len(group.posts)
        alone = (row < 0).nonzero()[0]
        if len(alone) or not parts:
            parts.append(kept_words(self.batch, alone))
            row[alone] = rows + np.arange(len(alone))
        words = parts[0] if len(parts) == 1 else pa.concat_arrays(parts)
        if (np.diff(row) == 1).all() and (self._present is None or self._present.all()):
            return words
        return words.take(numbers_to_arrow(row, self._present))

    @property
    def analysis(self) -> pa.Table:
        return self.posts.append_column("words", self.words)

    @lazy
    def counts(self) -> pa.Table:
        """What the batch adds to its corpus."""
        return self._counts([x for x in self.decoded if not x.group.decoder.is_own], self.choice)

    def _counts(self, decoded: list[Decoded], choice: Array) -> pa.Table:
        keys = post_keys(self._engine.choices)
        posts = np.bincount(choice + 1, minlength=len(keys) + 1)[1:]
        tables, fit = [counts_table(keys, posts * 1.0)], np.zeros(2)
        for group, parsed, posterior, likelihood in decoded:
            keys = group.decoder.prior.keys
            tables.append(counts_table(keys, total_counts(parsed, posterior, len(keys))))
            fit += len(parsed.tokens.start), likelihood
        return pa.concat_tables([*tables, counts_table([WORDS, LIKELIHOOD], fit)])

    @lazy
    def habits(self) -> pa.Table:
        """What the batch adds to its authors."""
        signed = [x for x in self.decoded if x.group.author[-1] >= self._writers.sources]
        return self._habits(signed, self._writers.author, self.choice)

    @lazy
    def source_habits(self) -> pa.Table:
        """Each source's languages, and its alphabet if its posts without authors share one."""
        own = self._own_groups(self._writers.author == NO_AUTHOR)
        decoded = [self._adapted(x, x.decoder.parse(x.words), None) for x in own if len(x.posts)]
        return self._habits(decoded, self._writers.source, self._choice_with(own))

    def _habits(self, decoded: list[Decoded], writer: Array, choice: Array) -> pa.Table:
        keys, names = post_keys(self._engine.choices), self._writers.names
        counted = (writer != NO_AUTHOR) & (choice >= 0)
        cells = writer[counted].astype(np.int64) * len(keys) + choice[counted]
        cells, posts = np.unique(cells, return_counts=True)
        tables = [habits_table(keys, EventCounts(*np.divmod(cells, len(keys)), posts * 1.0), names)]
        for group, parsed, posterior, _ in decoded:
            keys = group.decoder.prior.keys
            counts = author_counts(parsed, group.author, posterior, len(keys))
            tables.append(habits_table(keys, counts, names))
        return pa.concat_tables(tables)


def _labels(names: list[str], choice: Array) -> pa.Array:
    named = (choice >= 0) & (choice < len(names))
    labels = Ragged.of([*names, ""]).take(np.where(named, choice, len(names)))
    return labels.to_arrow(pa.string(), named)
