"""Writes the posts again with each word's chosen reading in its place."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import index, kernel, subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged, copy_row, copy_span
from deroman.models.language.folding import (
    KNOWN_POINTS,
    PADDING_POINT,
    Folding,
    measure_stretch,
    read_character,
    write_character,
)
from deroman.normalize.candidates.matching import LONGEST_KEY
from deroman.normalize.candidates.records import MAX_CLITIC, NATIVE, STAYS, Candidates
from deroman.normalize.text.batch import Batch
from deroman.normalize.text.tokenizer import APART, LOWER, Tokens

_CASELESS, _SMALL, _CAPITAL = range(3)
_CASE, _CUT = range(2)  # rows of the scratch space: a key byte's case, and the repeats cut after it


class Lettering(NamedTuple):
    """What it takes to give each native letter the case and the stretching typed for it."""

    upper: Array  # each code point's capital; empty where neither is kept
    lower: Array
    fold: Array  # this and the next as in the keys' folding
    stretch: Array
    typed_bytes: Array  # by event
    writes: Array  # by event: whether it stands for a letter of the text

    @classmethod
    def of(cls, letters: str, folding: Folding, typed_bytes: Array, writes: Array) -> "Lettering":
        upper = np.arange(KNOWN_POINTS, dtype=np.int32)
        cased = [c for c in letters if c.upper() != c and len(c.upper()) == 1]
        cased = [c for c in cased if len(c.upper().encode()) == len(c.encode())]
        cased = [c for c in cased if max(c, c.upper()) < chr(KNOWN_POINTS - 1)]
        upper[list(map(ord, cased))] = [ord(c.upper()) for c in cased]
        return cls(upper if cased else upper[:0], LOWER, *folding, typed_bytes, writes)


class Path(NamedTuple):
    """For each token, its candidate or -1 inside a phrase, and the token after that candidate."""

    candidate: Array
    end: Array


def render(
    batch: Batch, tokens: Tokens, path: Path, candidates: Candidates, lettering: Lettering
) -> tuple[Ragged, Array]:
    """The posts of `tokens`, and whether each changed."""
    text = batch.text
    picks, offsets = path.candidate[path.candidate >= 0], candidates.text.offsets
    room = 3 * text.lengths[tokens.posts].sum() + (offsets[picks + 1] - offsets[picks]).sum()
    out = Ragged(np.empty(room, np.uint8), np.zeros(len(tokens.posts) + 1, np.int64))
    changed, emphasis = np.zeros(len(tokens.posts), bool), np.empty((2, LONGEST_KEY + 1), np.int64)
    _render(batch, tokens, path, candidates, lettering, emphasis, out, changed)
    return out.slice(0, out.size), changed


@subkernel
def _has_emphasis(data: Array, start: int, stop: int) -> bool:
    """Whether a typed word may hold a stretched letter, or a capital after its first letter."""
    found, before, earlier = data[index(start)] >= 128, wide(data[index(start)]) | 32, 0
    for at in range(start + 1, stop):
        byte = wide(data[index(at)])
        found |= (byte >= 128) | (byte >= ord("A")) & (byte <= ord("Z"))
        found |= (byte == before) & (byte == earlier)
        before, earlier = byte, before
    return bool(found)


@subkernel
def _read_emphasis(
    data: Array, start: int, stop: int, lettering: Lettering, emphasis: Array
) -> tuple[int, bool]:
    """Fill `emphasis` for each byte of a word's key. Returns its size, and if it is in capitals."""
    lower = lettering.lower
    size = capitals = small = 0
    while start < stop and size < emphasis.shape[1] - 4:
        point, width = read_character(data, start)
        if point == PADDING_POINT:
            start += width
            continue
        run, kept = measure_stretch(data, start, stop, lower, lettering.stretch)
        case = (
            _CASELESS if lower[point] < ord("a") else _SMALL if lower[point] == point else _CAPITAL
        )
        capitals, small = capitals + (case == _CAPITAL), small + (case == _SMALL)
        for _ in range(min(kept, 2) * (width if lettering.fold[point] >= 128 else 1)):
            emphasis[_CASE, size], emphasis[_CUT, size] = case, 0
            size += 1
        emphasis[_CUT, size - 1] = run - kept if run > 2 else 0
        start += run * width
    return size, capitals > 1 and not small


@subkernel
def _write_emphasized(
    pick: int,
    typed: int,
    shouts: bool,
    candidates: Candidates,
    lettering: Lettering,
    emphasis: Array,
    out: Array,
    size: int,
) -> int:
    """Append a candidate's text, following its events through the `typed` bytes of `emphasis`."""
    text, events = candidates.text, candidates.events
    at, event, last_event, read = (
        text.offsets[pick],
        events.offsets[pick],
        events.offsets[pick + 1],
        0,
    )
    while at < text.offsets[pick + 1]:
        point, width = read_character(text.data, at)
        while event < last_event and not lettering.writes[events.data[event]]:
            read, event = read + lettering.typed_bytes[events.data[event]], event + 1
        spelled = lettering.typed_bytes[events.data[event]] if event < last_event else 1
        case, copies = _CASELESS, 1
        for byte in range(read, min(read + spelled, typed)):
            case = case or emphasis[_CASE, byte]
            copies += emphasis[_CUT, byte]
        for _ in range(copies):
            if (shouts or case == _CAPITAL) and lettering.upper[point] != point:
                size = write_character(out, size, wide(lettering.upper[point]))
            else:
                size = copy_span(text.data, at, at + width, out, size)
        at, event, read = at + width, event + 1, read + spelled
    return size


@kernel
def _render(
    batch: Batch,
    tokens: Tokens,
    path: Path,
    candidates: Candidates,
    lettering: Lettering,
    emphasis: Array,
    out: Ragged,
    changed: Array,
) -> None:
    """Fill `out` and `changed`. All between converted words is copied, but after a proclitic."""
    text, data, size = batch.text, batch.text.data, 0
    for row in range(len(tokens.posts)):
        copied, joins = text.offsets[tokens.posts[row]], False
        for token in range(tokens.first[row], tokens.first[row + 1]):
            pick, start = path.candidate[token], tokens.start[token]
            if pick < 0:
                continue
            if candidates.kind[pick] >= STAYS:
                joins = False
                continue
            if not joins or tokens.link[token] == APART:
                size = copy_span(data, copied, start, out.data, size)
            copied, joins = tokens.end[path.end[token] - 1], candidates.kind[pick] != NATIVE
            changed[row] = True
            if len(lettering.upper) and _has_emphasis(data, start, copied):
                typed, shouts = _read_emphasis(batch.visible, start, copied, lettering, emphasis)
                size = _write_emphasized(
                    pick, typed, shouts, candidates, lettering, emphasis, out.data, size
                )
            else:
                first, size = size, copy_row(candidates.text, pick, out.data, size)
                if len(lettering.upper) and ord("A") <= data[start] <= ord("Z"):
                    point = read_character(out.data, first)[0]
                    if lettering.upper[point] != point:
                        write_character(out.data, first, wide(lettering.upper[point]))
            if out.data[size - 1] <= MAX_CLITIC:
                size, copied = size - 1, start
                for _ in range(out.data[size]):
                    copied += read_character(data, copied)[1]
        size = copy_span(data, copied, text.offsets[tokens.posts[row] + 1] - 1, out.data, size)
        out.offsets[row + 1] = size
