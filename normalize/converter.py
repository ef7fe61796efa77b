"""The one public object: it converts, analyzes and romanizes, and remembers authors."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from io import BytesIO
from os import PathLike, fspath
from pathlib import Path
from threading import Lock
from typing import Any, Self, TypeAlias

import pyarrow as pa

from deroman.models.arrays.ragged import Ragged
from deroman.models.errors import DeromanError
from deroman.models.pack import Pack
from deroman.models.registry import language_names, resolve
from deroman.normalize import stream
from deroman.normalize.adaptation.corpus import Fit
from deroman.normalize.adaptation.memory import ANONYMOUS, Memory, read_memory, write_memory
from deroman.normalize.adaptation.profile import Profile, Spelling
from deroman.normalize.candidates.user_words import checked_words, read_words
from deroman.normalize.conversion import Conversion
from deroman.normalize.decoding.explanation import Word, explained
from deroman.normalize.engine import Engine, Strings, engine_for, posts_table
from deroman.normalize.options import Options
from deroman.normalize.texts import author_name, authors_of, encodable, restored, texts_of

Words: TypeAlias = Mapping[str, str | None] | str | PathLike[str] | None

_ROWS_AT_ONCE = 50_000


class Converter:
    """Only `learn` and `forget` change it. It is safe in threads, and it pickles.

    `texts` are a string, a list, an Arrow array, or a pandas or Polars series. `authors` has a
    name or an id for each of them, or is one for all.
    """

    def __init__(
        self,
        lang: str | PathLike[str] = "auto",
        *,
        adapt: bool = True,
        words: Words = None,
        arabic_punctuation: bool = False,
    ) -> None:
        if isinstance(words, Mapping):
            pairs = checked_words(words)
        else:
            pairs = read_words(None if words is None else Path(words))
        self._start(Options(fspath(lang), adapt, pairs, arabic_punctuation), Memory())

    @classmethod
    def of(cls, options: Options, memory: Memory | None = None) -> Self:
        converter = cls.__new__(cls)
        converter._start(options, memory or Memory())
        return converter

    def _start(self, options: Options, memory: Memory) -> None:
        if options.lang not in language_names():  # so that it holds in any working directory
            options = replace(options, lang=",".join(resolve(options.lang)))
        self.options, self._lock = options, Lock()
        self._remember(memory)

    def _remember(self, memory: Memory) -> None:
        self._state = engine_for(self.options).knowing(memory.corpus), memory

    @property
    def authors(self) -> list[str]:
        """Those whose habits it has learned."""
        return sorted(name for name in self._state[1].habits if name != ANONYMOUS)

    def convert(self, texts: Any, *, authors: Any = None) -> Any:
        """The texts in native script, as the same kind of value."""
        if isinstance(texts, str):
            native = self._post(texts, authors).written[0]
            return restored(native.data.tobytes().decode(), texts)
        strings, like = texts_of(texts)
        return like(self._table(strings, authors, analyze=False)["native"])

    def analyze(self, texts: Any, *, authors: Any = None) -> pa.Table:
        """A row for each text, with `native`, `lang`, `confidence` and `words`."""
        return self._table(texts_of(texts).strings, authors, analyze=True).drop_columns("pack")

    def explain(self, text: str, *, author: Any = None) -> list[Word]:
        """Each romanized word's span in `text`, and its readings from the likeliest down."""
        if not isinstance(text, str):
            raise TypeError(f"expected one string, not {type(text).__name__}; analyze takes many")
        return explained(text, self._post(text, author).words[0].as_py())

    def convert_batches(
        self, batches: stream.Batches, report: stream.Report = stream.no_report
    ) -> Iterator[pa.Table]:
        """Any amount of text in bounded memory: read all batches, then yield each one's results."""
        return self._streamed(batches, self.options.analyze, report)

    def romanize(
        self, texts: Any, *, authors: Any = None, style: str | None = None, seed: int | None = None
    ) -> Any:
        """Native texts as someone might type them, as the same kind of value.

        An author types as was learned, or else with random habits of their own.
        """
        from deroman.normalize.romanization import romanize

        strings, like = texts_of(texts)
        given, names = strings.to_pylist(), authors_of(authors, len(strings))
        writers = [""] * len(given) if names is None else Ragged.from_arrow(names).to_list()
        typed = romanize([x or "" for x in given], writers, self._packs, self._profile, style, seed)
        results = [None if text is None else x for text, x in zip(given, typed, strict=True)]
        return like(pa.chunked_array([results], pa.large_string()))

    def learn(self, texts: Any, *, authors: Any = None) -> Self:
        """A post teaches only its author's habits. Those without one teach what holds for all."""
        strings = texts_of(texts).strings
        if authors is not None and not self.options.adapt:
            raise DeromanError("a converter with adapt=False ignores authors, so it learns none")
        posts = posts_table(strings, authors_of(authors, len(strings)))
        is_signed = Ragged.from_arrow(posts["author"]).lengths > 0
        with self._lock:
            for rows in (posts.filter(is_signed).sort_by("author"), posts.filter(~is_signed)):
                step = max(1, len(rows) * stream.GROUP_BYTES // (rows.nbytes + 1))
                for at in range(0, len(rows), step):
                    self._learn(*rows.slice(at, step).columns[:2])
        return self

    def _learn(self, texts: Strings, authors: Strings) -> None:
        engine, memory = self._state
        conversion = _conversion(engine, memory, texts, authors)
        if authors[0].as_py():
            self._state = engine, memory.adding(conversion.habits)
        else:
            self._remember(memory.adding(conversion.source_habits, conversion.counts))

    def forget(self, author: Any) -> None:
        """Drop the author's habits. It is no error if none were learned."""
        with self._lock:
            engine, memory = self._state
            self._state = engine, memory.without(author_name(author))

    def alphabet(self, author: Any) -> list[Spelling]:
        """How the author types each letter of their main language; empty if that is unknown."""
        profile = self._profile(author_name(author))
        return profile.spellings() if profile else []

    def save(self, path: str | PathLike[str]) -> None:
        """Write the options and all that was learned to one file, whole or not at all."""
        from deroman.normalize.formats.output import new_file

        if Path(path).is_dir():
            raise DeromanError(f"{path}: is a folder; a converter is saved as one file")
        with new_file(Path(path), force=True) as sink:
            write_memory(sink, self.options, self._state[1])

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            with Path(path).open("rb") as source:
                return cls.of(*read_memory(source))
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise DeromanError(f"cannot load {path}: {reason}") from error

    def __getstate__(self) -> bytes:
        write_memory(sink := BytesIO(), self.options, self._state[1])
        return sink.getvalue()

    def __setstate__(self, state: bytes) -> None:
        self._start(*read_memory(BytesIO(state)))

    def __repr__(self) -> str:
        return f"<Converter {self.options.lang!r}, authors: {len(self.authors)}>"

    @property
    def _packs(self) -> list[Pack]:
        return list(dict.fromkeys(pack for pack, _ in self._state[0].offered))

    def _profile(self, author: str) -> Profile | None:
        return Profile.of(self._state[1].habits_of([author]), self._packs)

    def _post(self, text: str, author: Any) -> Conversion:
        """One post takes no detour through Arrow."""
        engine, memory = self._state
        if not isinstance(author, str | None):
            [author] = Ragged.from_arrow(authors_of(author, 1)).to_list()
        name = encodable(author) if author and self.options.adapt else ""
        return Conversion(engine, Ragged.of([encodable(text)]), *memory.for_one_post(name))

    def _table(self, texts: Strings, authors: Any, analyze: bool) -> pa.Table:
        names = authors_of(authors, len(texts))
        if texts.nbytes <= stream.GROUP_BYTES:
            return _results(*self._state, analyze, texts, names)
        batches = (
            [None if x is None else x.slice(at, _ROWS_AT_ONCE) for x in (texts, names)]
            for at in range(0, len(texts), _ROWS_AT_ONCE)
        )
        return pa.concat_tables(self._streamed(batches, analyze, stream.no_report))

    def _streamed(
        self, batches: stream.Batches, analyze: bool, report: stream.Report
    ) -> Iterator[pa.Table]:
        engine, memory = self._state
        convert = partial(_results, engine, memory, analyze)
        return stream.convert_batches(batches, engine, convert, report)


def _conversion(
    engine: Engine,
    memory: Memory,
    texts: Strings,
    authors: Strings | None,
    sources: Strings | None = None,
    fit: Fit | None = None,
) -> Conversion:
    names = [None]
    if memory.habits and authors is not None and engine.options.adapt:
        names = authors.cast(pa.large_string()).unique().to_pylist()
    return engine.convert(texts, authors, sources, fit=fit, habits=memory.habits_of(names))


def _results(engine: Engine, memory: Memory, analyze: bool, *posts: Any, **fit: Fit) -> pa.Table:
    conversion = _conversion(engine, memory, *posts, **fit)
    return conversion.analysis if analyze else conversion.posts
