"""Chooses each post's language and style: by its words, its author's posts and the whole batch."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from deroman.models.arrays.index import Index
from deroman.models.arrays.jit import kernel
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.langid import Detector
from deroman.normalize.text.batch import NO_AUTHOR, Batch
from deroman.normalize.text.tokenizer import Tokenizer

_BORROWED = 0.1  # of an ordinary romanized post's words are English or French
_MOSTLY_BORROWED = 0.8  # and of some posts, this many
_MOSTLY_BORROWED_POSTS = 0.01
_WIDESPREAD = {"en": 60.0, "fr": 25.0}  # and their odds against any one other language
_NOISE = 0.004  # any word may be a name or a slip
_TEMPER = 0.8  # a post's words are not independent witnesses
_AUTHOR_STRENGTH = 0.5  # the batch's mixture, in posts
_MAX_KNOWN_POSTS = 30.0  # an earlier corpus must not outweigh a new file
_DOUBT = 0.2  # leaves a post alone if no language was named: mangling is worse than missing
_STEPS = 6
_MAX_FIT_POSTS = 20_000


class LanguageChooser:
    """`offered` maps the detector's classes that a post may get to the languages they borrow."""

    def __init__(
        self,
        detector: Detector,
        offered: Mapping[str, Mapping[str, float]],
        related: Collection[str],
        glyphs: Sequence[str],
        own_words: Ragged,
    ) -> None:
        self._detector, self._offered = detector, list(offered)
        self._prior = np.append(np.full(len(offered), 0.7 / len(offered)), 0.3)
        classes = detector.classes
        self._doubt = _DOUBT if len({name.split("/")[0] for name in offered}) > 1 else 0.5
        # Dialects that are not on offer are too close to count as other languages.
        others = [x for x in classes if x not in related]
        # A column is a kind of post: its main class, and the shares of English and French words.
        columns = [
            (classes.index(name), *(share * latin.get(x, 0) for x in _WIDESPREAD))
            for share in (_BORROWED, _MOSTLY_BORROWED)
            for name, latin in offered.items()
        ]
        columns += [(classes.index(name), 0.02, 0) for name in others]
        self._main = np.array([column[0] for column in columns])
        self._borrowed = np.array([column[1:] for column in columns], np.float32)
        self._widespread = np.array([classes.index(name) for name in _WIDESPREAD])
        # Sums the columns' likelihoods into one for each choice, and one for all other languages.
        own, count = np.arange(len(offered)), len(offered)
        self._pooling = np.zeros((len(columns), count + 1), np.float32)
        self._pooling[own, own] = 1 - _MOSTLY_BORROWED_POSTS
        self._pooling[own + count, own] = _MOSTLY_BORROWED_POSTS
        prior = np.array([_WIDESPREAD.get(name, 1.0) for name in others])
        self._pooling[2 * count :, count] = prior / prior.sum()
        self._tokenizer = Tokenizer("0123456789", glyphs, cased=True)
        self._tokenizer.folding.stretch[ord("a") : ord("z") + 1] = 2
        self._caseless = Tokenizer()
        self._own_words = Index(self._caseless.folding.of(own_words).hashes())

    def choose(self, batch: Batch, corpus: Array | None, known: Array | None) -> Array:
        """For each post an index into `offered`, its length for other languages, -1 for no words.

        `corpus[choice]` and `known[author, choice]` count the posts that earlier batches held.
        """
        likelihood, has_words = self._likelihoods(batch)
        prior = self._prior.copy()
        if corpus is not None and corpus.sum():
            prior += corpus * min(1.0, _MAX_KNOWN_POSTS / corpus.sum())
        sample = likelihood[has_words][:: len(likelihood) // _MAX_FIT_POSTS + 1]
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
        choice[belief[:, -1] > self._doubt] = len(self._offered)
        return np.where(has_words, choice, -1)

    def _likelihoods(self, batch: Batch) -> tuple[Array, Array]:
        """P(post | choice) up to a factor, and whether each post has words at all."""
        tokens = self._tokenizer.split(batch, np.arange(batch.text.size))
        keys = self._tokenizer.folding.keys(batch.visible, tokens.start, tokens.end)
        word, firsts = Index().add(keys.hashes())
        words = keys.take(firsts)
        scores = np.empty((words.size, len(self._main)), np.float32)
        probabilities = self._detector.probabilities(words)
        _mix(probabilities, self._main, self._widespread, self._borrowed, scores)
        np.log(scores, out=scores)
        if self._own_words.size:
            own = self._own_words.find(self._caseless.folding.of(words).hashes()) >= 0
            scores[own] = -30 * (self._pooling[:, -1] > 0)
        sums = np.zeros((batch.text.size, scores.shape[1]), np.float32)
        _sum_by_post(tokens.first, word, scores, sums)
        sums *= np.float32(_TEMPER)
        odds = np.exp(np.maximum(sums - sums.max(axis=1, keepdims=True, initial=-np.inf), -60))
        return np.einsum("pc,cl->pl", odds, self._pooling), tokens.first[1:] > tokens.first[:-1]


def _normalized(rows: Array) -> Array:
    normalized: Array = rows / rows.sum(axis=1, keepdims=True)
    return normalized


@kernel
def _mix(probabilities: Array, main: Array, lenders: Array, borrowed: Array, out: Array) -> None:
    for word in range(len(out)):
        own = probabilities[word]
        for column in range(len(main)):
            first, second = borrowed[column, 0], borrowed[column, 1]
            lent = first * own[lenders[0]] + second * own[lenders[1]]
            out[word, column] = (1 - first - second) * own[main[column]] + lent + _NOISE / len(own)


@kernel
def _sum_by_post(first: Array, word: Array, scores: Array, sums: Array) -> None:
    for post in range(len(sums)):
        for token in range(first[post], first[post + 1]):
            for column in range(sums.shape[1]):
                sums[post, column] += scores[word[token], column]
