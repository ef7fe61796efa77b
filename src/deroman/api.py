"""The Python interface. It imports the models only when it is first called."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

if TYPE_CHECKING:
    import pyarrow as pa

    from deroman.normalize.converter import Converter, Words
    from deroman.normalize.decoding.explanation import Word

Lang = str | PathLike[str]


class Choices(TypedDict, total=False):
    """The keywords of `Converter`."""

    adapt: bool
    words: Words
    arabic_punctuation: bool


@overload
def convert(  # type: ignore[overload-overlap]
    text: str, lang: Lang = ..., *, authors: Any = ..., **choices: Unpack[Choices]
) -> str: ...
@overload
def convert(
    text: Sequence[str], lang: Lang = ..., *, authors: Any = ..., **choices: Unpack[Choices]
) -> list[str]: ...
@overload
def convert(
    text: Any, lang: Lang = ..., *, authors: Any = ..., **choices: Unpack[Choices]
) -> Any: ...
def convert(
    text: Any, lang: Lang = "auto", *, authors: Any = None, **choices: Unpack[Choices]
) -> Any:
    """Convert a string, a list, a series or an Arrow array, and return the same kind.

    The texts are fitted together, and each of `authors` is adapted to unless `adapt` is false.
    `words` is a file, or a mapping from typed words to your own readings, with None for words to
    leave alone. `arabic_punctuation` writes ، ؛ and ؟ in Arabic stretches.

    >>> convert("4to mowet bit' ly4we")
    'что может быть лучше'
    >>> convert(["ana 3ayez aroo7", None], lang="arz")
    ['أنا عايز أروح', None]
    """
    return _converter(lang, choices).convert(text, authors=authors)


def analyze(
    texts: Any, lang: Lang = "auto", *, authors: Any = None, **choices: Unpack[Choices]
) -> pa.Table:
    """Like `convert`, but as a table with `native`, `lang`, `confidence` and `words`.

    >>> word = analyze(["eto bil on"], lang="ru")["words"][0].as_py()[1]
    >>> word["start"], word["end"], word["native"], word["alternatives"][0]["native"]
    (4, 7, 'был', 'бил')
    """
    return _converter(lang, choices).analyze(texts, authors=authors)


def explain(text: str, lang: Lang = "auto", **choices: Unpack[Choices]) -> list[Word]:
    """Each romanized word's span in `text`, and its readings from the likeliest down.

    >>> word = explain("eto bil on", lang="ru")[1]
    >>> word.start, word.end, word.readings[0].native
    (4, 7, 'был')
    """
    return _converter(lang, choices).explain(text)


def romanize(
    text: Any, lang: Lang, *, authors: Any = None, style: str | None = None, seed: int | None = None
) -> Any:
    """Type native text in Latin letters as people do, and return the same kind of value.

    `style` names one of the pack's styles or schools. Each of `authors` is a random writer who
    keeps to their habits.

    >>> convert(romanize("Что может быть лучше?", "ru", seed=1))
    'Что может быть лучше?'
    """
    return _converter(lang, {}).romanize(text, authors=authors, style=style, seed=seed)


def _converter(lang: Lang, choices: Choices) -> Converter:
    from deroman.normalize.converter import Converter

    return Converter(lang, **choices)
