"""Chooses each post's language and style: by its words, its author's posts and the whole batch."""

from collections.abc import Sequence

import numpy as np

from deroman.models.compiling import kernel
from deroman.models.detector import Detector
from deroman.models.ragged import Array, Index, Ragged
from deroman.normalize.batch import NO_AUTHOR, Batch
from deroman.normalize.tokens import Tokenizer

_BORROWED = {"en": 0.08, "fr": 0.08}
"""The share of a romanized post's words that may be these languages'."""
_NOISE = 0.004  # any word may be a name or a slip
_TEMPER = 0.8  # a post's words are not independent witnesses
_AUTHOR_STRENGTH = 0.5  # the batch's mixture, in posts
_MOST_KNOWN_POSTS = 30.0  # an earlier corpus must not outweigh a new file
_STEPS = 6
_MOST_FIT_POSTS = 20_000


class LanguageChooser:
    """`offered` are the detector's classes that a post may get. Other posts are left alone."""

    def __init__(
        self, detector: Detector, offered: Sequence[str], glyphs: Sequence[str], own_words: Ragged
    ) -> None:
        self._detector = detector
        classes = detector.classes
        romanized = [name for name in classes if "/" in name]
        self._offered = [classes.index(name) for name in offered]
        # Dialects that are not on offer are too close to count as other languages.
        scripts = {name.startswith("ru/") for name in offered}
        self._others = [
            at
            for at, name in enumerate(classes)
            if name not in romanized or name.startswith("ru/") not in scripts
        ]
        self._other_prior = np.array(
            [8.0 if classes[at] in _BORROWED else 1 for at in self._others]
        )
        self._other_prior /= self._other_prior.sum()
        mixing = np.eye(len(classes)) + _NOISE / len(classes)
        for name, share in _BORROWED.items():
            mixing[classes.index(name), [classes.index(name) for name in romanized]] += share
        mixing[classes.index("en")] += 0.02
        mixing /= mixing.sum(axis=0)
        self._mixing = mixing[:, self._offered + self._others].astype(np.float32)
        self._tokenizer = Tokenizer("0123456789", glyphs, cased=True)
        self._tokenizer.stretch[ord("a") : ord("z") + 1] = 2
        self._caseless = Tokenizer()
        self._own_words = Index(self._caseless.keys_of(own_words).hashes())

    def choose(self, batch: Batch, corpus: Array | None, known: Array | None) -> Array:
        """For each post an index into `offered`, its length for other languages, -1 for no words.

        `corpus[choice]` and `known[author, choice]` count the posts that earlier batches held.
        """
        likelihood, has_words = self._likelihoods(batch)
        prior = np.append(np.full(len(self._offered), 0.7 / len(self._offered)), 0.3)
        if corpus is not None and corpus.sum():
            prior += corpus * min(1.0, _MOST_KNOWN_POSTS / corpus.sum())
        sample = likelihood[has_words][:: len(likelihood) // _MOST_FIT_POSTS + 1]
        mixture = prior / prior.sum()
        for _ in range(_STEPS if len(sample) > 1 else 0):
            mixture = prior + _normalized(sample * mixture).sum(axis=0)
            mixture /= mixture.sum()
        belief = _normalized(likelihood * mixture.astype(np.float32))
        signed = (has_words & (batch.author != NO_AUTHOR)).nonzero()[0]
        if len(signed):
            author, evidence, own = batch.author[signed], likelihood[signed], belief[signed]
            for _ in range(2):
                totals = np.stack([np.bincount(author, column) for column in own.T], axis=1)
                if known is not None:
                    totals += known[: len(totals)]
                others = np.maximum(totals[author] - own, 0)
                own = _normalized(evidence * (others + _AUTHOR_STRENGTH * mixture))
            belief[signed] = own
        choice: Array = belief[:, :-1].argmax(axis=1)
        choice[belief[:, -1] > 0.5] = len(self._offered)
        return np.where(has_words, choice, -1)

    def _likelihoods(self, batch: Batch) -> tuple[Array, Array]:
        """P(post | choice) up to a factor, and whether each post has words at all."""
        tokens = self._tokenizer.split(batch, np.arange(batch.text.size))
        keys = self._tokenizer.keys(batch.visible, tokens.start, tokens.end)
        word, firsts = Index().add(keys.hashes())
        words = keys.take(firsts)
        scores = np.log(self._detector.probabilities(words) @ self._mixing) * np.float32(_TEMPER)
        offered = len(self._offered)
        if self._own_words.size:
            own = self._own_words.find(self._caseless.keys_of(words).hashes()) >= 0
            scores[own] = np.where(np.arange(scores.shape[1]) < offered, 0, -30)
        sums = np.zeros((batch.text.size, scores.shape[1]), np.float32)
        _sum_by_post(tokens.first, word, scores, sums)
        odds = np.exp(np.maximum(sums - sums.max(axis=1, keepdims=True, initial=-np.inf), -60))
        odds[:, offered] = odds[:, offered:] @ self._other_prior.astype(np.float32)
        return odds[:, : offered + 1], tokens.first[1:] > tokens.first[:-1]


def _normalized(rows: Array) -> Array:
    normalized: Array = rows / rows.sum(axis=1, keepdims=True)
    return normalized


@kernel
def _sum_by_post(first: Array, word: Array, scores: Array, sums: Array) -> None:
    for post in range(len(sums)):
        for token in range(first[post], first[post + 1]):
            for column in range(sums.shape[1]):
                sums[post, column] += scores[word[token], column]
