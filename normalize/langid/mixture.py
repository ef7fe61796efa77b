"""From each post's own likelihoods to beliefs, with its source's and its author's other posts."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import subkernel, vector_kernel
from deroman.models.arrays.ragged import Array
from deroman.normalize.text.batch import NO_AUTHOR, Writers

_STEPS = 6
_STRAY = 0.06
_OTHER_SOURCES = 0.5  # their mixture, as so many of a source's posts
_CLEARLY_THERE = 50  # posts
_LOYALTY = 0.85  # of an author's posts are in their main language
_SOURCE_STRENGTH = 0.5  # the source's mixture, as so many of an author's posts
_MAX_FIT_POSTS = 4_000


class Known(NamedTuple):
    """Posts by class that earlier batches held."""

    corpus: Array  # and the prior before any post
    writers: Array  # [writer, class]
    strays: Array  # each class's share of the posts in other languages
    mixtures: list["_Mixture"]  # the last one fitted, which a lone post's likelihood cannot change


class _Mixture(NamedTuple):
    posts: Array  # [source, class], the prior's included
    boost: Array  # [source, class]
    floor: Array  # [source, class]


def _mixture(
    likelihood: Array, votes: Array, writers: Writers, known: Known, family: Array
) -> _Mixture:
    posts = _source_mixtures(likelihood, votes, writers, known)
    # A minority of ours that is clearly there is not outvoted by the majority's sheer size.
    sizes = posts @ np.eye(family[-1] + 1)[family]
    boost = np.maximum(1, sizes.sum(axis=1, keepdims=True) / (sizes + _CLEARLY_THERE) / 2)
    boost[:, -1] = 1
    # Any source may hold a stray post in another language, and mangling is worse than missing.
    floor = np.outer(_STRAY * sizes.sum(axis=1), known.strays)
    return _Mixture(posts, boost[:, family], np.maximum(known.corpus, floor))


def beliefs(
    likelihood: Array, votes: Array, writers: Writers, known: Known, family: Array
) -> Array:
    """[post, class]. A row of zeros in `likelihood` is a post without words, and stays so.

    A post adds to its source's mixture only in its first so many classes, which `votes` gives.
    `family` numbers each class's family: a script of ours, or all the other languages.
    """
    if len(likelihood) > 1 or not known.mixtures:
        known.mixtures[:] = [_mixture(likelihood, votes, writers, known, family)]
    [mixture] = known.mixtures
    belief, order = np.empty_like(likelihood), writers.author.argsort(kind="stable")
    expected = np.empty_like(likelihood)
    _expect(likelihood, writers.source, mixture, expected)
    _believe(
        likelihood,
        order,
        writers.author,
        expected,
        known.writers,
        np.empty((2, len(family))),
        belief,
    )
    return belief


def _source_mixtures(likelihood: Array, votes: Array, writers: Writers, known: Known) -> Array:
    """EM for each source's number of posts in each class, on a sample of a large source's."""
    earlier = np.zeros((writers.sources, len(known.corpus)))
    earlier[: len(known.writers)] = known.writers[: writers.sources]
    sizes = np.bincount(writers.source, minlength=writers.sources)
    strides = sizes // _MAX_FIT_POSTS + 1
    mixture = known.corpus + earlier
    for _ in range(_STEPS if len(likelihood) > 1 else 0):
        counts = np.zeros_like(mixture)
        _count(likelihood, votes, writers.source, strides, mixture, counts)
        overall = counts.sum(axis=0) / max(counts.sum(), 1)
        mixture = (
            known.corpus
            + earlier
            + counts
            + (overall * _OTHER_SOURCES if writers.sources > 1 else 0)
        )
    return mixture


@vector_kernel
def _count(
    likelihood: Array, votes: Array, source: Array, strides: Array, mixture: Array, counts: Array
) -> None:
    """Add to `counts[source]` the beliefs of every so many posts, under `mixture[source]`."""
    for post in range(len(source)):
        own, stride = source[post], strides[source[post]]
        if stride == 1 or (post * 2654435761 >> 12) % stride == 0:
            total = 1e-300
            for label in range(counts.shape[1]):
                total += likelihood[post, label] * mixture[own, label]
            for label in range(votes[post]):
                counts[own, label] += (
                    likelihood[post, label] * mixture[own, label] * (stride / total)
                )


@subkernel
def _normalize(row: Array) -> None:
    total = 0.0
    for label in range(len(row)):
        total += row[label]
    scale = 1 / total if total > 0 else 0.0
    for label in range(len(row)):
        row[label] *= scale


@vector_kernel
def _expect(likelihood: Array, source: Array, mixture: _Mixture, out: Array) -> None:
    """Fill `out` with each post's classes as its source's other posts lead one to expect them."""
    for post in range(len(out)):
        posts, own = mixture.posts[source[post]], out[post]
        for label in range(len(own)):
            own[label] = likelihood[post, label] * posts[label]
        _normalize(own)
        for label in range(len(own)):
            others = max(posts[label] - own[label], mixture.floor[source[post], label])
            own[label] = others * mixture.boost[source[post], label]
        _normalize(own)


@vector_kernel
def _believe(
    likelihood: Array,
    order: Array,
    author: Array,
    mixture: Array,
    known: Array,
    scratch: Array,
    belief: Array,
) -> None:
    """Fill `belief`, an author at a time: `order` lists the posts by author.

    First all of an author's posts vote for one main language, which lets a language that is rare
    in the source win. Then each post follows what the others are believed to be.
    """
    main, totals, labels = scratch[0], scratch[1], range(belief.shape[1])
    stop = 0
    while stop < len(order):
        start, who = stop, author[order[stop]]
        stop += 1
        while who != NO_AUTHOR and stop < len(order) and author[order[stop]] == who:
            stop += 1
        for label in labels:
            main[label] = mixture[order[start], label]
            totals[label] = known[who, label] if 0 <= who < len(known) else 0.0
        for post in order[start : stop if stop > start + 1 else start]:
            anyhow = 0.0
            for label in labels:
                anyhow += likelihood[post, label] * mixture[post, label]
            for label in labels:
                main[label] *= _LOYALTY * likelihood[post, label] + (1 - _LOYALTY) * anyhow + 1e-30
            _normalize(main)
        for post in order[start:stop]:
            for label in labels:
                expected = _LOYALTY * main[label] + (1 - _LOYALTY) * mixture[post, label]
                belief[post, label] = likelihood[post, label] * expected
            _normalize(belief[post])
            for label in labels:
                totals[label] += belief[post, label]
        for post in order[start : stop if who != NO_AUTHOR else start]:
            for label in labels:
                others = max(totals[label] - belief[post, label], 0.0)
                expected = others + _SOURCE_STRENGTH * mixture[post, label]
                belief[post, label] = likelihood[post, label] * expected
            _normalize(belief[post])
