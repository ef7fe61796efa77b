"""The beam search's inner loops.

Hypotheses lie in buckets, by how many typed bytes they have read and by phase: how many letters
in a row they have just assumed that were not typed. A last bucket holds the finished words.
"""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import count_bits, index, kernel, record_type, subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged, copy_row, copy_span, row_length
from deroman.models.language.automaton import LONGEST_WORD, NATS, NEVER, Graph, step
from deroman.normalize.candidates.guide import AFTER, BEFORE, TYPED, UNTYPED, Guide
from deroman.normalize.candidates.matching import (
    INSERTIONS,
    LONGEST_KEY,
    PREFIXES,
    Channel,
    Matches,
    empty_insertion,
    match,
)
from deroman.normalize.candidates.records import Readings

_PHASES = 3
_FINISHED = _PHASES * (LONGEST_KEY + 1)
_MARK_SCORE = -4.5  # for each punctuation mark at the word's end that is no letter after all

_HYPOTHESIS = record_type(
    [
        ("name", np.int64),  # a hash of the native letters so far: equal ones are merged
        ("score", np.float32),  # with the agreement
        ("agreement", np.float32),
        ("node", np.int32),  # in the automaton
        ("parent", np.int32),  # in the pool
        ("spelling", np.int16),  # the last letter's event
        ("insertion", np.int16),  # and that of the gap before it
        ("prefix", np.int16),
        ("length", np.uint8),  # in native letters
        ("end", np.uint8),  # in typed bytes
    ]
)


class Effort(NamedTuple):
    width: int  # hypotheses in a bucket
    margin: float  # how far one may fall behind its bucket's best
    byte_cost: float = 0.0  # the least that each byte still to be read is assumed to cost


class Beam(NamedTuple):
    width: int
    margin: float
    byte_cost: float
    untyped: Array  # by the letter before: a bit for each one that can go untyped within the margin
    pool: Array  # `width` hypotheses for each bucket
    sizes: Array
    bars: Array  # the score to beat in each bucket

    @classmethod
    def empty(cls, effort: Effort, channel: Channel) -> "Beam":
        letters = np.flatnonzero(channel.untyped >= 0)
        best = channel.spelling_scores[..., channel.untyped[letters]].max(axis=(1, 2))
        return cls(
            effort.width,
            float(effort.margin),
            float(effort.byte_cost),
            ((best > -effort.margin) << letters).sum(axis=1),
            np.empty((_FINISHED + 1) * effort.width, _HYPOTHESIS),
            np.empty(_FINISHED + 1, np.int64),
            np.empty(_FINISHED + 1, np.float32),
        )


@subkernel
def _place(beam: Beam, bucket: int, name: int, score: float) -> int:
    """A hypothesis's row in the pool: its worse twin's, a free one or the worst one's; or -1."""
    pool, first, size = beam.pool, bucket * beam.width, beam.sizes[index(bucket)]
    for row in range(first, first + size):
        if pool[index(row)].name == name:
            return row if pool[index(row)].score < score else -1
    if size < beam.width:
        beam.sizes[index(bucket)] += 1
        return wide(first + size)
    worst, lowest = first, pool[index(first)].score
    for row in range(first + 1, first + size):
        if pool[index(row)].score < lowest:
            worst, lowest = row, pool[index(row)].score
    beam.bars[index(bucket)] = max(beam.bars[index(bucket)], lowest)
    return worst if lowest < score else -1


@subkernel
def _begin(
    size: int, root: int, graph: Graph, channel: Channel, matches: Matches, beam: Beam
) -> None:
    """Start a hypothesis after each prefix that the key has, the empty one included."""
    letters = channel.prefix_letters
    for column in range(matches.counts[0, PREFIXES]):
        event = wide(matches.events[0, PREFIXES, column])
        prefix, end = event - len(channel.letter), row_length(channel.typed, event)
        node, score = root, np.float64(channel.prefix_scores[prefix])
        for at in range(letters.offsets[prefix], letters.offsets[prefix + 1]):
            if node >= 0:
                node, cost = step(graph, node, wide(letters.data[at]))
                score -= NATS * cost
        if node >= 0 and (prefix == 0 or end + 1 < size):
            row = _place(beam, end * _PHASES, -2 * prefix, score)
            if row >= 0:
                new = beam.pool[row]
                new.name, new.score, new.node = -2 * prefix, score, node
                new.insertion, new.prefix, new.length, new.agreement = 0, prefix, 0, 0


@subkernel
def _extend(
    parent: int,
    bucket: int,
    size: int,
    start: int,
    graph: Graph,
    channel: Channel,
    guide: Guide,
    matches: Matches,
    beam: Beam,
) -> None:
    """Add one native letter to a hypothesis in every way that the key allows.

    The gap before the letter is typed from `at` to `middle`, and the letter from there to `end`.
    The key's rows in `guide` begin at `start`.
    """
    old, bars, at, nodes = beam.pool[parent], beam.bars, bucket // _PHASES, graph.nodes
    nothing, is_guided = empty_insertion(channel), len(guide.scores) > 0
    before = wide(channel.letter[index(old.spelling)]) if old.length else 0
    gaps, spelled = channel.insertion_scores, channel.spelling_scores[before]
    gaps_before, was_filled = gaps[before], index(old.insertion > nothing)
    leads_on = -1 if len(graph.links) else nodes[old.node].letters  # a letter model takes any
    for column in range(matches.counts[at, INSERTIONS]):
        insertion = wide(matches.events[at, INSERTIONS, column])
        middle, filled = at + row_length(channel.typed, insertion), index(insertion > nothing)
        typed, untyped, advice = leads_on & matches.letters[middle], leads_on, np.float32(0)
        untyped &= beam.untyped[before] if filled or bucket % _PHASES < _PHASES - 1 else 0
        if is_guided:
            if filled and not guide.letters[start + at, TYPED] & 1:
                continue
            typed &= guide.letters[start + middle, TYPED]
            untyped &= guide.letters[start + middle, UNTYPED]
            advice = guide.scores[start + at, TYPED, 0] if filled else np.float32(0)
            advice -= guide.passed[start + at, BEFORE]
        letter, spelling, end, head = index(0), -1, middle, index(TYPED)
        while True:  # over the typed letters with each one's chain of spellings, then the untyped
            spelling = wide(matches.next_spelling[middle, index(spelling)]) if end > middle else -1
            if spelling < 0:
                if typed:
                    letter = index(count_bits((typed & -typed) - 1))  # the lowest bit's place
                    typed, spelling = (
                        typed & typed - 1,
                        wide(matches.first_spelling[middle, letter]),
                    )
                elif untyped:
                    letter, head = index(count_bits((untyped & -untyped) - 1)), index(UNTYPED)
                    untyped, spelling = untyped & untyped - 1, wide(channel.untyped[letter])
                else:
                    break
            end, agreement = middle + row_length(channel.typed, spelling), advice
            if is_guided:
                agreement += guide.scores[index(start + middle), head, letter]
                agreement += guide.passed[index(start + end), BEFORE]
            reach = old.score + gaps_before[letter, was_filled, index(insertion - nothing)]
            node = cost = -1
            closing = matches.closing[index(end)]
            for last in range(2 if closing >= 0 else 1):  # as an inner letter, then as the last
                score = reach + spelled[filled, last, index(spelling)]
                if last:
                    target, bar = _FINISHED, bars[_FINISHED]
                    ending = size - end if closing == nothing else 0  # marks left over
                    score += gaps[letter, 0, filled, closing - nothing]
                    score += np.float32(_MARK_SCORE * ending)
                    if is_guided and not ending:
                        agreement += guide.passed[start + size, AFTER]
                        agreement -= guide.passed[start + end, BEFORE]
                        agreement += (
                            guide.scores[start + end, TYPED, 0] if end < size else np.float32(0)
                        )
                else:
                    target, ending = bucket + 1 if end == at else end * _PHASES, wide(filled)
                    bar = max(bars[index(target)], bars[index(end * _PHASES)])
                score += agreement
                if score < bar:
                    continue
                if node < 0:
                    node, cost = step(graph, wide(old.node), wide(letter))
                if node < 0 or (last and nodes[node].stop == NEVER):
                    continue
                score -= np.float32(NATS * (cost + wide(nodes[node].stop) if last else cost))
                name = ((old.name >> 1) * 1000003 + wide(letter)) * 2 + ending
                row = _place(beam, target, name, score) if score >= bar else -1
                if row >= 0:
                    bars[index(target)] = max(bars[index(target)], score - beam.margin)
                    new = beam.pool[index(row)]
                    new.name, new.score, new.node, new.parent = name, score, node, parent
                    new.spelling, new.insertion, new.end = spelling, insertion, end
                    new.prefix, new.length = old.prefix, old.length + 1
                    new.agreement = old.agreement + agreement


@subkernel
def _trace(
    row: int, closing: int, channel: Channel, beam: Beam, found: Readings, count: int
) -> int:
    """Follow a finished hypothesis back to write its events and text. Returns the text's end."""
    done, events = beam.pool[row], found.events
    has_gaps = len(channel.letter) > empty_insertion(channel) + 1
    stride = 2 if has_gaps else 1  # without gaps, each insertion is written over
    start = events.offsets[count]
    stop = events.offsets[count + 1] = start + stride * wide(done.length) + stride - 1
    events.data[stop - 1] = closing
    for at in range(start + stride * (wide(done.length) - 1), start - 1, -stride):
        events.data[at] = beam.pool[row].insertion
        events.data[at + stride - 1] = beam.pool[row].spelling
        row = beam.pool[row].parent
    size = found.text.offsets[count]
    for at in range(start - 1, stop):
        piece = wide(events.data[at]) if at >= start else len(channel.letter) + done.prefix
        size = copy_row(channel.written, piece, found.text.data, size)
    found.score[count], found.agreement[count] = done.score - done.agreement, done.agreement
    found.prefix[count] = done.prefix
    return wide(size)


@kernel
def search_keys(
    keys: Ragged,
    roots: Array,
    floors: Array,
    graph: Graph,
    channel: Channel,
    guide: Guide,
    matches: Matches,
    beam: Beam,
    found: Readings,
) -> int:
    """Read each key through `graph` from its root. Fills `found`, and returns its row count."""
    count, pool, bars = 0, beam.pool, beam.bars
    for word in range(len(roots)):
        size, start = row_length(keys, word), keys.offsets[word] + word
        if size > LONGEST_KEY or floors[word] + beam.byte_cost * (size - 1) > 0:
            continue
        match(keys, word, channel, matches)
        for bucket in range((size + 1) * _PHASES):
            beam.sizes[bucket] = 0
            bars[bucket] = floors[word] + beam.byte_cost * (size - bucket // _PHASES)
        beam.sizes[_FINISHED], bars[_FINISHED] = 0, floors[word]
        _begin(size, roots[word], graph, channel, matches, beam)
        for bucket in range((size + 1) * _PHASES):
            first = best = bucket * beam.width
            for row in range(first, first + beam.sizes[bucket]):
                best = row if pool[row].score > pool[best].score else best
            for turn in range(first, first + beam.sizes[bucket]):
                # The best goes first, so that the bars rise before the others are tried.
                row = best if turn == first else first if turn == best else turn
                bar = max(bars[bucket], bars[bucket - bucket % _PHASES])
                if pool[row].score >= bar and pool[row].length < LONGEST_WORD:
                    _extend(row, bucket, size, start, graph, channel, guide, matches, beam)
        for row in range(_FINISHED * beam.width, _FINISHED * beam.width + beam.sizes[_FINISHED]):
            if pool[row].score >= bars[_FINISHED]:
                closing, end = (
                    matches.closing[pool[row].end],
                    keys.offsets[word] + wide(pool[row].end),
                )
                written = _trace(row, closing, channel, beam, found, count)
                if closing == empty_insertion(channel):  # any marks left over stay as typed
                    written = copy_span(
                        keys.data, end, keys.offsets[word + 1], found.text.data, written
                    )
                found.word[count], found.text.offsets[count + 1] = word, written
                count += 1
    return count
