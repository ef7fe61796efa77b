"""The words of a stored conversion that could well be read otherwise."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Levenshtein

from deroman.normalize.converter import Converter
from deroman.normalize.decoding.explanation import Word, explained
from deroman.normalize.options import Options

DOUBTFUL = 0.75
"""A word is doubtful if its likeliest reading has less than this probability."""
MAX_READINGS = 4
MIN_PROBABILITY = 0.01

_TOKEN = re.compile(r"[\w\u0300-\u036f\u064b-\u065f]+|.", re.DOTALL)

Span = tuple[int, int]


class Doubt(NamedTuple):
    typed: Span
    """Its start and end in the text."""
    converted: Span | None
    """The same in the conversion, unless that divides its words otherwise there."""
    readings: list[tuple[str, float]]


def find_doubts(posts: pa.Table, options: Mapping[str, Options]) -> list[list[Doubt]]:
    """For each post, from its `text`, `native`, `lang`, `author` and stored `words`.

    One that has no `words`, or was masked since, is analyzed anew, if its pack is in `options`.
    """
    rows = posts.to_pylist()
    analyses = [_stored_analysis(row) for row in rows]
    for lang in options.keys() & pc.unique(posts["lang"]).to_pylist():
        if places := [n for n, r in enumerate(rows) if r["lang"] == lang and analyses[n] is None]:
            some = posts.take(places)
            found = Converter.of(options[lang]).analyze(some["text"], authors=some["author"])
            for place, words in zip(places, found["words"].to_pylist(), strict=True):
                analyses[place] = explained(rows[place]["text"], words)
    return [
        list(_doubts(row["text"], row["native"], words or []))
        for row, words in zip(rows, analyses, strict=True)
    ]


def _stored_analysis(post: Mapping[str, Any]) -> list[Word] | None:
    words = None if post["words"] is None else explained(post["text"], post["words"])
    return words if words and _written(post["text"], words)[0] == post["native"] else None


def _written(text: str, words: list[Word]) -> tuple[str, list[Span]]:
    """The text with each word's best reading, and where those are in it."""
    native, spans, done = "", [], 0
    for word in words:
        native += text[done : word.start]
        spans.append((len(native), len(native := native + word.readings[0].native)))
        done = word.end
    return native + text[done:], spans


def _doubts(text: str, native: str, words: list[Word]) -> Iterator[Doubt]:
    written, spans = _written(text, words)
    moved = _alignment(written, native)
    for word, span in zip(words, spans, strict=True):
        if word.readings[0].probability < DOUBTFUL:
            readings = [(r.native, r.probability) for r in word.readings[:MAX_READINGS]]
            readings = [reading for reading in readings if reading[1] >= MIN_PROBABILITY]
            yield Doubt((word.start, word.end), moved(span), readings)


def _alignment(written: str, native: str) -> Callable[[Span], Span | None]:
    """From places in one conversion to those in another, which knew more of the author's habits."""
    ours, theirs = _TOKEN.findall(written), _TOKEN.findall(native)
    our_edges, their_edges = ([0, *accumulate(map(len, side))] for side in (ours, theirs))
    starts, ends = {}, {}
    for step in Levenshtein.opcodes(ours, theirs):
        if step.tag not in ("equal", "replace"):
            continue
        for their, our in enumerate(range(step.src_start, step.src_end), step.dest_start):
            if step.tag == "equal":  # a proclitic's span ends inside a token
                for offset in range(len(ours[our])):
                    starts[our_edges[our] + offset] = their_edges[their] + offset
                    ends[our_edges[our] + offset + 1] = their_edges[their] + offset + 1
            elif ours[our][0].isalnum() and theirs[their][0].isalnum():
                starts[our_edges[our]] = their_edges[their]
                ends[our_edges[our + 1]] = their_edges[their + 1]

    def moved(span: Span) -> Span | None:
        start, end = starts.get(span[0]), ends.get(span[1])
        return (start, end) if start is not None and end is not None and start < end else None

    return moved
