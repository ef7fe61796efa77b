"""Cracks a letter substitution with no prior: EM for a hidden Markov model over letters.

Many random starts run under a bigram model, and the best go on under a trigram model. Its result
is a prior good enough for the word-level EM to finish.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.priors import Rule
from deroman.models.errors import DeromanError
from deroman.models.language.alphabet import Alphabet
from deroman.normalize.text.links import without_links

_SCHEDULE = ((2, 24, 25), (2, 6, 60), (3, 2, 15))  # order, runs that go on, steps
_MAX_WORDS = 1500
_LONGEST = 16
_INNER_MARK = re.compile(r"(?<=[^\W_])[!-,./:-@\[-`{-~]+(?=[^\W_])")


class _Ciphertext(NamedTuple):
    columns: list[Array]  # each position's symbols, longest word first; 0 ends a word
    weight: Array


def decipher(
    posts: Sequence[str], words: Ragged, probabilities: Array, alphabet: Alphabet
) -> list[Rule]:
    """Spellings that explain `posts`, given the language's `words` as letter numbers."""
    counted = _typed_words(posts)
    symbols = sorted({symbol for word in counted for symbol in word})
    text = _ciphertext(counted, symbols)
    random = np.random.default_rng(0)
    runs = [
        random.uniform(0.3, 1, (len(alphabet) + 1, len(symbols) + 1))
        for _ in range(_SCHEDULE[0][1])
    ]
    for order, kept, steps in _SCHEDULE:
        model = _letter_ngrams(words, probabilities, len(alphabet) + 1, order)
        with threadpool_limits(1, "blas"):  # on matrices this small, threads only get in the way
            results = [_em(emission + 1e-4, text, model, steps) for emission in runs[:kept]]
        runs = [emission for emission, _ in sorted(results, key=lambda result: -result[1])]
    return list(_rules(runs[0], symbols, counted, alphabet))


def _typed_words(posts: Sequence[str]) -> Counter[str]:
    """Punctuation found inside words is taken for letters, as on a wrong keyboard layout."""
    text = without_links("\n".join(posts).lower())
    marks = re.escape("".join(sorted({"'", *"".join(_INNER_MARK.findall(text))})))
    words = re.findall(rf"(?:[^\W_]|[{marks}])+", text)
    # A mark at the end may be punctuation after all: those words wait for the lexicon.
    counted = Counter(
        word
        for word in words
        if len(word) <= _LONGEST and word[-1].isalnum() and re.search("[a-z]", word)
    )
    if len(counted) < 50:
        raise DeromanError("deciphering needs romanized text with at least 50 different words")
    inner = Counter({w: n for w, n in counted.items() if not w.isalnum()}).most_common(
        _MAX_WORDS // 5
    )
    return Counter(dict([*counted.most_common(_MAX_WORDS), *inner]))


def _ciphertext(counted: Counter[str], symbols: list[str]) -> _Ciphertext:
    number = {symbol: at for at, symbol in enumerate([" ", *symbols])}
    words = sorted((f"{word} " for word in counted), key=len, reverse=True)
    columns = [
        np.array([number[word[at]] for word in words if at < len(word)])
        for at in range(len(words[0]))
    ]
    return _Ciphertext(columns, np.array([counted[word[:-1]] for word in words], np.float32) ** 0.7)


def _letter_ngrams(words: Ragged, probabilities: Array, size: int, order: int) -> Array:
    """P(letter | context) as [the context's later letters, next letter, its oldest letter]."""
    letters = np.insert(words.data, words.offsets[1:].repeat(2), 0).astype(np.int64)
    weights = (probabilities**0.7).repeat(words.lengths + 2)
    weights[np.cumsum(words.lengths + 2) - 1] = 0
    counts = np.zeros((size,) * order)
    np.add.at(counts, tuple(np.roll(letters, n) for n in reversed(range(order))), weights)
    counts += counts.sum() * 1e-3 / counts.size
    counts /= counts.sum(axis=-1, keepdims=True)
    return np.ascontiguousarray(counts.reshape(size, -1, size).transpose(1, 2, 0), np.float32)


def _em(emission: Array, text: _Ciphertext, model: Array, steps: int) -> tuple[Array, float]:
    likelihood = 0.0
    for _ in range(steps):
        emission[0], emission[:, 0], emission[0, 0] = 0, 0, 1
        emission = (emission / emission.sum(axis=1, keepdims=True)).astype(np.float32)
        emission, likelihood = _expected_counts(emission, text, model)
        emission += 1e-4
    return emission / emission.sum(axis=1, keepdims=True), likelihood


def _expected_counts(emission: Array, text: _Ciphertext, model: Array) -> tuple[Array, float]:
    """Forward-backward for all words at once. A state is the last letters, oldest first."""
    rest, size = model.shape[:2]
    state = np.zeros((size, rest, len(text.weight)), np.float32)
    state[0, 0] = 1
    forward, likelihood = [], 0.0
    for column in text.columns:
        reached = (model @ state[:, :, : len(column)].transpose(1, 0, 2)) * emission[:, column]
        total = reached.sum(axis=(0, 1))
        reached /= total
        likelihood += float(np.log(total) @ text.weight[: len(column)])
        forward.append((reached, total))
        state = reached.reshape(size, rest, -1)
    counts, onward = np.zeros(emission.shape), np.zeros((rest, size, 0), np.float32)
    for column, (reached, total) in zip(text.columns[::-1], forward[::-1], strict=True):
        backward = np.ones_like(reached)
        backward[:, :, : onward.shape[2]] = onward
        letters = (reached * backward).sum(axis=0) * text.weight[: len(column)]
        counts += letters @ np.eye(emission.shape[1], dtype=np.float32)[column]
        onward = model.transpose(0, 2, 1) @ (backward * (emission[:, column] / total))
        onward = onward.transpose(1, 0, 2).reshape(rest, size, -1)
    return counts, likelihood


def _rules(
    emission: Array, symbols: list[str], counted: Counter[str], alphabet: Alphabet
) -> Iterator[Rule]:
    """Besides what was found: a chance for rare symbols, digraphs and untyped letters."""
    pairs = Counter(word[at : at + 2] for word in counted for at in range(len(word) - 1))
    digraphs = [pair for pair, _ in pairs.most_common(120) if pair.isalpha()]
    uses = Counter(symbol for word in counted for symbol in word)
    rare = {symbol for symbol in symbols if uses[symbol] < uses.total() / 150}
    for letter, row in zip(alphabet.letters, emission[1:, 1:].tolist(), strict=True):
        share = dict(zip(symbols, row, strict=True))
        yield Rule(letter, "", 0.003)
        yield from (Rule(letter, s, p + 0.003) for s, p in share.items() if p > 0.003 or s in rare)
        yield from (
            Rule(letter, x, 0.005) for x in digraphs if max(map(share.__getitem__, x)) > 0.2
        )
