"""What can differ between corpora and between authors: the shares of competing events.

The events are the emission model's, competing within each letter, and two more that compete for
each word: being native, and staying Latin.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array
from deroman.models.channel.emission import Emission
from deroman.models.channel.schools import SchoolMixture, Schools
from deroman.models.manifest import School
from deroman.models.pack import Pack
from deroman.normalize.adaptation.counts import WORD, Key

GROUPS = 64
"""The gaps, the letters, and last the words."""
_WORD_SHARES = {"native": 0.92, "latin": 0.08}


class AuthorPrior(NamedTuple):
    """What is expected of an author before any of their posts is read. Arrays are by event."""

    group: Array  # events of one group compete
    base: Array  # the share that the candidates' scores assume
    schools: Schools  # the first of which is the corpus
    strength: Array  # by group: the corpus's weight, in counts


class DirichletPrior:
    def __init__(
        self, pack: Pack, style: str, emission: Emission, schools: Mapping[str, School]
    ) -> None:
        self._settings = settings = pack.settings.adaptation
        letters = ["", *pack.alphabet.letters]
        events = [*zip([letters[n] for n in emission.letter], emission.typed, strict=True)]
        events += [(WORD, kind) for kind in _WORD_SHARES]
        self.keys: list[Key] = [(pack.lang, style, *event) for event in events]
        self.base = np.append(emission.base, list(_WORD_SHARES.values()))
        self._group = np.append(emission.letter, [GROUPS - 1] * 2).astype(np.uint8)
        self._schools = SchoolMixture(schools, events, self._group)
        self._strength = np.full(GROUPS, settings.author_strength)
        self._strength[-1] = settings.author_latin_strength
        self._last: tuple[bytes, AuthorPrior] | None = None

    def for_authors(self, counts: Array) -> AuthorPrior:
        """Posts that come one at a time all have the same corpus, so its prior is kept."""
        last, key = self._last, counts.tobytes()
        if last is None or last[0] != key:
            last = self._last = key, self._m_step(counts)
        return last[1]

    def _m_step(self, counts: Array) -> AuthorPrior:
        """The corpus's: the posterior mean of each share, with the pack's as the prior."""
        strength = self._settings.corpus_strength
        totals = np.bincount(self._group, counts)[self._group]
        corpus = (counts + strength * self.base) / (totals + strength)
        # However rare in a corpus, a habit must stay within reach of the author who has it.
        np.maximum(corpus, self._settings.corpus_floor * self.base, out=corpus)
        # Much Latin comes in long stretches, which make a lone Latin word no likelier.
        if corpus[-1] >= self.base[-1]:
            corpus[-2:] = self.base[-2:]
        return AuthorPrior(self._group, self.base, self._schools.around(corpus), self._strength)
