"""Converts a batch of posts: chooses languages, fits the corpus, adapts to authors, decodes."""

import os
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Array, Ragged, numbers_to_arrow, presence
from deroman.models.errors import DeromanError
from deroman.models.langid import bundled_detector
from deroman.models.manifest import MANIFEST_FILE
from deroman.models.pack import load_pack
from deroman.models.registry import bundled, language_names
from deroman.normalize.adaptation.authors import posteriors
from deroman.normalize.adaptation.corpus import FIT_STEPS, FIT_WORDS, open_language
from deroman.normalize.adaptation.count_index import (
    LIKELIHOOD,
    WORDS,
    CountIndex,
    counts_table,
    habits_table,
    post_keys,
)
from deroman.normalize.adaptation.counts import COUNTS, HABITS
from deroman.normalize.adaptation.expectation import (
    NO_COUNTS,
    EventCounts,
    author_counts,
    total_counts,
)
from deroman.normalize.candidates.user_words import user_table
from deroman.normalize.decoding.decoder import Decoder
from deroman.normalize.decoding.lattice import Parsed
from deroman.normalize.langid.chooser import LanguageChooser
from deroman.normalize.options import Options
from deroman.normalize.text.batch import NO_AUTHOR, Batch

Strings: TypeAlias = pa.Array | pa.ChunkedArray
Value = TypeVar("Value")

_MIN_FIT_WORDS = 100  # fewer cannot move the pack's counts


class _Lazy(Generic[Value]):
    """Like `cached_property`, which in Python 3.11 makes all instances wait on one lock."""

    def __init__(self, method: Callable[[Any], Value]) -> None:
        self._method = method

    def __get__(self, instance: object, owner: type) -> Value:
        value = vars(instance)[self._method.__name__] = self._method(instance)
        return value


class Decoded(NamedTuple):
    """The posts of one language and style, read."""

    choice: int
    decoder: Decoder
    parsed: Parsed
    author: Array
    posterior: Array
    likelihood: float


class Converter:
    """Safe to share between threads. It remembers the words that it has searched for."""

    def __init__(self, options: Options, threads: int | None = None) -> None:
        self.options, self._threads = options, threads or min(os.cpu_count() or 1, 8)
        names, fitted = open_language(options.lang)
        self._fitted = CountIndex(fitted) if fitted else None
        self._offered = [(pack, style) for pack in map(load_pack, names) for style in pack.styles]
        self.choices = [(pack.lang, style) for pack, style in self._offered]
        self._decoders: dict[int, Decoder] = {}

    def versions(self) -> dict[str, str]:
        return {pack.lang: pack.version for pack, _ in self._offered}

    def convert(
        self,
        texts: Strings,
        authors: Strings | None = None,
        corpus: pa.Table | None = None,
        habits: pa.Table | None = None,
    ) -> "Conversion":
        """`corpus` is fitted counts, or None to fit this batch; `habits` are earlier authors'."""
        names = None if authors is None or not self.options.adapt else Ragged.from_arrow(authors)
        return Conversion(self, Ragged.from_arrow(texts), names, corpus, habits, presence(texts))

    def count(self, texts: Strings, corpus: pa.Table | None) -> pa.Table:
        """One E-step."""
        return self.convert(texts, None, COUNTS.empty_table() if corpus is None else corpus).counts

    def languages(self, texts: Strings, authors: Strings | None = None) -> pa.Array:
        """Each post's language, or null if it is not romanized."""
        conversion = self.convert(texts, authors)
        return _labels([lang for lang, _ in self.choices], conversion.choice)

    def decoder(self, choice: int) -> Decoder:
        if choice not in self._decoders:
            pack, style = self._offered[choice]
            table = user_table(self.options.words, pack.manifest.long_letters)
            self._decoders.setdefault(choice, Decoder(pack, style, table, self._threads))
        return self._decoders[choice]

    def count_indexes(self, corpus: pa.Table | None) -> list[CountIndex]:
        return [*filter(None, [self._fitted]), *([CountIndex(corpus)] if corpus else [])]

    @_Lazy
    def chooser(self) -> LanguageChooser | None:
        """None for a user's own language, which the detector does not know."""
        styles = [pack.manifest.styles[style] for pack, style in self._offered]
        offered = {
            x.detected_as: pack.manifest.latin
            for x, (pack, _) in zip(styles, self._offered, strict=True)
        }
        if "" in offered or len(offered) < len(styles):
            if len(self._offered) > 1:
                raise DeromanError(f"cannot choose among {self.options.lang}: name one pack")
            return None
        glyphs = [glyph for style in styles for glyph in style.glyphs]
        own = [word for typed, reading in self.options.words if reading for word in typed.split()]
        scripts = {pack.manifest.script for pack, _ in self._offered}
        related = [
            x.detected_as
            for m in bundled().values()
            if m.script in scripts
            for x in m.styles.values()
        ]
        return LanguageChooser(bundled_detector(), offered, related, glyphs, Ragged.of(own))


class Conversion:
    """One batch's results, each worked out when it is first asked for."""

    def __init__(
        self,
        converter: Converter,
        texts: Ragged,
        authors: Ragged | None = None,
        corpus: pa.Table | None = None,
        habits: pa.Table | None = None,
        present: Array | None = None,
    ) -> None:
        self._converter, self._texts, self._present = converter, texts, present
        self._fits, self._corpus = corpus is None, converter.count_indexes(corpus)
        self._authors, self._habits, author = Ragged.of([]), None, None
        if authors is not None:
            index = Index()
            author, firsts = index.add(authors.hashes())
            author[authors.lengths == 0] = NO_AUTHOR
            self._authors = authors.take(firsts)
            self._habits = CountIndex(habits, index) if habits else None
        self.batch = Batch.of(texts, author)

    @_Lazy
    def choice(self) -> Array:
        """For each post, as `LanguageChooser.choose` gives it."""
        chooser, keys = self._converter.chooser, post_keys(self._converter.choices)
        if chooser is None:
            return np.zeros(self._texts.size, np.int64)
        corpus = sum((index.totals(keys) for index in self._corpus), np.zeros(len(keys)))
        known = self._habits.by_author(keys, self._authors.size) if self._habits else None
        return chooser.choose(self.batch, corpus, known)

    @_Lazy
    def parts(self) -> list[Decoded]:
        present = np.bincount(self.choice + 1)[1 : len(self._converter.choices) + 1].nonzero()[0]
        return [self._read(choice) for choice in present.tolist()]

    def _read(self, choice: int) -> Decoded:
        decoder, posts = self._converter.decoder(choice), (self.choice == choice).nonzero()[0]
        posts = posts[self.batch.author[posts].argsort(kind="stable")]
        parsed, author = decoder.parse(self.batch, posts), self.batch.author[posts]
        keys = decoder.prior.keys
        counts = sum((x.totals(keys) for x in self._corpus), np.zeros(len(keys)))
        model = decoder.prior.for_authors(counts)
        if self._fits and len(parsed.tokens.start) >= _MIN_FIT_WORDS:
            for _ in range(FIT_STEPS):
                n = min(int(parsed.tokens.first.searchsorted(FIT_WORDS)), len(posts))
                posterior, _ = posteriors(parsed, np.full(n, NO_AUTHOR, np.int32), model)
                model = decoder.prior.for_authors(
                    counts + total_counts(parsed, posterior, len(keys), n)
                )
        known = self._habits.rows(keys) if self._habits else NO_COUNTS
        return Decoded(choice, decoder, parsed, author, *posteriors(parsed, author, model, known))

    @_Lazy
    def written(self) -> tuple[Ragged, Array, Array]:
        """Each post's native text, its choice or -1 if it is unchanged, and the confidence."""
        size = self._texts.size
        texts, row = [self._texts], np.arange(size)
        choice, confidence = np.full(size, -1), np.ones(size, np.float32)
        for part in self.parts:
            posts = part.parsed.tokens.posts
            text, changed, confidence[posts] = part.decoder.write(
                self.batch, part.parsed, part.posterior
            )
            row[posts] = sum(earlier.size for earlier in texts) + np.arange(len(posts))
            choice[posts[changed]] = part.choice
            texts.append(text)
        is_in_order = len(texts) == 2 and size == 1
        return texts[1] if is_in_order else Ragged.join(texts).take(row), choice, confidence

    @_Lazy
    def posts(self) -> pa.Table:
        text, choice, confidence = self.written
        langs = [lang for lang, _ in self._converter.choices]
        versions = self._converter.versions()
        columns = [
            text.to_arrow(pa.string(), self._present),
            _labels(langs, choice),
            numbers_to_arrow(confidence, self._present),
            _labels([versions[lang] for lang in langs], choice),
        ]
        return pa.Table.from_arrays(columns, ["native", "lang", "confidence", "pack"])

    @_Lazy
    def counts(self) -> pa.Table:
        keys = post_keys(self._converter.choices)
        tables = [
            counts_table(keys, np.bincount(self.choice + 1, minlength=len(keys) + 1)[1:] * 1.0)
        ]
        fit = np.zeros(2)
        for part in self.parts:
            totals = total_counts(part.parsed, part.posterior, len(part.decoder.prior.keys))
            tables.append(counts_table(part.decoder.prior.keys, totals))
            fit += len(part.parsed.tokens.start), part.likelihood
        return pa.concat_tables([*tables, counts_table([WORDS, LIKELIHOOD], fit)])

    @_Lazy
    def habits(self) -> pa.Table:
        return pa.concat_tables([HABITS.empty_table(), *self._habit_tables()])

    def _habit_tables(self) -> Iterator[pa.Table]:
        keys = post_keys(self._converter.choices)
        signed = (self.batch.author != NO_AUTHOR) & (self.choice >= 0)
        cells = self.batch.author[signed].astype(np.int64) * len(keys) + self.choice[signed]
        cells, posts = np.unique(cells, return_counts=True)
        yield habits_table(
            keys, EventCounts(*np.divmod(cells, len(keys)), posts * 1.0), self._authors
        )
        for part in self.parts:
            counts = author_counts(
                part.parsed, part.author, part.posterior, len(part.decoder.prior.keys)
            )
            yield habits_table(part.decoder.prior.keys, counts, self._authors)


def _labels(names: list[str], choice: Array) -> pa.Array:
    named = (choice >= 0) & (choice < len(names))
    return (
        Ragged.of([*names, ""])
        .take(np.where(named, choice, len(names)))
        .to_arrow(pa.string(), named)
    )


@lru_cache(maxsize=8)
def _cached(options: Options, threads: int | None, _stamp: object) -> Converter:
    return Converter(options, threads)


def converter_for(options: Options, threads: int | None = None) -> Converter:
    """The process's converter for these options; a new one if their pack was trained again."""
    if options.lang in language_names():
        return _cached(options, threads, None)
    manifest = Path(options.lang, MANIFEST_FILE)
    stamp = (manifest.resolve(), manifest.stat().st_mtime_ns) if manifest.is_file() else None
    return _cached(options, threads, stamp)
