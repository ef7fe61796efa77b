"""Readings from a word's edges: a dialect's endings, and an article on a foreign word."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.models.language.latin import UNSEEN, latin_scores
from deroman.normalize.candidates.records import MAX_CLITIC, Readings
from deroman.normalize.candidates.search import Prefix

_MIN_STEM = 4


class Endings:
    """Where writers spell an ending in two ways, a pack keeps to the one that was typed."""

    def __init__(self, rules: Sequence[Sequence[str]]) -> None:
        self._rules = [
            (re.compile(f"(?:{typed})\n".encode()), re.compile(f"(?m)^(?:{native})$"), written)
            for typed, native, written in rules
        ]

    def __call__(self, keys: Ragged, found: Readings) -> Readings:
        for typed, native, written in self._rules:
            ends = [match.end() for match in typed.finditer(keys.as_lines())]
            has_ending = np.zeros(keys.size + 1, bool)
            has_ending[(keys.offsets + np.arange(keys.size + 1)).searchsorted(ends)] = True
            rows = has_ending[found.word + 1].nonzero()[0]
            if len(rows):
                lines = native.sub(written, found.text.take(rows).as_lines().decode())
                order = np.arange(len(found.word))
                order[rows] = np.arange(len(rows)) + len(order)
                texts = Ragged.join([found.text, Ragged.of_lines(lines.encode())])
                found = found._replace(text=texts.take(order))
        return found


class ForeignStems:
    """`lchannel` is the article, and then a word that stays as typed."""

    def __init__(self, prefixes: Sequence[Prefix], latin: Mapping[str, float]) -> None:
        self._mixture = {name: share for name, share in latin.items() if name != UNSEEN}
        self._articles: dict[bytes, Prefix] = {}
        for prefix in sorted(prefixes, key=lambda x: -x.score):
            if prefix.letters and prefix.typed.isalnum() and len(prefix.typed) <= MAX_CLITIC:
                self._articles.setdefault(prefix.typed.encode(), prefix)
        ordered = sorted(self._articles, reverse=True)  # so that lel is tried before l
        self._pattern = re.compile(rb"\n(%b)([a-z]{%d,})(?=\n)" % (b"|".join(ordered), _MIN_STEM))

    def __call__(self, keys: Ragged, bonus: float) -> Readings | None:
        matches = list(self._pattern.finditer(b"\n" + keys.as_lines())) if self._articles else []
        if not matches:
            return None
        word = (keys.offsets + np.arange(keys.size + 1)).searchsorted([x.start() for x in matches])
        stems = keys.tails(word, np.array([len(x[1]) for x in matches]))
        prefixes = [self._articles[x[1]] for x in matches]
        score = latin_scores(stems, self._mixture) + [x.score + bonus for x in prefixes]
        text = Ragged.of(f"{x.text}{x.letters} {chr(len(x.typed))}" for x in prefixes)
        return Readings.given(word, score, text)
