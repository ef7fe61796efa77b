"""What can differ between corpora and between authors: the shares of competing events.

The events are the emission model's, competing within each letter, and two more that compete for
each word: being native, and staying Latin.
"""

import numpy as np

from deroman.models.arrays.ragged import Array
from deroman.models.channel.emission import Emission
from deroman.models.pack import Pack
from deroman.normalize.adaptation.authors import GROUPS, HabitPrior
from deroman.normalize.adaptation.counts import WORD, Key

_USUAL_WORDS = {"native": 0.92, "latin": 0.08}


class Habits:
    def __init__(self, pack: Pack, style: str, emission: Emission) -> None:
        self._weights = weights = pack.manifest.weights
        letters = ["", *pack.alphabet.letters]
        events = [*zip([letters[n] for n in emission.letter], emission.typed, strict=True)]
        events += [(WORD, kind) for kind in _USUAL_WORDS]
        self.keys: list[Key] = [(pack.lang, style, *event) for event in events]
        self.usual = np.append(emission.usual, list(_USUAL_WORDS.values()))
        self._group = np.append(emission.letter, [GROUPS - 1] * 2).astype(np.uint8)
        numbers = {" ".join(event): number for number, event in enumerate(events)}
        implies = pack.manifest.styles[style].implies
        self._implied = np.array([numbers.get(implies.get(" ".join(x), ""), -1) for x in events])
        self._strength = np.full(GROUPS, float(weights.author_strength))
        self._strength[-1] = weights.author_latin_strength

    def corpus_model(self, counts: Array) -> Array:
        """The M-step: the posterior mean of each event's share, with the pack's as the prior."""
        strength = self._weights.corpus_strength
        totals = np.bincount(self._group, counts)[self._group]
        model: Array = (counts + strength * self.usual) / (totals + strength)
        # However rare in a corpus, a habit must stay within reach of the author who has it.
        np.maximum(model, self._weights.corpus_floor * self.usual, out=model)
        # Much Latin comes in long stretches, which make a lone Latin word no likelier.
        return model if model[-1] < self.usual[-1] else np.append(model[:-2], self.usual[-2:])

    def author_prior(self, corpus: Array) -> HabitPrior:
        return HabitPrior(self._group, self._implied, self.usual, corpus, self._strength)
