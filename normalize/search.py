"""Beam search for the native words that a typed word may stand for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deroman.models.alphabet import Alphabet
from deroman.models.automaton import LONGEST_WORD, NATS, NEVER, Automaton, step
from deroman.models.compiling import kernel, subkernel
from deroman.models.emission import Emission
from deroman.models.ragged import Array, Ragged, offsets_of

LONGEST_KEY = 48
"""Bytes. A longer word stays as typed."""
_PHASES = 3  # a position is reached by typing, or by up to two letters that are not typed
_FINISHED = _PHASES * (LONGEST_KEY + 1)
_LONGEST_TEXT = 4 * LONGEST_WORD + 2 * LONGEST_KEY
_MOST_MATCHES = 256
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
        ("closing", np.int16),  # the filler after the last letter
        ("length", np.int16),
        ("end", np.int16),
    ],
    align=True,
)


class Prefix(NamedTuple):
    """A proclitic: `typed` stands for `text` followed by a word that begins with `letters`."""

    typed: str
    text: str
    letters: str
    score: float


class Readings(NamedTuple):
    """A row for each reading of each word."""

    word: Array
    score: Array  # log P(native) + log P(typed | native)
    prefix: Array  # counted from 1; 0 for none
    text: Ragged
    events: Ragged

    @classmethod
    def given(cls, word: Array, score: Array, text: Ragged) -> "Readings":
        """Readings that no search found, and that therefore have no alignment."""
        events = Ragged(np.empty(0, np.int16), np.zeros(len(word) + 1, np.int64))
        return cls(word, score.astype(np.float32), np.zeros(len(word), np.int16), text, events)

    @classmethod
    def join(cls, parts: Sequence["Readings"]) -> "Readings":
        word, score, prefix, text, events = zip(*parts, strict=True)
        flat = np.concatenate(word), np.concatenate(score), np.concatenate(prefix)
        return cls(*flat, Ragged.join(text), Ragged.join(events))

    def take(self, rows: Array) -> "Readings":
        flat = self.word[rows], self.score[rows], self.prefix[rows]
        return Readings(*flat, self.text.take(rows), self.events.take(rows))


class Searcher:
    def __init__(
        self, emission: Emission, alphabet: Alphabet, prefixes: Sequence[Prefix] = ()
    ) -> None:
        prefixes = [Prefix("", "", "", 0.0), *prefixes]
        typed = Ragged.of([*emission.typed, *(prefix.typed for prefix in prefixes)])
        opener = np.where(typed.lengths, typed.data.take(typed.offsets[:-1], mode="clip"), 0)
        self._model = (
            *typed,
            np.argsort(opener, kind="stable"),
            offsets_of(np.bincount(opener, minlength=256)),
            emission.letter,
            *emission.log_tables,
            np.array([prefix.score for prefix in prefixes], np.float32),
            *alphabet.encode(Ragged.of(prefix.letters for prefix in prefixes)),
        )
        texts = ["", *alphabet.letters, *(prefix.text + prefix.letters for prefix in prefixes)]
        self._texts = Ragged.of(texts)

    def search(
        self,
        keys: Ragged,
        automaton: Automaton,
        floors: Array,
        beam: int,
        margin: float,
        byte_cost: float = 0.0,
        roots: Array | None = None,
    ) -> Readings:
        """Each key's best readings, each with its best alignment.

        Readings under the key's floor are not sought, and floors rise to `margin` below the best
        one found. `byte_cost` is the least that each byte still to be read is assumed to cost.
        """
        most = keys.size * beam
        word, score = np.empty(most, np.int64), np.empty(most, np.float32)
        prefix = np.empty(most, np.int16)
        text = Ragged(np.empty(most * _LONGEST_TEXT, np.uint8), np.zeros(most + 1, np.int64))
        events = Ragged(np.empty(most * (2 * LONGEST_WORD + 1), np.int16), text.offsets.copy())
        found = _search(
            *keys,
            np.full(keys.size, automaton.start, np.int64) if roots is None else roots,
            floors,
            automaton.nodes,
            automaton.links,
            *self._model,
            *self._texts,
            beam,
            float(margin),
            float(byte_cost),
            np.empty((_FINISHED + 1) * beam, _HYPOTHESIS),
            np.empty(_FINISHED + 1, np.int64),
            np.empty(_FINISHED + 1, np.float32),
            np.empty((LONGEST_KEY + 1, 3, _MOST_MATCHES), np.int16),
            np.empty(LONGEST_KEY + 1, np.int64),
            word,
            score,
            prefix,
            *text,
            *events,
        )
        flat = word[:found], score[:found], prefix[:found]
        return Readings(*flat, text.slice(0, found), events.slice(0, found))


@subkernel
def _match(
    key: Array,
    at: int,
    typed: Array,
    typed_offsets: Array,
    by_opener: Array,
    openers: Array,
    spellings: int,
    events: int,
    matches: Array,
) -> None:
    """List the spellings, fillers and prefixes typed at a position. Column 0 holds the counts."""
    matches[at, 0, 0] = matches[at, 1, 0] = matches[at, 2, 0] = 0
    for empty in range(2):
        if not empty and (at == len(key) or key[at] == 0):
            continue
        opener = 0 if empty else np.int64(key[at])
        for row in range(openers[opener], openers[opener + 1]):
            event = by_opener[row]
            start, same = typed_offsets[event], 0
            width = typed_offsets[event + 1] - start
            while same < width and at + same < len(key) and key[at + same] == typed[start + same]:
                same += 1
            kind = (event >= spellings) + (event >= events)
            if same == width and matches[at, kind, 0] < _MOST_MATCHES - 1:
                matches[at, kind, 0] += 1
                matches[at, kind, matches[at, kind, 0]] = event


@subkernel
def _place(
    pool: Array, sizes: Array, bars: Array, bucket: int, beam: int, name: int, score: float
) -> int:
    """Where in the pool a hypothesis goes: over its worse twin, in a free row, or over the worst."""
    first = bucket * beam
    worst = first
    for row in range(first, first + sizes[bucket]):
        if pool[row].name == name:
            return row if pool[row].score < score else -1
        if pool[row].score < pool[worst].score:
            worst = row
    if sizes[bucket] < beam:
        sizes[bucket] += 1
        return first + sizes[bucket] - 1
    if pool[worst].score > bars[bucket]:
        bars[bucket] = pool[worst].score
    return worst if pool[worst].score < score else -1


@subkernel
def _append(source: Array, start: int, stop: int, target: Array, size: int) -> int:
    for at in range(start, stop):
        target[size + at - start] = source[at]
    return size + stop - start


@kernel
def _search(
    keys: Array,
    key_offsets: Array,
    roots: Array,
    floors: Array,
    nodes: Array,
    links: Array,
    typed: Array,
    typed_offsets: Array,
    by_opener: Array,
    openers: Array,
    letter_of: Array,
    spelling_scores: Array,
    filler_scores: Array,
    prefix_scores: Array,
    prefix_letters: Array,
    prefix_offsets: Array,
    texts: Array,
    text_offsets: Array,
    beam: int,
    margin: float,
    byte_cost: float,
    pool: Array,
    sizes: Array,
    bars: Array,
    matches: Array,
    closings: Array,
    found_word: Array,
    found_score: Array,
    found_prefix: Array,
    found_text: Array,
    found_text_offsets: Array,
    found_events: Array,
    found_event_offsets: Array,
) -> int:
    """Hypotheses lie in buckets by typed position and phase; `bars` are the scores to beat."""
    spellings, events = spelling_scores.shape[3], len(letter_of)
    stride = 2 if events > spellings + 1 else 1
    found = 0
    for word in range(len(roots)):
        key = keys[key_offsets[word] : key_offsets[word + 1]]
        size = len(key)
        if size > LONGEST_KEY:
            continue
        marks = size  # where the punctuation that ends the key begins
        while marks > 1 and not (key[marks - 1] >= 97 and key[marks - 1] <= 122):
            if key[marks - 1] >= 128 or 48 <= key[marks - 1] <= 57 or 65 <= key[marks - 1] <= 90:
                break
            marks -= 1
        for at in range(size + 1):
            _match(key, at, typed, typed_offsets, by_opener, openers, spellings, events, matches)
            closings[at] = spellings if at >= marks else -1
            for column in range(1, matches[at, 1, 0] + 1):
                filler = matches[at, 1, column]
                if at + typed_offsets[filler + 1] - typed_offsets[filler] == size:
                    closings[at] = filler
            for bucket in range(at * _PHASES, (at + 1) * _PHASES):
                sizes[bucket], bars[bucket] = 0, floors[word] + byte_cost * (size - at)
        sizes[_FINISHED], bars[_FINISHED] = 0, floors[word]

        for column in range(1, matches[0, 2, 0] + 1):
            event = matches[0, 2, column]
            prefix, end = event - events, typed_offsets[event + 1] - typed_offsets[event]
            node, score = roots[word], np.float64(prefix_scores[prefix])
            for at in range(prefix_offsets[prefix], prefix_offsets[prefix + 1]):
                if node >= 0:
                    node, cost = step(nodes, links, node, np.int64(prefix_letters[at]))
                    score -= NATS * cost
            if node >= 0 and (prefix == 0 or end + 1 < size):
                row = _place(pool, sizes, bars, end * _PHASES, beam, -2 * prefix, score)
                if row >= 0:
                    new = pool[row]
                    new.name, new.score, new.node, new.parent = -2 * prefix, score, node, -1
                    new.filler, new.prefix, new.length = spellings, prefix, 0

        for bucket in range((size + 1) * _PHASES):
            at, phase = bucket // _PHASES, bucket % _PHASES
            for parent in range(bucket * beam, bucket * beam + sizes[bucket]):
                old = pool[parent]
                if old.score < max(bars[bucket], bars[at * _PHASES]) or old.length == LONGEST_WORD:
                    continue
                before = np.int64(letter_of[old.spelling]) if old.length else 0
                was_filled = np.int64(old.filler > spellings)
                leads_on = nodes[old.node].letters if len(links) == 0 else -1
                for filler_column in range(1, matches[at, 1, 0] + 1):
                    filler = np.int64(matches[at, 1, filler_column])
                    filled = np.int64(filler > spellings)
                    middle = at + typed_offsets[filler + 1] - typed_offsets[filler]
                    for column in range(1, matches[middle, 0, 0] + 1):
                        spelling = np.int64(matches[middle, 0, column])
                        letter = np.int64(letter_of[spelling])
                        if not (leads_on >> letter) & 1:
                            continue
                        end = middle + typed_offsets[spelling + 1] - typed_offsets[spelling]
                        if end == at and phase == _PHASES - 1:
                            continue
                        reach = (
                            old.score
                            + filler_scores[before, letter, was_filled, filler - spellings]
                        )
                        node = cost = -1
                        for last in range(1 + (closings[end] >= 0)):
                            score = np.float64(
                                reach + spelling_scores[before, filled, last, spelling]
                            )
                            target = bucket + 1 if end == at else end * _PHASES
                            bar = max(bars[target], bars[end * _PHASES])
                            if last:
                                target, bar = _FINISHED, bars[_FINISHED]
                                score += filler_scores[letter, 0, filled, closings[end] - spellings]
                                score += _MARK_SCORE * (size - end) * (closings[end] == spellings)
                            if score < bar:
                                continue
                            if node < 0:
                                node, cost = step(nodes, links, np.int64(old.node), letter)
                            if node < 0 or (last and nodes[node].stop == NEVER):
                                continue
                            score -= NATS * (cost + last * nodes[node].stop)
                            if score < bar:
                                continue
                            name = ((old.name >> 1) * 1000003 + letter) << 1
                            name += (size - end) * (closings[end] == spellings) if last else filled
                            row = _place(pool, sizes, bars, target, beam, name, score)
                            if row >= 0:
                                bars[target] = max(bars[target], score - margin)
                                new = pool[row]
                                new.name, new.score, new.node = name, score, node
                                new.parent, new.spelling, new.filler = parent, spelling, filler
                                new.prefix, new.length = old.prefix, old.length + 1
                                new.closing, new.end = closings[end], end

        for row in range(_FINISHED * beam, _FINISHED * beam + sizes[_FINISHED]):
            done = pool[row]
            if done.score < bars[_FINISHED]:
                continue
            floors[word] = max(floors[word], done.score - margin)
            start = found_event_offsets[found]
            stop = start + stride * done.length + stride - 1
            found_events[stop - 1] = done.closing
            link = np.int64(row)
            for at in range(start + stride * (done.length - 1), start - 1, -stride):
                found_events[at] = pool[link].filler
                found_events[at + stride - 1] = pool[link].spelling
                link = pool[link].parent
            piece = filler_scores.shape[0] + done.prefix
            written = found_text_offsets[found]
            written = _append(
                texts, text_offsets[piece], text_offsets[piece + 1], found_text, written
            )
            for at in range(start, stop):
                piece = letter_of[found_events[at]]
                written = _append(
                    texts, text_offsets[piece], text_offsets[piece + 1], found_text, written
                )
            if done.closing == spellings:
                written = _append(key, np.int64(done.end), size, found_text, written)
            found_word[found], found_score[found] = word, done.score
            found_prefix[found] = done.prefix
            found += 1
            found_text_offsets[found], found_event_offsets[found] = written, stop
    return found
