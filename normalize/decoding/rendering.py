"""Writes the posts again with each word's likeliest reading in its place."""

import numpy as np

from deroman.models.arrays.jit import kernel, subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged, copy_span
from deroman.normalize.candidates.beam import LONGEST_KEY
from deroman.normalize.candidates.cache import Candidates
from deroman.normalize.candidates.pruning import NATIVE, STAYS
from deroman.normalize.decoding.lattice import Lattice
from deroman.normalize.text.tokenizer import (
    APART,
    KNOWN_POINTS,
    LOWER,
    Tokenizer,
    Tokens,
    measure_stretch,
    read_character,
    write_character,
)

_SMALL, _CAPITAL = 1, 2
# The lower a word's best score, the likelier its right reading is not among the candidates at all.
_COMMON, _RARE_RANGE, _RARE_DOUBT = -10.0, 12.0, 0.4


def capitals(letters: str) -> Array:
    """For each code point of a script with case, its capital's; an empty table for others."""
    table = np.arange(KNOWN_POINTS, dtype=np.int32)
    cased = [c for c in letters if c.upper() != c and len(c.upper().encode()) == len(c.encode())]
    cased = [c for c in cased if max(c, c.upper()) < chr(KNOWN_POINTS - 1) and len(c.upper()) == 1]
    table[list(map(ord, cased))] = [ord(c.upper()) for c in cased]
    return table if cased else table[:0]


def choose(
    lattice: Lattice, tokens: Tokens, candidates: Candidates, posterior: Array
) -> tuple[Array, Array]:
    """Each token's node, or -1 inside a phrase, and the share of each post expected to be right."""
    chosen, confidence = np.empty(len(tokens.start), np.int32), np.empty(len(tokens.posts), "f4")
    _choose(tokens.first, lattice, candidates.score, posterior, chosen, confidence)
    return chosen, confidence


def render(
    text: Ragged,
    tokens: Tokens,
    chosen: Array,
    end: Array,
    candidates: Candidates,
    tokenizer: Tokenizer,
    widths: Array,
    upper: Array,
) -> tuple[Ragged, Array]:
    """The posts, and whether each changed. `chosen` and `end` are each token's candidate and end.

    With a table of capitals in `upper`, each letter takes the case and the stretching of what was
    typed for it. `widths` gives each event's typed bytes, negated and less one for gap fillers.
    """
    texts = candidates.text.offsets
    room = (
        3 * text.lengths[tokens.posts].sum()
        + (texts[chosen + 1] - texts[chosen])[chosen >= 0].sum()
    )
    out = Ragged(np.empty(room, np.uint8), np.zeros(len(tokens.posts) + 1, np.int64))
    changed = np.zeros(len(tokens.posts), bool)
    _render(
        *text,
        *tokens,
        chosen,
        end,
        candidates.kind,
        *candidates.text,
        *candidates.events,
        widths,
        LOWER,
        tokenizer.stretch,
        upper,
        np.empty((2, LONGEST_KEY + 1), np.int64),
        *out,
        changed,
    )
    return out.slice(0, out.size), changed


@kernel
def _choose(
    first: Array, lattice: Lattice, score: Array, posterior: Array, chosen: Array, confidence: Array
) -> None:
    first_node, end = lattice.first_node, lattice.end
    for post in range(len(confidence)):
        token, total = first[post], 0.0
        while token < first[post + 1]:
            best = best_phrase = first_node[token]
            phrase_lead = 0.0
            for node in range(first_node[token], first_node[token + 1]):
                if end[node] > token + 1:
                    phrase_lead += posterior[node]
                    if end[best_phrase] == token + 1 or posterior[node] > posterior[best_phrase]:
                        best_phrase = node
                else:
                    phrase_lead -= posterior[node]
                    if posterior[node] > posterior[best]:
                        best = node
            if phrase_lead > 0:
                best = best_phrase
            rarity = min(max((_COMMON - score[lattice.candidate[best]]) / _RARE_RANGE, 0.0), 1.0)
            total += posterior[best] * (end[best] - token) * (1 - _RARE_DOUBT * rarity)
            for covered in range(token, end[best]):
                chosen[covered] = best if covered == token else -1
            token = end[best]
        confidence[post] = min(total / (token - first[post]), 1.0) if token > first[post] else 1.0


@subkernel
def _read_emphasis(
    data: Array, start: int, stop: int, lower: Array, stretch: Array, emphasis: Array
) -> tuple[int, int]:
    """For each byte of the word's key, its case and how many repeats were cut after it.

    Returns the key's size, and the cases met: with `_CAPITAL` twice over if in several letters.
    """
    size = cases = 0
    while start < stop and size < emphasis.shape[1] - 4:
        point, width = read_character(data, start)
        run, kept = measure_stretch(data, start, stop, lower, stretch)
        case = 0 if lower[point] < 97 else _SMALL if lower[point] == point else _CAPITAL
        cases |= case | (cases & case & _CAPITAL) * 2
        for _ in range(min(kept, 2) * (width if lower[point] >= 128 else 1)):
            emphasis[0, size], emphasis[1, size] = case, 0
            size += 1
        emphasis[1, size - 1] = run - kept if run > 2 else 0
        start += run * width
    return size, cases


@kernel
def _render(
    data: Array,
    offsets: Array,
    posts: Array,
    first: Array,
    starts: Array,
    ends: Array,
    links: Array,
    chosen: Array,
    after: Array,
    kind: Array,
    texts: Array,
    first_byte: Array,
    events: Array,
    first_event: Array,
    widths: Array,
    lower: Array,
    stretch: Array,
    upper: Array,
    emphasis: Array,
    out: Array,
    out_offsets: Array,
    changed: Array,
) -> None:
    size = 0
    for row in range(len(posts)):
        copied, joins = offsets[posts[row]], False
        for token in range(first[row], first[row + 1]):
            pick = chosen[token]
            if pick < 0:
                continue
            joins &= links[token] != APART
            if kind[pick] == STAYS:
                joins = False
                continue
            if not joins:
                size = copy_span(data, copied, starts[token], out, size)
            copied, joins, changed[row] = ends[after[token] - 1], kind[pick] != NATIVE, True
            plain, before = True, 0
            for at in range(starts[token], copied if len(upper) else 0):
                plain &= data[at] < 128 and not 65 <= data[at] <= 90 and data[at] != before
                before = data[at]
            if plain:
                size = copy_span(texts, first_byte[pick], first_byte[pick + 1], out, size)
                continue
            typed, cases = _read_emphasis(data, starts[token], copied, lower, stretch, emphasis)
            shouts = cases == 3 * _CAPITAL
            at, event, read = first_byte[pick], first_event[pick], 0
            while at < first_byte[pick + 1]:
                point, width = read_character(texts, at)
                while event < first_event[pick + 1] and widths[events[event]] < 0:
                    read, event = read - widths[events[event]] - 1, event + 1
                spelled = wide(widths[events[event]]) if event < first_event[pick + 1] else 1
                case, copies = 0, 1
                for byte in range(read, min(read + spelled, typed)):
                    case = case or emphasis[0, byte]
                    copies += emphasis[1, byte]
                for _ in range(copies):
                    if (shouts or case == _CAPITAL) and upper[point] != point:
                        size = write_character(out, size, wide(upper[point]))
                    else:
                        size = copy_span(texts, at, at + width, out, size)
                at, event, read = at + width, event + 1, read + spelled
        size = copy_span(data, copied, offsets[posts[row] + 1] - 1, out, size)
        out_offsets[row + 1] = size
