"""Chooses each post's language and style, or none: by the detector, and then by the decoders."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.index import Index
from deroman.models.arrays.jit import index, kernel
from deroman.models.arrays.ragged import Array, Ragged, row_sums
from deroman.models.langid import Detectors
from deroman.normalize.langid.mixture import Known, beliefs
from deroman.normalize.langid.word_costs import NATS, WordCosts
from deroman.normalize.text.batch import Batch, Writers
from deroman.normalize.text.tokenizer import Tokenizer

NO_WORDS = -1
_BORROWED = 0.1  # of an ordinary romanized post's words are English or French
_MOSTLY_BORROWED = 0.8  # and of some posts, this many
_MOSTLY_BORROWED_POSTS = 0.04
_WIDESPREAD = {"en": 60.0, "fr": 25.0}  # and their odds against any one other language
_UNKNOWN_ODDS = 20.0  # and those of all the languages that the detector has never seen
_OURS = 0.7  # of the posts, before any is read
_PRIOR_POSTS = 0.2  # which that counts for
_OWN_WORD = 30.0  # what one of the user's own words says against other languages
_TEMPER = 0.9  # a post's words are not independent witnesses
_ODDS = np.exp(-np.arange(0, 60, _TEMPER * NATS), dtype=np.float32)  # by cost
_WORTH_ASKING = 0.02
_TRUST, _TRUST_AGAINST_UNKNOWN = 0.1, 0.5  # in a decoder's evidence
_MAX_KNOWN_POSTS = 10.0  # an earlier corpus must not outweigh a new file


class Offer(NamedTuple):
    """A language and style that a post may get."""

    detected_as: str
    script: str
    latin: Mapping[str, float]  # the languages that it borrows from


class Detected(NamedTuple):
    """What the detector makes of each post by itself."""

    likelihood: Array  # [post, class], up to a factor: the offers, other languages, any other
    words: Array
    fit: Array  # the log probability of its likeliest class, summed over its words


class LanguageChooser:
    """`related` are the detector's classes that are too close to an offer to be other languages."""

    def __init__(
        self,
        detector: Detectors,
        offers: Sequence[Offer],
        related: Collection[str],
        glyphs: Sequence[str],
        own_words: Ragged,
    ) -> None:
        self._offers, classes = len(offers), detector.classes
        taken = {*related, *(offer.detected_as for offer in offers)}
        others = [name for name in classes if name not in taken]
        odds = np.array([*(_WIDESPREAD.get(name, 1.0) for name in others), _UNKNOWN_ODDS])
        self._other_shares = odds / odds.sum()
        self._prior = np.append(
            np.full(len(offers), _OURS / len(offers)), (1 - _OURS) * self._other_shares
        )
        scripts = sorted({offer.script for offer in offers})
        self._is_named = len(scripts) == 1
        families = [scripts.index(offer.script) for offer in offers]
        self._family = np.array(families + [len(scripts)] * len(odds))
        # A kind of post has a main class, and shares of English and French words.
        kinds = [
            (offer.detected_as, [share * offer.latin.get(x, 0) for x in _WIDESPREAD])
            for share in (_MOSTLY_BORROWED, _BORROWED)
            for offer in offers
        ]
        kinds += [(name, [0.02, 0]) for name in others]
        shares = np.zeros((len(classes), len(kinds)))
        for kind, (main, borrowed) in enumerate(kinds):
            shares[list(map(classes.index, _WIDESPREAD)), kind] = borrowed
            shares[classes.index(main), kind] += 1 - sum(borrowed)
        self._costs = WordCosts(detector, shares)
        self._tokenizer = Tokenizer("0123456789", glyphs, cased=True)
        self._tokenizer.folding.stretch[ord("a") : ord("z") + 1] = 2
        self._caseless = Tokenizer().folding
        self._own_words = Index(self._caseless.of(own_words).hashes())

    def detect(self, batch: Batch) -> Detected:
        tokens, offers = self._tokenizer.split(batch, np.arange(batch.text.size)), self._offers
        keys = self._tokenizer.folding.keys(batch.visible, tokens.start, tokens.end)
        costs = self._costs.by_post(keys, keys.hashes(), tokens.first)
        if self._own_words.size:
            own = self._own_words.find(self._caseless.of(keys).hashes()) >= 0
            costs[:, 2 * offers :] += row_sums(own, tokens.first)[:, None] * int(_OWN_WORD / NATS)
        counts = np.diff(tokens.first)
        likelihood = np.zeros((len(costs), len(self._family)), np.float32)
        least = np.empty(len(costs), np.int32)
        _weigh(costs, counts, offers, _ODDS, likelihood, least)
        return Detected(likelihood, counts, -NATS * least)

    def known(self, corpus: Array, writers: Array) -> Known:
        """From posts by offer, with those in other languages last."""

        def spread(posts: Array) -> Array:
            spread: Array = np.hstack([posts[..., :-1], posts[..., -1:] * self._other_shares])
            return spread

        strays = np.append(np.zeros(self._offers), self._other_shares)
        share = min(1.0, _MAX_KNOWN_POSTS / max(corpus.sum(), 1))
        return Known(
            _PRIOR_POSTS * self._prior + spread(corpus) * share, spread(writers), strays, []
        )

    def guess(self, detected: Detected, writers: Writers, known: Known) -> tuple[Array, Array]:
        """Each post's likeliest offer, and whether that is likely enough to ask its decoder."""
        ours = self._beliefs(detected, writers, known)
        return ours.argmax(axis=1), ours.sum(axis=1) > _WORTH_ASKING

    def confirm(
        self,
        detected: Detected,
        guess: Array,
        evidence: Array,
        asked: Array,
        writers: Writers,
        known: Known,
    ) -> Array:
        """Whether each post is ours, given the `evidence` of the decoders that were `asked`.

        The detector can only say which of its classes fits best. The evidence says whether ours
        fits better than a language that it has never seen.
        """
        likelihood, offers = detected.likelihood.copy(), self._offers
        best = likelihood[np.arange(len(guess)), guess]
        surplus = np.where(asked, evidence, 0)
        likelihood[:, :offers] *= np.exp(np.clip(_TRUST * surplus, -20, 20))[:, None]
        likelihood[:, -1] = best * np.exp(np.clip(-_TRUST_AGAINST_UNKNOWN * surplus, -30, 30))
        ours = self._beliefs(detected._replace(likelihood=likelihood), writers, known).sum(axis=1)
        confirmed: Array = asked & (ours > 0.5)
        return confirmed

    def _beliefs(self, detected: Detected, writers: Writers, known: Known) -> Array:
        """[post, offer]"""
        # Once the user has named a language, no list of single words shows that there are others.
        is_weak = (detected.words == 1) & self._is_named
        votes = np.where(is_weak, self._offers, len(self._family))
        return beliefs(detected.likelihood, votes, writers, known, self._family)[:, : self._offers]


@kernel
def _weigh(
    costs: Array, words: Array, offers: int, odds: Array, likelihood: Array, least: Array
) -> None:
    """Fill in each post's `least` cost, and its `likelihood` with an offer's two kinds as one."""
    for post in range(len(costs)):
        own = costs[post]
        lowest = own[0]
        for kind in range(len(own)):
            lowest = min(lowest, own[kind])
        least[post] = lowest
        for kind in range(len(own) if words[post] else 0):
            share = odds[index(min(own[kind] - lowest, len(odds) - 1))]
            if kind < offers:
                likelihood[post, kind] = _MOSTLY_BORROWED_POSTS * share
            else:
                likelihood[post, index(kind - offers)] += share
