"""Finds the words that cannot stay Latin where they stand, so that the lattice can leave that out.

Many short words are also English ones, but switching into Latin and back costs more than one gains.
"""

import numpy as np

from deroman.models.arrays.jit import index, kernel
from deroman.models.arrays.ragged import Array
from deroman.models.settings import ScoringSettings
from deroman.normalize.candidates.records import STAYS, Candidates

BONUS_SHARE = 0.6
"""Of its bonus that each of two Latin neighbours gets."""
_MARGIN = 7.0  # the word model and an author's habits are not expected to make up for more
_NO_RIVAL = 20.0


def hopeless_latin(
    first_token: Array,
    words: Array,
    shaped: Array,
    candidates: Candidates,
    weights: ScoringSettings,
) -> Array:
    """For each token: whether its last candidate is Latin, and in no run that could win."""
    hopeless, scratch = np.zeros(len(shaped), bool), np.empty((3, len(shaped)), np.float32)
    switches = float(weights.into_latin), float(weights.within_latin), float(weights.out_of_latin)
    _find(first_token, words, shaped, candidates, switches, scratch, hopeless)
    return hopeless


@kernel
def _find(
    first_token: Array,
    words: Array,
    shaped: Array,
    candidates: Candidates,
    switches: tuple[float, float, float],
    scratch: Array,
    hopeless: Array,
) -> None:
    """Going right, find the best start of a run for each token; going left, its best end."""
    into, within, out_of = switches
    gain, bonus, before = scratch[0], scratch[1], scratch[2]
    for post in range(len(first_token) - 1):
        start, stop, run = first_token[post], first_token[post + 1], -np.inf
        for token in range(start, stop):
            at, word = index(token), index(words[token])
            best, last = index(candidates.first[word]), index(candidates.first[word + index(1)] - 1)
            gain[at], bonus[at] = -np.inf, 0
            if candidates.kind[last] == STAYS:
                lead = (
                    _NO_RIVAL if best == last else candidates.score[last] - candidates.score[best]
                )
                gain[at], bonus[at] = lead + shaped[at], BONUS_SHARE * candidates.latin_bonus[last]
            before[at] = into / 2 if token == start else max(into, run + bonus[at])
            run = before[at] + gain[at] + bonus[at] + within
        run = -np.inf
        for token in range(stop - 1, start - 1, -1):
            at = index(token)
            after = 0.0 if token == stop - 1 else max(out_of, run + bonus[at])
            hopeless[at] = stop > start + 1 and -np.inf < before[at] + gain[at] + after < -_MARGIN
            run = after + gain[at] + bonus[at] + within
