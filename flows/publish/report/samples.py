"""Sample posts beside their conversions, cut into the stretches that the page marks up."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from unicodedata import bidirectional

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish import contents
from deroman.flows.publish.doubts import find_doubts
from deroman.flows.publish.posts import COLUMNS, publishable
from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.publish.privacy.spans import PLACEHOLDER
from deroman.flows.store import Store
from deroman.flows.store.layout import NORMALIZED
from deroman.normalize.options import Options

SAMPLES = 8

_MAX_CHARACTERS = 240
_PART_CANDIDATES = 500
_RIGHT_TO_LEFT = r"\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_LATIN = r"A-Za-z\u00c0-\u024f"
# From the first Latin word to the last, with the signs that belong to them, as in #tag or :D.
_LATIN_RUN = re.compile(
    rf"{PLACEHOLDER}|[#:;=]?-?\d*[{_LATIN}](?:[^{_RIGHT_TO_LEFT}<\n]*[{_LATIN}])?\d*(?:\+\+|#)?"
)
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f\x{202a}-\x{202e}\x{2066}-\x{2069}]"

Mark = tuple[int, int, str]
"""A doubtful word's start and end, and its readings in words."""


@dataclass(frozen=True)
class Stretch:
    text: str
    readings: str
    """Empty unless the stretch is a doubtful word."""


@dataclass(frozen=True)
class Run:
    stretches: list[Stretch]
    is_latin: bool = False
    """A left-to-right island in a right-to-left post."""


@dataclass(frozen=True)
class Sample:
    confidence: float
    text: list[Run]
    native: list[Run]
    right_to_left: bool


def draw(
    store: Store, parts: Iterable[str], lang: str, named_chats: Sequence[str], masker: Masker
) -> pa.Table | None:
    """Masked posts from the least sure to the surest, closer together among the former."""
    tables = []
    for part in parts:
        posts = store.read_table(f"{NORMALIZED}/{part}", [*COLUMNS, "confidence", "words"])
        posts = posts.filter(pc.equal(posts["lang"], lang))
        posts = posts.filter(~contents.is_hidden(posts, named_chats))
        posts = posts.filter(pc.less_equal(pc.utf8_length(posts["text"]), 10 * _MAX_CHARACTERS))
        tables.append(_spread(posts, _PART_CANDIDATES))
    if not tables:
        return None
    posts = publishable(pa.concat_tables(tables), masker, Counter())
    posts = posts.take(np.unique(pc.index_in(posts["text"], posts["text"]).to_numpy()))
    short = posts.filter(pc.less_equal(pc.utf8_length(posts["text"]), _MAX_CHARACTERS))
    posts = _spread((short if len(short) else posts).sort_by("confidence"), SAMPLES, bend=3)
    # Overrides of direction in a post would undo the page's own.
    sides = {s: pc.replace_substring_regex(posts[s], _CONTROLS, "") for s in ("text", "native")}
    return contents.with_columns(posts, **sides)


def _spread(posts: pa.Table, count: int, bend: int = 1) -> pa.Table:
    count = min(count, len(posts))
    skipped = np.linspace(0, 1, count) ** bend * (len(posts) - count)
    return posts.take(np.arange(count) + skipped.astype(int))


def marked(posts: pa.Table | None, options: Mapping[str, Options]) -> list[Sample]:
    if not posts:
        return []
    samples = []
    for post, doubts in zip(posts.to_pylist(), find_doubts(posts, options), strict=True):
        text, native = post["text"], post["native"]
        typed: list[Mark] = []
        converted: list[Mark] = []
        for doubt in doubts:
            readings = "\n".join(f"\u2068{word}\u2069 {p:.0%}" for word, p in doubt.readings)
            typed.append((*doubt.typed, readings))
            converted += [(*doubt.converted, readings)] if doubt.converted else []
        right_to_left = any(bidirectional(letter) in ("R", "AL") for letter in native)
        runs = _runs(text, typed, False), _runs(native, converted, right_to_left)
        samples.append(Sample(post["confidence"], *runs, right_to_left))
    return samples


def _runs(text: str, marks: Sequence[Mark], isolate_latin: bool) -> list[Run]:
    islands = [found.span() for found in _LATIN_RUN.finditer(text)] if isolate_latin else []
    bounds = [0, *(edge for island in islands for edge in island), len(text)]
    return [
        Run(list(_stretches(text, start, end, marks)), is_latin=place % 2 == 1)
        for place, (start, end) in enumerate(pairwise(bounds))
        if end > start
    ]


def _stretches(text: str, start: int, end: int, marks: Sequence[Mark]) -> Iterator[Stretch]:
    for first, last, readings in marks:
        first, last = max(first, start), min(last, end)
        if first < last:
            yield Stretch(text[start:first], "")
            yield Stretch(text[first:last], readings)
            start = last
    yield Stretch(text[start:end], "")
