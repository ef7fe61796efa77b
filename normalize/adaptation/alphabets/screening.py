"""Finds the writers who are worth learning an alphabet for, at little cost for all the others.

A writer is a suspect if the pack explains few of their words, if marks stand inside their words,
or if one sign stands in many of the words that the pack does not explain, and `probing` agrees.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from deroman.models.arrays.jit import kernel, subkernel, wide
from deroman.models.arrays.ragged import Array
from deroman.models.language.word_model import UNKNOWN
from deroman.normalize.adaptation.alphabets.probing import Suspicion, confirmed
from deroman.normalize.adaptation.alphabets.signs import PUNCTUATION
from deroman.normalize.candidates.records import EXPLAINED
from deroman.normalize.langid.chooser import Detected
from deroman.normalize.text.batch import Batch
from deroman.normalize.text.characters import is_letter
from deroman.normalize.text.protected import HIDDEN
from deroman.normalize.text.shapes import BARELY_A_WORD, BARELY_A_WORD_BYTE

if TYPE_CHECKING:
    from deroman.normalize.routing import Group

_GOOD, _BAD, _MARKED = 1, 2, 4  # explained, not explained, with a mark between its letters
_KNOWN_LANGUAGE = -1.6  # the detector's fit for each word, above which a post is plainly foreign
_MANY_BAD, _MANY_MARKED = 0.45, 0.04  # of a writer's distinct words
# A sign's surprise is the log-likelihood ratio for its share of the words that are not explained.
_MIN_SURPRISE, _CERTAIN = 6.0, 30.0
_COSTLY = 7.0
_SIGNS_TRIED = 3
_MAX_WORDS = 1000  # distinct, of one writer

_PUNCTUATION, _SYMBOL = 1, 2
_MARKS = np.zeros(256, np.uint8)
_MARKS[[x for x in range(33, 127) if not chr(x).isalnum()]] = _SYMBOL
_MARKS[list(PUNCTUATION.encode("ascii", "ignore"))] = _PUNCTUATION


class _Chunks(NamedTuple):
    """Each writer's distinct runs between spaces, without the punctuation around them."""

    writer: Array
    start: Array
    end: Array
    status: Array


def suspects(
    batch: Batch,
    writer: Array,
    posts: Array,
    asked: Sequence["Group"],
    detected: Detected | None,
) -> list[int]:
    """Among the writers of `posts`, sorted by writer. Decoders were `asked` about some."""
    status, doubtful = np.zeros(len(batch.visible), np.uint8), np.zeros(len(writer), bool)
    if detected:
        doubtful = detected.fit < _KNOWN_LANGUAGE * detected.words
    for group in asked:
        tokens, is_good = group.words.tokens, _is_explained(group)
        status[tokens.start], doubtful[group.posts] = np.where(is_good, _GOOD, _BAD), False
    room = len(status) // 2 + 1
    chunks = _Chunks._make([*np.empty((3, room), np.int64), np.empty(room, np.uint8)])
    seen = np.full(min(1 << 14, 1 << room.bit_length()), -1, np.int64)
    count = _list_chunks(batch, status, posts, writer, doubtful, _MARKS, seen, chunks)
    chunks = _Chunks(*(column[:count] for column in chunks))
    is_bad = chunks.status & _BAD > 0
    if np.count_nonzero(is_bad) < 2:
        return []
    words = np.bincount(chunks.writer)
    is_suspect = np.bincount(chunks.writer, is_bad) > _MANY_BAD * words + np.sqrt(words) / 2 + 1
    is_suspect |= np.bincount(chunks.writer, chunks.status & _MARKED > 0) > 1 + _MANY_MARKED * words
    gram = np.zeros((len(words), _SIGNS_TRIED), np.int64)
    surprise = np.full(gram.shape, _MIN_SURPRISE)
    _find_grams(batch.text.data, chunks, _MARKS, np.zeros((2, 1 << 16), np.int32), gram, surprise)
    explained = np.zeros((len(asked) + 1, len(words)))
    for row, group in enumerate(asked):
        owner = writer[group.posts].repeat(np.diff(group.words.tokens.first))
        explained[row] = np.bincount(owner, group.words.flags() & EXPLAINED, len(words))[
            : len(words)
        ]
        if group.decoder.is_cased:  # its letters are marks already, so it may well read them all
            is_suspect[explained[row] > 0.7 * words] = gram[explained[row] > 0.7 * words] = 0
    gram[is_suspect] = 0
    rows = (is_bad & gram.max(axis=1).astype(bool)[chunks.writer]).nonzero()[0]
    texts = batch.text.spans(chunks.start[rows], (chunks.end - chunks.start)[rows]).to_list()
    unexplained: dict[int, list[str]] = defaultdict(list)
    for who, text in zip(chunks.writer[rows].tolist(), texts, strict=True):
        unexplained[who].append(text.lower())
    suspicions = [
        Suspicion(who, sign, surprise[who, at] > _CERTAIN)
        for who, at in np.argwhere(gram).tolist()
        if (sign := int(gram[who, at]).to_bytes(2).lstrip(b"\0").decode(errors="ignore"))
    ]
    found: list[int] = is_suspect.nonzero()[0].tolist()
    main = explained.argmax(axis=0)
    for row, group in enumerate(asked):
        if own := [x for x in suspicions if main[x.writer] == row]:
            found += confirmed(own, unexplained, group.decoder.pack)
    return found


def _is_explained(group: "Group") -> Array:
    """For each token. A known word with a costly spelling is, if author EM can learn that."""
    words = group.words
    is_explained: Array = words.flags() & EXPLAINED > 0
    if not group.decoder.emission.has_gaps:  # with gaps, almost anything is some known word
        rest = (~is_explained).nonzero()[0]
        best, size = (
            words.candidates.first[words.numbers[rest]],
            (words.tokens.end - words.tokens.start)[rest],
        )
        is_near = words.candidates.score[best] > BARELY_A_WORD + BARELY_A_WORD_BYTE * size - _COSTLY
        is_explained[rest] = is_near & (words.candidates.first_word[best] > UNKNOWN)
    return is_explained


@subkernel
def _status_of_byte(data: Array, at: int, start: int, marks: Array) -> int:
    """What a mark, or a digit that no ordinary style takes for a letter, says about its chunk."""
    before, after = at > start and is_letter(data[at - 1]), is_letter(data[at + 1])
    byte = data[at]
    if marks[byte] == _PUNCTUATION:
        is_usual = byte in (ord("'"), ord("-"), ord("."), ord(","))
        return _BAD if before and after and not is_usual else 0
    if before and after:
        return _BAD if byte == ord("_") else _BAD | _MARKED
    return _BAD if (before and marks[byte]) or (after and (marks[byte] or at == start)) else 0


@kernel
def _list_chunks(
    batch: Batch,
    status: Array,
    posts: Array,
    writer: Array,
    doubtful: Array,
    marks: Array,
    seen: Array,
    out: _Chunks,
) -> int:
    """Fill `out` from `posts`, and return its number of rows. `seen` is scratch space.

    `status` has each word's at its first byte. In a `doubtful` post, which no decoder has read,
    all words are bad.
    """
    data, count, first_row = batch.text.data, 0, 0
    for post in posts:
        if count and out.writer[count - 1] != writer[post]:
            first_row = count
        at, stop = batch.text.offsets[post], batch.text.offsets[post + 1] - 1
        while at < stop and count - first_row < _MAX_WORDS:
            while at < stop and (data[at] <= ord(" ") or marks[data[at]] == _PUNCTUATION):
                at += 1
            start = end = at
            state, name, is_link = 0, wide(writer[post]), data[at] in (ord("@"), ord("#"))
            while at < stop and data[at] > ord(" "):
                byte = wide(data[at])
                state |= status[at]
                if marks[byte] or byte in (ord("0"), ord("1")):
                    state |= _status_of_byte(data, at, start, marks)
                elif doubtful[post] and is_letter(byte):
                    state |= _BAD
                if marks[byte] == _PUNCTUATION:
                    is_link |= batch.visible[at] == HIDDEN
                else:
                    end, name = at + 1, name * 1000003 + (byte | 32)
                at += 1
            cell = (name ^ name >> 20) & (len(seen) - 1)
            if state and not is_link and end - start < 30 and seen[cell] != name:
                seen[cell], out.writer[count] = name, writer[post]
                out.start[count], out.end[count], out.status[count] = start, end, state
                count += 1
    return count


@subkernel
def _surprise(bad: int, good: int, all_bad: int, chunks: int) -> float:
    """That a gram stands in so many `bad` and `good` chunks, of a writer's."""
    usual = min(max((all_bad - bad) / max(chunks - bad - good, 1), 0.03), 0.9)
    share = min(bad / (bad + good), 0.99)
    if share <= usual:
        return 0.0
    return float(bad * np.log(share / usual) + good * np.log((1 - share) / (1 - usual)))


@kernel
def _find_grams(
    data: Array, chunks: _Chunks, marks: Array, counts: Array, gram: Array, surprise: Array
) -> None:
    """Fill each writer's row of `gram` with the one or two bytes that tell their bad chunks.

    Each must beat the `surprise` that is there. `counts[is bad, gram]` is scratch space.
    """
    stop = 0
    while stop < len(chunks.writer):
        start, who, all_bad = stop, chunks.writer[stop], 0
        while stop < len(chunks.writer) and chunks.writer[stop] == who:
            all_bad, stop = all_bad + (chunks.status[stop] & _BAD > 0), stop + 1
        if all_bad < 2:
            continue
        for is_judging in (False, True):
            for row in range(start, stop):
                pair, is_bad = 0, wide(chunks.status[row] & _BAD > 0)
                for at in range(chunks.start[row], chunks.end[row]):
                    byte = wide(data[at]) | 32 if is_letter(data[at]) else wide(data[at])
                    pair = (pair << 8 | byte) & 0xFFFF
                    for key in (byte, pair if pair > 255 else 0):
                        if not is_judging:
                            counts[is_bad, key] += 1
                            continue
                        good, bad = counts[0, key], counts[1, key]
                        counts[0, key] = counts[1, key] = 0
                        if key and bad > max(good, 1 if marks[byte] else 2):
                            least = 0
                            for column in range(gram.shape[1]):
                                if surprise[who, column] < surprise[who, least]:
                                    least = column
                            found = _surprise(bad, good, all_bad, stop - start)
                            if found > surprise[who, least]:
                                surprise[who, least], gram[who, least] = found, key
