"""Merges a word's readings from all sources, and keeps those worth a place in the lattice."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import kernel, subkernel
from deroman.models.arrays.ragged import Array, Ragged, copy_row
from deroman.models.language.word_table import JOINS
from deroman.models.manifest import Weights
from deroman.normalize.candidates.search import Readings

NATIVE, STAYS, PROCLITIC, ARTICLE = range(4)
"""Kinds of candidate. The last two are written together with a native word that follows."""

_JOINS = ord(JOINS)


class Ranked(NamedTuple):
    """A row for each candidate, sorted by word. Native readings come best first, then Latin."""

    word: Array
    score: Array
    kind: Array
    first_end: Array  # in `text.data`, where its first word ends
    last_start: Array  # and where its last word starts
    text: Ragged
    events: Ragged  # the alignment's, then `word_event` if native or the next if Latin


def rank(
    readings: Readings,
    latin: Array,
    fluency: Array,
    weights: Weights,
    article: Array,
    word_event: int,
) -> Ranked:
    """`latin` and `fluency` score each word as it is typed. `article` is that word's bytes."""
    most = len(readings.word) + len(latin)
    word, first_end, last_start, text_offsets, event_offsets = np.zeros((5, most + 1), np.int64)
    text = Ragged(np.empty_like(readings.text.data), text_offsets)
    events = Ragged(np.empty(len(readings.events.data) + most, np.int16), event_offsets)
    score, kind = np.empty(most, np.float32), np.empty(most, np.uint8)
    count = _rank(
        readings,
        readings.text.hashes(),
        np.lexsort((-readings.score, readings.word)),
        readings.score.astype(np.float64),
        latin + np.float32(weights.into_latin + weights.out_of_latin),
        latin + fluency,
        latin,
        float(weights.margin),
        weights.readings,
        article,
        word_event,
        Ranked(word, score, kind, first_end, last_start, text, events),
    )
    flat = word[:count], score[:count], kind[:count], first_end[:count], last_start[:count]
    return Ranked(*flat, text.slice(0, count), events.slice(0, count))


@subkernel
def _merge(
    readings: Readings, hashes: Array, order: Array, total: Array, start: int, stop: int
) -> None:
    """Sum equal readings into the best one that has an alignment."""
    offsets = readings.events.offsets
    for at in range(start, stop):
        for later in range(at + 1, stop):
            kept, twin = order[at], order[later]
            if hashes[kept] == hashes[twin] and min(total[kept], total[twin]) > -np.inf:
                if offsets[kept] == offsets[kept + 1]:
                    order[at], order[later] = kept, twin = twin, kept
                high, low = max(total[kept], total[twin]), min(total[kept], total[twin])
                total[kept], total[twin] = high + np.log(1 + np.exp(low - high)), -np.inf


@subkernel
def _write_text(text: Ragged, row: int, article: Array, out: Ranked, count: int) -> None:
    data, start = out.text.data, out.text.offsets[count]
    stop = copy_row(text, row, data, start)
    out.kind[count] = NATIVE
    if stop > start + 1 and data[stop - 1] == _JOINS:
        stop -= 1
        is_article = 0 < len(article) <= stop - start
        for at in range(len(article) * is_article):
            is_article &= data[stop - len(article) + at] == article[at]
        out.kind[count] = ARTICLE if is_article else PROCLITIC
    out.text.offsets[count + 1], out.first_end[count], out.last_start[count] = stop, stop, start
    for at in range(start, stop):
        if data[at] == 32:
            out.first_end[count], out.last_start[count] = min(out.first_end[count], at), at + 1


@kernel
def _rank(
    readings: Readings,
    hashes: Array,
    order: Array,
    total: Array,
    latin_at_worst: Array,
    latin_at_best: Array,
    latin: Array,
    margin: float,
    most: int,
    article: Array,
    word_event: int,
    out: Ranked,
) -> int:
    count = stop = 0
    for word in range(len(latin)):
        start, best = stop, -np.inf
        while stop < len(order) and readings.word[order[stop]] == word:
            stop += 1
        _merge(readings, hashes, order, total, start, stop)
        for turn in range(most + 1):
            row, score = -1, -np.inf
            for at in range(start, stop * (turn < most)):
                if total[order[at]] > score:
                    row, score = order[at], total[order[at]]
            best, size = max(best, score), out.events.offsets[count]
            stays = row < 0 or score < max(best, latin_at_worst[word]) - margin
            if not stays:
                total[row] = -np.inf
                _write_text(readings.text, row, article, out, count)
                size = copy_row(readings.events, row, out.events.data, size)
            elif latin_at_best[word] > best - margin:
                score, out.kind[count], empty = latin[word], STAYS, out.text.offsets[count]
                out.text.offsets[count + 1] = out.first_end[count] = out.last_start[count] = empty
            else:
                break
            out.word[count], out.score[count] = word, score
            out.events.data[size], out.events.offsets[count + 1] = word_event + stays, size + 1
            count += 1
            if stays:
                break
    return count
