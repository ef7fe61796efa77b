"""What a decoder knows of a writer who has an alphabet of their own."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.emission import Emission


class OwnAlphabet(NamedTuple):
    emission: Emission
    signs: str  # the punctuation marks that are letters
    respellings: Mapping[str, str]  # unusual spellings, with what others type instead


class Respeller:
    """Word tables and the tagger know only the usual spellings, so they are asked about those."""

    def __init__(self, respellings: Mapping[str, str]) -> None:
        self._respellings = respellings
        longest_first = sorted(respellings, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)))

    def __call__(self, keys: Ragged) -> Ragged:
        if not self._respellings:
            return keys
        return Ragged.of(
            self._pattern.sub(lambda found: self._respellings[found[0]], key)
            for key in keys.to_list()
        )

    def places(self, keys: Ragged) -> Array | slice:
        """For each byte of each key, and for its end, the like position in the respelled keys."""
        if not self._respellings:
            return slice(None)
        steps = np.ones(len(keys.data) + keys.size + 1, np.int64)
        for found in re.finditer(self._pattern.pattern.encode(), keys.as_lines()):
            usual = self._respellings[found[0].decode()].encode()
            steps[found.end()] += len(usual) - len(found[0])
        places: Array = np.minimum(steps.cumsum()[:-1] - 1, steps.sum() - 2)
        return places
