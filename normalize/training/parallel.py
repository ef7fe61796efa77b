"""Learns from sentences with their right conversions, aligning words and letters by EM.

Each native letter is typed as 0 to 3 characters. Sentences with equally many words on both sides
start EM; then every sentence is cut where a space is aligned with a space.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import kernel, subkernel
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.priors import Rule
from deroman.models.estimation.corpus import Vocabulary
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.word_table import LATIN, LONGEST_PHRASE
from deroman.normalize.text.batch import Batch
from deroman.normalize.text.tokenizer import Tokenizer

_LONGEST_PIECE = 3
_LONGEST_SENTENCE = 1500
_STEPS = 5
_SPACE = 1  # its number as a piece, after the empty one
_LONE_SPACE = -4.0
_WORST_FIT = -4.5  # for each character: a worse pair is a translation or a mistake, not a spelling

Pair = tuple[str, str]


def aligned_words(
    sentences: Iterable[Pair], alphabet: Alphabet, tokenizer: Tokenizer, known: Sequence[Rule]
) -> tuple[dict[str, Counter[str]], list[Rule]]:
    """How often each typed word or phrase had each reading, and how letters were spelled."""
    readings: dict[str, Counter[str]] = defaultdict(Counter)
    pairs = []
    for typed, native, latin in sentence_words(list(sentences), alphabet, tokenizer):
        for word in latin:
            readings[word][LATIN] += 1
        if typed and native and len(" ".join(typed + native)) < 2 * _LONGEST_SENTENCE:
            pairs.append((typed, native))
    aligner = _Aligner(alphabet, [" ".join(typed) for typed, _ in pairs], known)
    aligner.fit(Counter(x for a, b in pairs if len(a) == len(b) for x in zip(a, b, strict=True)))
    words = Counter(x for typed, native in pairs for x in aligner.cut(typed, native))
    counts = aligner.fit(words)
    for (typed_text, native_text), count in words.most_common():
        fit = aligner.align(typed_text, native_text)[0] / max(len(typed_text), len(native_text))
        if typed_text.count(" ") < LONGEST_PHRASE and (fit > _WORST_FIT or count > 1):
            readings[typed_text][native_text] += count
    return readings, aligner.rules(counts)


def sentence_words(
    sentences: list[Pair], alphabet: Alphabet, tokenizer: Tokenizer
) -> Iterator[tuple[list[str], list[str], list[str]]]:
    """Each sentence's typed and native words, and apart from them those that stayed Latin."""
    batch = Batch.of(Ragged.of(text for pair in sentences for text in pair))
    tokens = tokenizer.split(batch, np.arange(batch.text.size))
    keys = tokenizer.folding.keys(batch.visible, tokens.start, tokens.end).to_list()
    found = [keys[start:stop] for start, stop in pairwise(tokens.first.tolist())]
    native_words = Vocabulary(alphabet).native_words
    for (text, reference), typed, kept in zip(sentences, found[::2], found[1::2], strict=True):
        already_native = set(native_words(text))
        native = [word for word in native_words(reference) if word not in already_native]
        yield [w for w in typed if w not in kept], native, [w for w in typed if w in kept]


class _Aligner:
    def __init__(self, alphabet: Alphabet, typed: Sequence[str], known: Sequence[Rule]) -> None:
        self._letters = " " + alphabet.letters
        pieces = Counter(piece for text in typed for row in _pieces(text) for piece in row)
        kept = [
            x for x, count in pieces.items() if x and " " not in x and (count > 1 or len(x) == 1)
        ]
        self._pieces: dict[str | None, int] = {
            piece: at for at, piece in enumerate(["", " ", *kept])
        }
        start = np.array([0.02 if not piece else 0.05 ** len(piece) for piece in self._pieces])
        self._prior = np.tile(start * 0.05, (len(self._letters), 1))
        for rule in known:
            if rule.native in alphabet.letters and rule.typed in self._pieces:
                cell = self._letters.index(rule.native), self._pieces[rule.typed]
                self._prior[cell] += 5 * rule.weight
        self._set(self._prior)

    def _set(self, counts: Array) -> None:
        self._scores = np.log(counts / counts.sum(axis=1, keepdims=True))
        self._scores[0], self._scores[:, _SPACE] = -np.inf, -np.inf
        self._scores[0, :2] = _LONE_SPACE, 0.0

    def align(
        self, typed: str, native: str, counts: Array | None = None, weight: float = 0.0
    ) -> tuple[float, Array]:
        """The log-likelihood, and how likely each typed space is to stand for each native one."""
        pieces = np.array([[self._pieces.get(x, -1) for x in row] for row in _pieces(typed)])
        letters = np.array([self._letters.index(letter) for letter in native])
        forward, backward = np.full((2, len(letters) + 1, len(pieces)), -np.inf)
        trellis = _Trellis(letters, pieces, forward, backward, np.zeros(forward.shape))
        likelihood = _forward(trellis, self._scores)
        if likelihood > -np.inf:
            counts = self._scores if counts is None else counts  # untouched at weight 0
            _backward(trellis, self._scores, counts, weight)
        return likelihood, trellis.spaces

    def fit(self, pairs: Counter[Pair]) -> Array:
        counts = np.zeros_like(self._prior)
        for _ in range(_STEPS):
            counts[:] = 0
            for (typed, native), count in pairs.most_common(15_000):
                self.align(typed, native, counts, count**0.5)
            self._set(counts + self._prior)
        return counts

    def cut(self, typed: list[str], native: list[str]) -> Iterator[Pair]:
        typed_text, native_text = " ".join(typed), " ".join(native)
        cuts = np.argwhere(self.align(typed_text, native_text)[1] > 0.5).tolist()
        for (n0, t0), (n1, t1) in pairwise([[-1, -1], *cuts, [len(native_text), len(typed_text)]]):
            yield typed_text[t0 + 1 : t1], native_text[n0 + 1 : n1]

    def rules(self, counts: Array) -> list[Rule]:
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        pieces = list(self._pieces)
        cells = np.argwhere((counts > 0.7) & (shares > 0.002)).tolist()
        return [Rule(self._letters[a], pieces[b] or "", shares[a, b]) for a, b in cells if a]


def _pieces(text: str) -> Iterator[list[str | None]]:
    for at in range(len(text) + 1):
        yield [
            text[at : at + n] if at + n <= len(text) else None for n in range(_LONGEST_PIECE + 1)
        ]


@subkernel
def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + np.log1p(np.exp(low - high)) if low > high - 20 else high


class _Trellis(NamedTuple):
    """One pair. Cell [done, at] is after `done` native letters and `at` typed characters."""

    letters: Array  # the native text, with 0 for a space
    pieces: Array  # [at, width]: the number of the piece typed there, or -1
    forward: Array  # log-probability of all that comes before each cell
    backward: Array  # and after it
    spaces: Array  # the posterior that a native space is typed as one there


@kernel
def _forward(trellis: _Trellis, scores: Array) -> float:
    """Fill `forward` from log P(piece | letter) in `scores`. Returns the log-likelihood."""
    letters, pieces, forward, _, _ = trellis
    forward[0, 0] = 0.0
    for done in range(len(letters) + 1):
        for at in range(len(pieces)):
            if pieces[at, 1] == _SPACE:
                path = forward[done, at] + _LONE_SPACE
                forward[done, at + 1] = _log_add(forward[done, at + 1], path)
            for width in range(_LONGEST_PIECE + 1):
                if done < len(letters) and pieces[at, width] >= 0:
                    path = forward[done, at] + scores[letters[done], pieces[at, width]]
                    forward[done + 1, at + width] = _log_add(forward[done + 1, at + width], path)
    total: float = forward[-1, -1]
    return total


@kernel
def _backward(trellis: _Trellis, scores: Array, counts: Array, weight: float) -> None:
    """Fill `backward` and `spaces`, and add `weight` times each step's posterior to `counts`."""
    letters, pieces, forward, backward, spaces = trellis
    backward[-1, -1] = 0.0
    for done in range(len(letters), -1, -1):
        for at in range(len(pieces) - 1, -1, -1):
            if pieces[at, 1] == _SPACE:
                path = backward[done, at + 1] + _LONE_SPACE
                backward[done, at] = _log_add(backward[done, at], path)
            for width in range(_LONGEST_PIECE + 1):
                piece = pieces[at, width]
                if done < len(letters) and piece >= 0:
                    path = scores[letters[done], piece] + backward[done + 1, at + width]
                    backward[done, at] = _log_add(backward[done, at], path)
                    posterior = np.exp(forward[done, at] + path - forward[-1, -1])
                    counts[letters[done], piece] += weight * posterior
                    if piece == _SPACE:
                        spaces[done, at] += posterior
