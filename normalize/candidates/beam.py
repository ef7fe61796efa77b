"""The beam search's inner loops.

Hypotheses lie in buckets, by how many typed bytes they have read and by phase: how many letters
in a row they have just assumed that were not typed. A last bucket holds the finished words.
"""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import kernel, subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged, copy_row
from deroman.models.language.automaton import LONGEST_WORD, NATS, NEVER, count_bits, step

LONGEST_KEY = 48
"""Bytes. A longer word stays as typed."""
_PHASES = 3
_FINISHED = _PHASES * (LONGEST_KEY + 1)
_MOST_MATCHES = 64
_FILLERS, _PREFIXES = range(2)
_MARK_SCORE = -4.5  # for each punctuation mark at the word's end that is no letter after all

_HYPOTHESIS = np.dtype(
    [
        ("name", np.int64),  # a hash of the native letters so far
        ("score", np.float32),
        ("node", np.int32),
        ("parent", np.int32),
        ("spelling", np.int16),
        ("filler", np.int16),
        ("prefix", np.int16),
        ("length", np.int16),
        ("end", np.int16),
    ],
    align=True,
)


class Channel(NamedTuple):
    """The emission model's spellings and fillers, then the prefixes, numbered through."""

    typed: Ragged
    written: Ragged
    by_first_byte: Ragged  # row 0 lists the filler and the prefix that are empty
    untyped: Array  # each letter's empty spelling, or -1
    untyped_letters: int  # a bit for each letter that has one
    letter: Array
    spelling_scores: Array
    filler_scores: Array
    prefix_scores: Array
    prefix_letters: Ragged


class Beam(NamedTuple):
    width: int
    margin: float
    byte_cost: float
    pool: Array
    sizes: Array
    bars: Array  # the score to beat in each bucket
    matches: Array  # [position, kind]: a count, then the fillers or prefixes typed there
    letters: Array  # [position]: a bit for each letter that has a spelling typed there
    first_spelling: Array  # [position, letter]: of those, which `next_spelling` chains
    next_spelling: Array
    closings: Array  # [position]: the filler with which a word can end there, or -1

    @classmethod
    def empty(cls, events: int, width: int, margin: float, byte_cost: float) -> "Beam":
        return cls(
            width,
            float(margin),
            float(byte_cost),
            np.empty((_FINISHED + 1) * width, _HYPOTHESIS),
            np.empty(_FINISHED + 1, np.int64),
            np.empty(_FINISHED + 1, np.float32),
            np.empty((LONGEST_KEY + 1, 2, _MOST_MATCHES), np.int16),
            np.empty(LONGEST_KEY + 1, np.int64),
            np.empty((LONGEST_KEY + 1, 64), np.int16),
            np.empty((LONGEST_KEY + 1, events), np.int16),
            np.empty(LONGEST_KEY + 1, np.int64),
        )


class Found(NamedTuple):
    word: Array
    score: Array
    prefix: Array
    text: Ragged
    events: Ragged


@subkernel
def _width(typed: Ragged, event: int) -> int:
    return typed.offsets[event + 1] - typed.offsets[event]  # type: ignore[no-any-return]


@subkernel
def _first_spelling(channel: Channel, beam: Beam, at: int, letter: int) -> int:
    """The chain of a letter's spellings at a position ends with its empty one, if it has one."""
    is_typed = (beam.letters[at] >> letter) & 1
    return wide(beam.first_spelling[at, letter] if is_typed else channel.untyped[letter])


@subkernel
def _match(keys: Ragged, word: int, channel: Channel, beam: Beam) -> None:
    """List what is typed at each position of a key, and where the word may end."""
    typed, listed, matches = channel.typed, channel.by_first_byte, beam.matches
    start, size, key = keys.offsets[word], _width(keys, word), keys.data
    spellings, only_marks = channel.spelling_scores.shape[3], True
    for at in range(size, -1, -1):
        byte = wide(key[start + at]) if at < size else 0
        only_marks &= not (at == 0 or byte >= 128 or 48 <= byte <= 57 or 97 <= byte | 32 <= 122)
        beam.closings[at] = spellings if only_marks else -1
        matches[at, _FILLERS, 0] = matches[at, _PREFIXES, 0] = beam.letters[at] = 0
        for first_byte in range(byte, -1, -max(byte, 1)):
            for row in range(listed.offsets[first_byte], listed.offsets[first_byte + 1]):
                event, same = listed.data[row], 0
                width = _width(typed, event)
                while same < min(width, size - at) and (
                    key[start + at + same] == typed.data[typed.offsets[event] + same]
                ):
                    same += 1
                kind = wide(event >= len(channel.letter))
                if same == width and event < spellings:
                    letter = wide(channel.letter[event])
                    beam.next_spelling[at, event] = _first_spelling(channel, beam, at, letter)
                    beam.first_spelling[at, letter] = event
                    beam.letters[at] |= 1 << letter
                elif same == width and matches[at, kind, 0] < _MOST_MATCHES - 1:
                    matches[at, kind, 0] += 1
                    matches[at, kind, matches[at, kind, 0]] = event
                    if kind == _FILLERS and at + width == size:
                        beam.closings[at] = event


@subkernel
def _place(beam: Beam, bucket: int, name: int, score: float) -> int:
    """A hypothesis's row in the pool: its worse twin's, a free one or the worst one's; or -1."""
    pool, first = beam.pool, bucket * beam.width
    worst = first
    for row in range(first, first + beam.sizes[bucket]):
        if pool[row].name == name:
            return row if pool[row].score < score else -1
        if pool[row].score < pool[worst].score:
            worst = row
    if beam.sizes[bucket] < beam.width:
        beam.sizes[bucket] += 1
        return first + beam.sizes[bucket] - 1  # type: ignore[no-any-return]
    if pool[worst].score > beam.bars[bucket]:
        beam.bars[bucket] = pool[worst].score
    return worst if pool[worst].score < score else -1


@subkernel
def _begin(size: int, root: int, nodes: Array, links: Array, channel: Channel, beam: Beam) -> None:
    """Start a hypothesis after each prefix that the key has, the empty one included."""
    letters = channel.prefix_letters
    for column in range(1, beam.matches[0, _PREFIXES, 0] + 1):
        event = wide(beam.matches[0, _PREFIXES, column])
        prefix, end = event - len(channel.letter), _width(channel.typed, event)
        node, score = root, np.float64(channel.prefix_scores[prefix])
        for at in range(letters.offsets[prefix], letters.offsets[prefix + 1]):
            if node >= 0:
                node, cost = step(nodes, links, node, wide(letters.data[at]))
                score -= NATS * cost
        if node >= 0 and (prefix == 0 or end + 1 < size):
            row = _place(beam, end * _PHASES, -2 * prefix, score)
            if row >= 0:
                new = beam.pool[row]
                new.name, new.score, new.node = -2 * prefix, score, node
                new.filler, new.prefix, new.length = 0, prefix, 0


@subkernel
def _extend(
    parent: int, bucket: int, size: int, nodes: Array, links: Array, channel: Channel, beam: Beam
) -> None:
    """Add one native letter to a hypothesis in every way that the key allows."""
    old, bars, matches, at = beam.pool[parent], beam.bars, beam.matches, bucket // _PHASES
    spellings, gaps = channel.spelling_scores.shape[3], channel.filler_scores
    before = wide(channel.letter[old.spelling]) if old.length else 0
    was_filled = wide(old.filler > spellings)
    leads_on = -1 if len(links) else nodes[old.node].letters
    for filler_column in range(1, matches[at, _FILLERS, 0] + 1):
        filler = wide(matches[at, _FILLERS, filler_column])
        middle, filled = at + _width(channel.typed, filler), wide(filler > spellings)
        letters, spelling, letter = (
            leads_on & (beam.letters[middle] | channel.untyped_letters),
            -1,
            0,
        )
        end = middle
        while True:
            spelling = wide(beam.next_spelling[middle, spelling]) if end > middle else -1
            if spelling < 0:
                if not letters:
                    break
                letter = count_bits((letters & -letters) - 1)
                letters &= letters - 1
                spelling = _first_spelling(channel, beam, middle, letter)
            end = middle + _width(channel.typed, spelling)
            if end == at and bucket % _PHASES == _PHASES - 1:
                continue
            reach = old.score + gaps[before, letter, was_filled, filler - spellings]
            node = cost = -1
            for last in range(1 + (beam.closings[end] >= 0)):
                score = np.float64(reach + channel.spelling_scores[before, filled, last, spelling])
                target, ending = bucket + 1 if end == at else end * _PHASES, filled
                bar = max(bars[target], bars[end * _PHASES])
                if last:
                    target, bar = _FINISHED, bars[_FINISHED]
                    ending = (size - end) * (beam.closings[end] == spellings)
                    score += gaps[letter, 0, filled, beam.closings[end] - spellings]
                    score += _MARK_SCORE * ending
                if score < bar:
                    continue
                if node < 0:
                    node, cost = step(nodes, links, wide(old.node), letter)
                if node < 0 or (last and nodes[node].stop == NEVER):
                    continue
                score -= NATS * (cost + last * nodes[node].stop)
                name = ((old.name >> 1) * 1000003 + letter) * 2 + ending
                row = _place(beam, target, name, score) if score >= bar else -1
                if row >= 0:
                    bars[target] = max(bars[target], score - beam.margin)
                    new = beam.pool[row]
                    new.name, new.score, new.node, new.parent = name, score, node, parent
                    new.spelling, new.filler, new.end = spelling, filler, end
                    new.prefix, new.length = old.prefix, old.length + 1


@subkernel
def _report(
    row: int, keys: Ragged, word: int, channel: Channel, beam: Beam, found: Found, count: int
) -> None:
    """Follow a finished hypothesis back, and write its events and its text."""
    done, events, text = beam.pool[row], found.events, found.text
    spellings, closing = channel.spelling_scores.shape[3], beam.closings[done.end]
    stride = 2 if len(channel.letter) > spellings + 1 else 1  # fillers are left out if all empty
    start = events.offsets[count]
    stop = events.offsets[count + 1] = start + stride * done.length + stride - 1
    events.data[stop - 1] = closing
    for at in range(start + stride * (done.length - 1), start - 1, -stride):
        events.data[at] = beam.pool[row].filler
        events.data[at + stride - 1] = beam.pool[row].spelling
        row = beam.pool[row].parent
    size = text.offsets[count]
    for at in range(start - 1, stop):
        piece = wide(events.data[at]) if at >= start else len(channel.letter) + done.prefix
        size = copy_row(channel.written, piece, text.data, size)
    for at in range(keys.offsets[word] + done.end, keys.offsets[word + 1] * (closing == spellings)):
        text.data[size] = keys.data[at]
        size += 1
    text.offsets[count + 1] = size
    found.word[count], found.score[count], found.prefix[count] = word, done.score, done.prefix


@kernel
def search_keys(
    keys: Ragged,
    roots: Array,
    floors: Array,
    nodes: Array,
    links: Array,
    channel: Channel,
    beam: Beam,
    found: Found,
) -> int:
    count, pool, bars = 0, beam.pool, beam.bars
    for word in range(len(roots)):
        size = _width(keys, word)
        if size > LONGEST_KEY:
            continue
        _match(keys, word, channel, beam)
        for bucket in range((size + 1) * _PHASES):
            beam.sizes[bucket] = 0
            bars[bucket] = floors[word] + beam.byte_cost * (size - bucket // _PHASES)
        beam.sizes[_FINISHED], bars[_FINISHED] = 0, floors[word]
        _begin(size, roots[word], nodes, links, channel, beam)
        for bucket in range((size + 1) * _PHASES):
            first = best = bucket * beam.width
            for row in range(first, first + beam.sizes[bucket]):
                best = row if pool[row].score > pool[best].score else best
            for turn in range(first, first + beam.sizes[bucket]):
                # The best goes first, so that the bars rise before the others are tried.
                row = best if turn == first else first if turn == best else turn
                bar = max(bars[bucket], bars[bucket - bucket % _PHASES])
                if pool[row].score >= bar and pool[row].length < LONGEST_WORD:
                    _extend(row, bucket, size, nodes, links, channel, beam)
        for row in range(_FINISHED * beam.width, _FINISHED * beam.width + beam.sizes[_FINISHED]):
            if pool[row].score >= bars[_FINISHED]:
                _report(row, keys, word, channel, beam, found, count)
                count += 1
    return count
