"""The tagger's opinions, in the form in which the beam search adds them up as it goes."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import vector_kernel, wide
from deroman.models.arrays.ragged import Array, Ragged, offsets_of
from deroman.models.channel.emission import Emission
from deroman.models.channel.tagger import Tagger, activate, features, logit
from deroman.normalize.candidates.respelling import Respeller

TYPED, UNTYPED = range(2)
BEFORE, AFTER = range(2)
_WORST = -7.0  # no label counts as less likely than this, against the likeliest one
_RULED_OUT = -10.0
# What a digit or a mark stands for depends on the writer. Only 2's hamza depends on the word.
_WORST_SIGN = -3.0


class Guide(NamedTuple):
    """A row for each byte of each key, and for its end.

    Positions score as if they were inside a spelling, and `passed` sums that from the key's start.
    `scores` says what it changes if a letter starts there, or an untyped one stands before.
    """

    scores: Array  # [position, TYPED or UNTYPED, letter]; letter 0 is a vowel typed in a gap
    letters: Array  # [position, TYPED or UNTYPED]: a bit for each letter that is worth trying
    passed: Array  # [position, BEFORE or AFTER]


NO_GUIDE = Guide(
    np.empty((0, 2, 0), np.float32), np.empty((0, 2), np.int64), np.empty((0, 2), np.float32)
)


class Guides:
    """Unless `is_strict`, even a letter that the tagger rules out is tried."""

    def __init__(
        self, tagger: Tagger, emission: Emission, respell: Respeller, weight: float, is_strict: bool
    ) -> None:
        self._tagger, self._respell, self._weight = tagger, respell, weight
        self._limit = _RULED_OUT if is_strict else -np.inf
        # The network is asked only about labels that a byte allows. Row 0 is for the untyped ones.
        is_possible = np.zeros((256, 64), bool)
        first_bytes = [typed.encode()[0] if typed else 0 for typed in emission.typed]
        is_possible[first_bytes, emission.letter] = True
        self._possible = Ragged(is_possible.nonzero()[1], offsets_of(is_possible.sum(axis=1)))

    def __call__(self, keys: Ragged, usual: Ragged) -> Guide:
        """`usual` are the keys as others would type them, which is what the tagger knows."""
        typed, tagger = keys.each_followed_by(0).data, self._tagger
        guide = Guide(
            np.empty((len(typed), 2, len(tagger.output) // 2), np.float32),
            np.empty((len(typed), 2), np.int64),
            np.empty((len(typed), 2), np.float32),
        )
        inputs = features(usual)[self._respell.places(keys)]
        hidden = np.empty_like(tagger.bias)
        _advise(typed, inputs, tagger, self._possible, self._weight, self._limit, hidden, guide)
        return guide


@vector_kernel
def _advise(
    typed: Array,
    inputs: Array,
    tagger: Tagger,
    possible: Ragged,
    weight: float,
    limit: float,
    hidden: Array,
    out: Guide,
) -> None:
    """Fill `out` from each position's byte and features. `hidden` is scratch space."""
    values, passed = out.scores.shape[2], 0.0
    for at in range(len(typed)):
        activate(tagger, inputs[at], hidden)
        out.passed[at, BEFORE] = passed
        for head in range(2):
            scores, row = out.scores[at, head], wide(typed[at]) if head == TYPED else 0
            labels = possible.data[possible.offsets[row] : possible.offsets[row + 1]]
            default = logit(tagger, hidden, values - 1 if head == TYPED else values)
            best = default
            for label in labels:
                scores[label] = logit(tagger, hidden, head * values + label)
                best = max(best, scores[label])
            is_sign = head == TYPED and typed[at] < ord("a") and typed[at] != ord("2")
            worst, ruled_out = (_WORST_SIGN, -np.inf) if is_sign else (_WORST, limit)
            default, allowed = max(default - best, _WORST), 0
            for label in labels:
                allowed |= wide(scores[label] - best > ruled_out) << label
                scores[label] = weight * (max(scores[label] - best, worst) - default)
            out.letters[at, head], passed = allowed, passed + weight * default
        out.passed[at, AFTER] = passed
        if typed[at] == 0:
            passed = 0.0
