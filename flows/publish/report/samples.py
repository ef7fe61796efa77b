"""Sample posts beside their conversions, cut into the stretches that the page marks up."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from unicodedata import bidirectional

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.privacy import chats
from deroman.flows.publish.privacy.masking import PLACEHOLDER
from deroman.flows.store import Store
from deroman.flows.store.layout import NORMALIZED
from deroman.models.pack import Pack
from deroman.normalize.decoding.explanation import explain
from deroman.normalize.options import Options

SAMPLES = 8
DOUBTFUL = 0.75
"""A word is marked if its likeliest reading has less than this probability."""

_LONGEST = 240
_PART_CANDIDATES = 500
_READINGS = 3
_RIGHT_TO_LEFT = r"\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_LATIN = r"A-Za-z\u00c0-\u024f"
# From the first Latin word to the last, with the signs that belong to them, as in #tag or :D.
_LATIN_RUN = re.compile(
    rf"{PLACEHOLDER}|[#:;=]?-?\d*[{_LATIN}](?:[^{_RIGHT_TO_LEFT}<\n]*[{_LATIN}])?\d*(?:\+\+|#)?"
)
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f\x{202a}-\x{202e}\x{2066}-\x{2069}]"

Doubt = tuple[int, int, str]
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


def draw(store: Store, parts: Iterable[str], lang: str, members: chats.Members) -> pa.Table | None:
    """Masked posts from the least sure to the surest, closer together among the former."""
    tables = []
    for part in parts:
        columns = ["source", "text", "native", "lang", "confidence", "extra"]
        posts = store.read_table(f"{NORMALIZED}/{part}", columns)
        posts = posts.filter(pc.equal(posts["lang"], lang))
        posts = posts.filter(~chats.is_chat(posts) | chats.is_from(posts, members))
        posts = posts.filter(pc.less_equal(pc.utf8_length(posts["text"]), 10 * _LONGEST))
        tables.append(chats.masked(_spread(posts, _PART_CANDIDATES), members))
    if not tables:
        return None
    posts = pa.concat_tables(tables)
    posts = posts.take(np.unique(pc.index_in(posts["text"], posts["text"]).to_numpy()))
    short = posts.filter(pc.less_equal(pc.utf8_length(posts["text"]), _LONGEST))
    posts = _spread((short if len(short) else posts).sort_by("confidence"), SAMPLES, bend=3)
    # Overrides of direction in a post would undo the page's own.
    sides = {s: pc.replace_substring_regex(posts[s], _CONTROLS, "") for s in ("text", "native")}
    return pa.table(sides | {"confidence": posts["confidence"]})


def _spread(posts: pa.Table, count: int, bend: int = 1) -> pa.Table:
    count = min(count, len(posts))
    skipped = np.linspace(0, 1, count) ** bend * (len(posts) - count)
    return posts.take(np.arange(count) + skipped.astype(int))


def marked(posts: pa.Table | None, pack: Pack | None) -> list[Sample]:
    """Without the pack, no word is marked."""
    samples = []
    for post in posts.to_pylist() if posts else ():
        text, native = post["text"], post["native"]
        typed, converted = _doubts(text, native, pack) if pack else ([], [])
        right_to_left = any(bidirectional(letter) in ("R", "AL") for letter in native)
        runs = _runs(text, typed, False), _runs(native, converted, right_to_left)
        samples.append(Sample(post["confidence"], *runs, right_to_left))
    return samples


def _doubts(text: str, native: str, pack: Pack) -> tuple[list[Doubt], list[Doubt]]:
    """The doubtful words in the text, and those of them that can be found in its conversion."""
    typed: list[Doubt] = []
    converted: list[Doubt] = []
    typed_done = done = 0
    for word in explain(text, Options(str(pack.folder))):
        either = "|".join(re.escape(r.native) for r in word.readings)
        # The stored post was read with its author's habits, so any of the readings may be there.
        reach = done + 2 * (word.end - typed_done) + 5
        found = re.compile(rf"(?i)(?<!\w)(?:{either})(?!\w)").search(native, done, reach)
        if found:
            typed_done, done = word.end, found.end()
        if word.readings and word.readings[0].probability < DOUBTFUL:
            readings = "\n".join(
                f"\u2068{reading.native}\u2069 {reading.probability:.0%}"
                for reading in word.readings[:_READINGS]
            )
            typed.append((word.start, word.end, readings))
            converted += [(*found.span(), readings)] if found else []
    return typed, converted


def _runs(text: str, doubts: Sequence[Doubt], isolate_latin: bool) -> list[Run]:
    islands = [found.span() for found in _LATIN_RUN.finditer(text)] if isolate_latin else []
    bounds = [0, *(edge for island in islands for edge in island), len(text)]
    return [
        Run(list(_stretches(text, start, end, doubts)), is_latin=place % 2 == 1)
        for place, (start, end) in enumerate(pairwise(bounds))
        if end > start
    ]


def _stretches(text: str, start: int, end: int, doubts: Sequence[Doubt]) -> Iterator[Stretch]:
    for first, last, readings in doubts:
        first, last = max(first, start), min(last, end)
        if first < last:
            yield Stretch(text[start:first], "")
            yield Stretch(text[first:last], readings)
            start = last
    yield Stretch(text[start:end], "")
