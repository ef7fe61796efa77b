"""Interpolated modified Kneser-Ney estimation (Chen and Goodman, 1998), for words and letters."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array

END = 0
"""The token between sentences: `<s>` as a context, `</s>` as an outcome."""


class Level(NamedTuple):
    """The n-grams of one order, sorted by context and then by token."""

    context: Array  # the n-gram without its last token, as a row of the level below
    token: Array
    suffix: Array  # the n-gram without its first token, likewise
    probability: Array
    backoff: Array  # weight of the lower order when this n-gram is the context


class _Counted(NamedTuple):
    context: Array
    token: Array
    suffix: Array
    seen: Array
    mass: Array
    opens: Array  # begins with <s>, so it has no left neighbours to count


def estimate(
    tokens: Array, weights: Array, vocabulary: int, order: int, min_mass: float = 0.0
) -> list[Level]:
    """Estimate a model from sentences that each stand between two `END` tokens.

    Each token has its source's weight; with all weights 1 this is the textbook estimate. Longer
    n-grams seen once, or weighing under `min_mass`, give their share to the order below.
    """
    counted = list(_count(tokens, weights, vocabulary, order))
    levels: list[Level] = []
    lower = np.full(1, 1 / vocabulary)
    renumbered = np.zeros(1, np.int64)
    for n, grams in enumerate(counted):
        seen, mass = _adjusted(grams, counted[n + 1] if n + 1 < order else None)
        kept = (n == 0) | ((grams.seen > 1) & (grams.mass >= min_mass))
        own = mass * kept * (1 - _discounts(seen)[np.minimum(seen, 3)] / np.maximum(seen, 1))
        total = np.maximum(np.bincount(grams.context, mass, len(lower)), 1e-30)
        backoff = 1 - np.bincount(grams.context, own, len(lower)) / total
        lower = own / total[grams.context] + backoff[grams.context] * lower[grams.suffix]
        if levels:
            levels[-1].backoff[:] = backoff[renumbered >= 0]
        context, suffix = renumbered[grams.context[kept]], renumbered[grams.suffix[kept]]
        levels.append(Level(context, grams.token[kept], suffix, lower[kept], np.ones(kept.sum())))
        renumbered = np.where(kept, np.cumsum(kept) - 1, -1)
    return levels


def _count(tokens: Array, weights: Array, vocabulary: int, order: int) -> Iterator[_Counted]:
    every = np.arange(vocabulary)
    grams = _Counted(
        every * 0,
        every,
        every * 0,
        np.bincount(tokens[1:], minlength=vocabulary),
        np.bincount(tokens[1:], weights[1:], vocabulary),
        np.zeros(vocabulary, bool),
    )
    yield grams
    ending_here = tokens.astype(np.int64)
    for n in range(2, order + 1):
        extends = (ending_here[:-1] >= 0) & ((tokens[:-1] != END) | (n == 2))
        at = np.flatnonzero(extends) + 1
        keys, rows = np.unique(ending_here[at - 1] * vocabulary + tokens[at], return_inverse=True)
        context, token = np.divmod(keys, vocabulary)
        suffix = np.empty(len(keys), np.int64)
        suffix[rows] = ending_here[at]
        opens = context == END if n == 2 else grams.opens[context]
        seen, mass = np.bincount(rows), np.bincount(rows, weights[at])
        grams = _Counted(context, token, suffix, seen, mass, opens)
        yield grams
        ending_here = np.full(len(tokens), -1)
        ending_here[at] = rows


def _adjusted(grams: _Counted, longer: _Counted | None) -> tuple[Array, Array]:
    """Below the top order an n-gram counts its distinct left neighbours, not its occurrences."""
    if longer is None:
        return grams.seen, grams.mass
    seen = np.bincount(longer.suffix, minlength=len(grams.seen))
    mass = np.bincount(longer.suffix, longer.mass / longer.seen, len(grams.seen))
    return np.where(grams.opens, grams.seen, seen), np.where(grams.opens, grams.mass, mass)


def _discounts(seen: Array) -> Array:
    """What is taken from n-grams seen 0, 1, 2, and 3 or more times."""
    having = np.bincount(np.minimum(seen, 5), minlength=5)[1:5]
    counts = np.arange(1, 4)
    if having.all():
        ratio = having[0] / (having[0] + 2 * having[1])
        discounts = counts - (counts + 1) * ratio * having[1:] / having[:-1]
        if (discounts > 0).all():
            return np.concatenate([[0.0], discounts])
    return np.array([0.0, 0.5, 1.0, 1.5])  # too few n-grams for the formula, as with letters


def arpa(levels: Sequence[Level], words: Sequence[str]) -> str:
    """The model as ARPA text. `words[END]` is not used, and one of the words must be `<unk>`."""
    sizes = [len(level.token) + (n == 0) for n, level in enumerate(levels)]
    lines = ["\\data\\", *(f"ngram {n}={size}" for n, size in enumerate(sizes, 1))]
    outcomes = ["</s>", *words[1:]]
    contexts = [""]
    for n, level in enumerate(levels, 1):
        pairs = zip(level.context.tolist(), level.token.tolist(), strict=True)
        grams = [contexts[context] + outcomes[token] for context, token in pairs]
        scores, backoffs = np.log10(level.probability).tolist(), np.log10(level.backoff).tolist()
        contexts = [f"{gram} " for gram in grams]
        lines += ["", f"\\{n}-grams:"]
        if n == 1:
            lines.append(f"-99\t<s>\t{backoffs[END]:.3f}")
            contexts[END], backoffs[END] = "<s> ", 0.0
        lines += [
            f"{score:.3f}\t{gram}\t{backoff:.3f}" if backoff else f"{score:.3f}\t{gram}"
            for score, gram, backoff in zip(scores, grams, backoffs, strict=True)
        ]
    return "\n".join([*lines, "", "\\end\\", ""])
