"""The Python interface. It imports the models only when it is first called."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from deroman.normalize.options import Options

if TYPE_CHECKING:
    from deroman.normalize.decoding.explanation import Word

Lang = str | PathLike[str]
Words = Mapping[str, str | None] | str | PathLike[str] | None


@overload
def convert(text: str, lang: Lang = ..., *, adapt: bool = ..., words: Words = ...) -> str: ...  # type: ignore[overload-overlap]
@overload
def convert(
    text: Sequence[str],
    lang: Lang = ...,
    *,
    authors: Iterable[Any] | None = ...,
    adapt: bool = ...,
    words: Words = ...,
) -> list[str]: ...
@overload
def convert(
    text: Any,
    lang: Lang = ...,
    *,
    authors: Iterable[Any] | None = ...,
    adapt: bool = ...,
    words: Words = ...,
) -> Any: ...
def convert(
    text: Any,
    lang: Lang = "auto",
    *,
    authors: Iterable[Any] | None = None,
    adapt: bool = True,
    words: Words = None,
) -> Any:
    """Convert a string, a list of strings or an Arrow array, and return the same kind.

    The texts are fitted together, and each of `authors` is adapted to. `words` is a file, or a
    mapping from typed words to your own readings, with None for words to leave alone.

    >>> convert("4to mowet bit' ly4we")
    'что может быть лучше'
    >>> convert(["ana 3ayez aroo7", None], lang="arz")
    ['أنا عايز أروح', None]
    """
    from deroman.normalize import texts
    from deroman.normalize.engine import Strings

    options = _options(lang, adapt, words)
    if isinstance(text, str):
        return texts.convert_text(text, options)
    if isinstance(text, Strings):
        return texts.convert_array(text, authors, options)
    if isinstance(text, bytes | Mapping) or not isinstance(text, Iterable):
        raise TypeError(f"expected a string, a list or an Arrow array, not {type(text).__name__}")
    return texts.convert_list(list(text), authors, options)


def explain(text: str, lang: Lang = "auto", *, words: Words = None) -> list[Word]:
    """Each romanized word's span in `text`, and its readings from the likeliest down.

    >>> word = explain("eto bil on", lang="ru")[1]
    >>> word.start, word.end, word.readings[0].native
    (4, 7, 'был')
    """
    from deroman.normalize.decoding import explanation

    return explanation.explain(text, _options(lang, True, words))


def _options(lang: Lang, adapt: bool, words: Words) -> Options:
    from deroman.normalize.candidates.user_words import read_words

    if isinstance(words, Mapping):
        pairs = tuple((typed, reading or "") for typed, reading in words.items())
    else:
        pairs = read_words(None if words is None else Path(words))
    return Options(fspath(lang), adapt, pairs)
