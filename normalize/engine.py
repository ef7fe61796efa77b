"""The packs of some options, with their decoders: what every interface converts with."""

import os
from copy import copy
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from deroman.models.arrays.ragged import Ragged, presence
from deroman.models.manifest import MANIFEST_FILE
from deroman.models.pack import Pack, load_pack
from deroman.models.registry import language_names
from deroman.normalize.adaptation.corpus import Fit, fit_corpus, open_language
from deroman.normalize.adaptation.count_index import CountIndex
from deroman.normalize.adaptation.history import History
from deroman.normalize.adaptation.sampling import SAMPLE_BYTES, sample
from deroman.normalize.candidates.respelling import OwnAlphabet
from deroman.normalize.candidates.user_words import user_table
from deroman.normalize.conversion import Conversion, lazy
from deroman.normalize.decoding.decoder import Decoder
from deroman.normalize.langid.chooser import LanguageChooser
from deroman.normalize.langid.offers import chooser_for
from deroman.normalize.options import Options
from deroman.normalize.text.batch import Writers

Strings: TypeAlias = pa.Array | pa.ChunkedArray
_MAX_THREADS = 4  # more would mostly wait for the GIL


def posts_table(
    texts: Strings, authors: Strings | None = None, sources: Strings | None = None
) -> pa.Table:
    none = pa.nulls(len(texts), pa.large_string())
    columns = [none if x is None else x for x in (texts, authors, sources)]
    columns = [x if x.type == none.type else x.cast(none.type) for x in columns]
    return pa.Table.from_arrays(columns, ["text", "author", "source"])


class Engine:
    """Safe to share between threads. It remembers the words that it has searched for."""

    def __init__(self, options: Options, threads: int | None = None) -> None:
        self.options, self.threads = options, threads or min(os.cpu_count() or 1, _MAX_THREADS)
        names, fitted = open_language(options.lang)
        self.fitted = [CountIndex(fitted)] if fitted else []
        self.offered = [(pack, style) for pack in map(load_pack, names) for style in pack.styles]
        self.choices = [(pack.lang, style) for pack, style in self.offered]
        self._decoders: dict[int, Decoder] = {}

    def knowing(self, counts: pa.Table | None) -> "Engine":
        """This engine with a corpus's counts added. The two share their decoders."""
        if not counts:
            return self
        engine = copy(self)
        engine.fitted, engine.chooser = [*self.fitted, CountIndex(counts)], self.chooser
        return engine

    def versions(self) -> dict[str, str]:
        return {pack.lang: pack.version for pack, _ in self.offered}

    def convert(
        self,
        texts: Strings,
        authors: Strings | None = None,
        sources: Strings | None = None,
        *,
        fit: Fit | None = None,
        habits: pa.Table | None = None,
    ) -> Conversion:
        """Without a `fit`, the batch is its own corpus. `habits` are from earlier posts."""
        authors = authors if self.options.adapt else None
        if fit is None and texts.nbytes > SAMPLE_BYTES:
            fit = self.fit(sample([posts_table(texts, authors, sources)]))
        names, places = (None if x is None else Ragged.from_arrow(x) for x in (authors, sources))
        writers = Writers.of(len(texts), names, places)
        history = History(writers, [habits, fit.sources if fit else None])
        return Conversion(self, Ragged.from_arrow(texts), writers, history, fit, presence(texts))

    def fit(self, drawn: pa.Table) -> Fit:
        """Corpus EM in this process, on a `sample`."""
        conversion = self.convert(*drawn.columns, fit=Fit())
        return fit_corpus(conversion.e_step)._replace(sources=conversion.source_habits)

    def languages(self, texts: Strings, authors: Strings | None = None) -> pa.Array:
        """Each post's language, or null if it is not romanized."""
        return self.convert(texts, authors, fit=Fit()).languages

    def decoder(self, choice: int) -> Decoder:
        if choice not in self._decoders:
            pack, style = self.offered[choice]
            self._decoders.setdefault(choice, self.new_decoder(pack, style))
        return self._decoders[choice]

    def new_decoder(self, pack: Pack, style: str, alphabet: OwnAlphabet | None = None) -> Decoder:
        table = user_table(self.options.words, pack.manifest.long_letters)
        return Decoder(pack, style, table, self.threads, alphabet, self.options.arabic_punctuation)

    @lazy
    def chooser(self) -> LanguageChooser | None:
        own = [word for typed, reading in self.options.words if reading for word in typed.split()]
        return chooser_for(self.offered, own)


@lru_cache(maxsize=8)
def _cached(options: Options, threads: int | None, _stamp: object) -> Engine:
    return Engine(options, threads)


def engine_for(options: Options, threads: int | None = None) -> Engine:
    """The process's engine for these options; a new one if a pack of theirs was trained again."""
    if options.analyze:  # which is its caller's business
        options = replace(options, analyze=False)
    if options.lang in language_names():
        return _cached(options, threads, None)
    files = (Path(x, MANIFEST_FILE) for x in (options.lang, *options.lang.split(",")))
    stamp = tuple((x.resolve(), x.stat().st_mtime_ns) for x in files if x.is_file())
    return _cached(options, threads, stamp)
