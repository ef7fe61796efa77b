"""Merges a word's readings from all sources, and keeps those worth a place in the lattice."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import kernel, subkernel
from deroman.models.arrays.ragged import Array, Ragged, copy_row
from deroman.models.language.word_table import JOINS
from deroman.models.settings import Settings
from deroman.normalize.candidates.records import (
    ARTICLE,
    NATIVE,
    PROCLITIC,
    STAYS,
    Candidates,
    Readings,
)

_JOINS = ord(JOINS)


class Latin(NamedTuple):
    """For each word, how it scores when it stays as typed."""

    score: Array
    bonus: Array


class _Limits(NamedTuple):
    margin: float
    readings: int
    lone_latin: float


class _Merging(NamedTuple):
    order: Array  # the readings' rows, by word and falling score
    hashes: Array  # of their texts
    total: Array  # their scores as they are summed; minus infinity once merged or taken


def prune(
    readings: Readings, latin: Latin, settings: Settings, article: Array, word_event: int
) -> Candidates:
    """The candidates, without their word model's numbers. `article` is that word's bytes.

    A native candidate's last event is `word_event`, and a Latin one's the next number.
    """
    room = len(readings.word) + len(latin.score)
    text_offsets, event_offsets = np.zeros((2, room + 1), np.int64)
    score, bonus = np.zeros((2, room), np.float32)
    unset = np.empty(0, np.int32)
    out = Candidates(
        np.zeros(len(latin.score) + 1, np.int64),
        score,
        np.empty(room, np.uint8),
        unset,
        unset,
        bonus,
        Ragged(np.empty_like(readings.text.data), text_offsets),
        Ragged(np.empty(len(readings.events.data) + room, np.int16), event_offsets),
    )
    order = np.lexsort((-readings.score, readings.word))
    merging = _Merging(order, readings.text.hashes(), readings.score.astype(np.float64))
    limits = _Limits(settings.search.margin, settings.search.readings, settings.scoring.lone_latin)
    _prune(readings, merging, latin, limits, article, word_event, out)
    count = out.first[-1]
    return out._replace(
        score=score[:count],
        kind=out.kind[:count],
        latin_bonus=bonus[:count],
        text=out.text.slice(0, count),
        events=out.events.slice(0, count),
    )


@subkernel
def _merge(readings: Readings, merging: _Merging, start: int, stop: int) -> None:
    """Sum equal readings of one word into the best one that has an alignment."""
    order, hashes, total = merging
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
def _write_text(text: Ragged, row: int, article: Array, out: Candidates, count: int) -> None:
    """Copy a reading's text to candidate `count`, and tell its kind by how it ends."""
    data, start = out.text.data, out.text.offsets[count]
    stop = copy_row(text, row, data, start)
    out.kind[count] = NATIVE
    if stop > start + 1 and data[stop - 1] == _JOINS:
        stop -= 1
        out.kind[count] = PROCLITIC
        if 0 < len(article) <= stop - start:
            out.kind[count] = ARTICLE
            for at in range(len(article)):
                if data[stop - len(article) + at] != article[at]:
                    out.kind[count] = PROCLITIC
    out.text.offsets[count + 1] = stop


@kernel
def _prune(
    readings: Readings,
    merging: _Merging,
    latin: Latin,
    limits: _Limits,
    article: Array,
    word_event: int,
    out: Candidates,
) -> None:
    """Fill `out` with each word's best native readings, and with staying Latin if that is close."""
    order, total, events = merging.order, merging.total, out.events
    count = stop = 0
    for word in range(len(latin.score)):
        start, best = stop, -np.inf
        while stop < len(order) and readings.word[order[stop]] == word:
            stop += 1
        _merge(readings, merging, start, stop)
        for _ in range(limits.readings):
            row, score = -1, -np.inf
            for at in range(start, stop):
                if total[order[at]] > score:
                    row, score = order[at], total[order[at]]
            best = max(best, score)
            if row < 0 or score < max(best, latin.score[word] + limits.lone_latin) - limits.margin:
                break
            out.score[count], total[row] = score, -np.inf
            _write_text(readings.text, row, article, out, count)
            size = copy_row(readings.events, row, events.data, events.offsets[count])
            events.data[size], events.offsets[count + 1] = word_event, size + 1
            count += 1
        if latin.score[word] + latin.bonus[word] > best - limits.margin:
            out.score[count], out.latin_bonus[count] = latin.score[word], latin.bonus[word]
            out.kind[count], out.text.offsets[count + 1] = STAYS, out.text.offsets[count]
            size = events.offsets[count]
            events.data[size], events.offsets[count + 1] = word_event + 1, size + 1
            count += 1
        out.first[word + 1] = count
