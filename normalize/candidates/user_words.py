"""A user's own readings, and words to leave alone: these overrule the model."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from deroman.models.arrays.files import read_lines
from deroman.models.arrays.ragged import Ragged
from deroman.models.errors import DeromanError
from deroman.models.language.word_table import LATIN, LONGEST_PHRASE, WordTable
from deroman.normalize.text.tokenizer import Tokenizer

_SEPARATOR = re.compile(r"\s*(?:\t|->|→|[=,;:])\s*|\s+(?=[^\x00-\u036f])")
_HEADERS = {"typed", "word", "text", "latin", "romanized"}


def read_words(path: Path | None) -> tuple[tuple[str, str], ...]:
    """Each line is a word or phrase and its reading, or just one to leave alone."""
    if path is None:
        return ()
    words: dict[str, str] = {}
    for number, line in enumerate(read_lines(path), 1):
        cells = [cell.strip(' "') for cell in _SEPARATOR.split(line.strip())]
        typed, reading, *more = [*filter(None, cells), "", ""]
        typed = _plain(typed)
        if (
            not typed
            or typed.startswith("#")
            or (typed in _HEADERS and reading.isascii() and reading and not words)
        ):
            continue
        _add(words, typed, reading, f"{path}, line {number}", has_more=any(more))
    return tuple(words.items())


def checked_words(given: Mapping[str, str | None]) -> tuple[tuple[str, str], ...]:
    """The same from a mapping, which has None for a word to leave alone."""
    words: dict[str, str] = {}
    for typed, reading in given.items():
        if not isinstance(typed, str) or not isinstance(reading, str | None):
            raise DeromanError(f"words[{typed!r}]: expected a string, and a string or None for it")
        reading = (reading or "").strip()
        has_more = bool(re.search("[\t\n\r\ud800-\udfff]", typed.strip() + reading))
        _add(words, _plain(typed), reading, f"words[{typed!r}]", has_more=has_more)
    return tuple(words.items())


def _plain(typed: str) -> str:
    return " ".join(typed.lower().replace("-", " ").split())


def _add(words: dict[str, str], typed: str, reading: str, place: str, *, has_more: bool) -> None:
    reading = "" if _plain(reading) == typed else reading
    if has_more or not re.search("[a-zà-ž]", typed) or typed.count(" ") >= LONGEST_PHRASE:
        problem = f"expected up to {LONGEST_PHRASE} romanized words, then at most one reading"
        raise DeromanError(f"{place}: {problem}")
    if words.setdefault(typed, reading) != reading:
        raise DeromanError(f"{place}: {typed!r} already has another reading")


def user_table(words: Sequence[tuple[str, str]], long_letters: str) -> WordTable:
    typed = Ragged.of(" ".join(typed.replace("-", " ").split()) for typed, _ in words)
    keys = Tokenizer(long_letters=long_letters).folding.of(typed).to_list()
    readings = ({reading or LATIN: 1.0} for _, reading in words)
    return WordTable.of(dict(zip(keys, readings, strict=True)))
