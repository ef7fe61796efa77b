"""Tests a suspected sign cheaply: does one letter, put in its place, make words?"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.models.pack import Pack
from deroman.normalize.adaptation.alphabets.grid import Grid
from deroman.normalize.candidates.search import Effort, Searcher

_ANY_LETTER = "\x01"
_LONGEST = 5
_MIN_WORDS, _MAX_WORDS = 3, 10  # tried for each sign
_IN_REACH = 0.002  # a spelling with more of its letter is among the pack's own candidates


class Suspicion(NamedTuple):
    writer: int
    sign: str
    is_certain: bool  # it needs no letter to be found, since a second sign may spoil the test


def confirmed(
    suspicions: Sequence[Suspicion], unexplained: Mapping[int, list[str]], pack: Pack
) -> set[int]:
    """The writers with a sign that is a letter, and one that author EM would not find by itself."""
    trials: dict[tuple[int, str], list[str]] = {}
    search = _WildcardSearch.of(pack)
    witnesses = [
        [x for x in unexplained[who] if sign in x][:_MAX_WORDS] for who, sign, _ in suspicions
    ]
    readable = search.readable([word for words in witnesses for word in words])
    for (who, sign, is_certain), holding in zip(suspicions, witnesses, strict=True):
        if not is_certain and len(set(holding) - readable) < _MIN_WORDS:
            continue
        for run in {sign, *sign, _widened(sign, holding)}:
            trials.setdefault((who, run), holding)
    probes = [(*trial, word) for trial, words in trials.items() for word in words]
    keys = Ragged.of(word.replace(run, _ANY_LETTER) for _, run, word in probes)
    found: set[tuple[int, str]] = set()
    usual: set[tuple[int, str]] = set()
    votes = Counter((*probes[key][:2], letter) for key, letter in search.fits(keys))
    for (who, run, letter), count in votes.items():
        if count >= max(_MIN_WORDS, len(trials[who, run]) / 2):
            (usual if (letter, run) in search.in_reach else found).add((who, run))
    found |= {(who, sign) for who, sign, is_certain in suspicions if is_certain}
    return {
        who
        for who, run in found - usual
        if not any((who, character) in usual for character in run.replace(run[0] * 2, ""))
    }


def _widened(sign: str, words: list[str]) -> str:
    """The longest run around a sign that most of the words have, grown a character at a time."""
    for is_left in (False, True):
        while len(sign) < _LONGEST:
            parts = (word.partition(sign) for word in words)
            runs = Counter(a[-1:] + b if is_left else b + c[:1] for a, b, c in parts)
            run, count = max(runs.items(), key=lambda item: item[1], default=(sign, 0))
            if len(run) <= len(sign) or count <= 0.7 * len(words):
                break
            sign = run
    return sign


class _WildcardSearch:
    def __init__(self, pack: Pack) -> None:
        grid = Grid(pack, [_ANY_LETTER])
        shares = grid.base.copy()
        shares[grid.rows[_ANY_LETTER], 1:] = 1
        emission = grid.emission(shares)[0]
        self._searcher, self._lexicon = Searcher(emission, pack.alphabet), pack.lexicons[0][0]
        self._has_gaps = emission.has_gaps
        self._letter = np.where(np.array(emission.typed) == _ANY_LETTER, emission.letter, 0)
        # Where words need a table, no unusual spelling is in reach: the table lacks it.
        cells = np.argwhere(grid.base > (0.1 if emission.has_gaps else _IN_REACH)).tolist()
        self.in_reach = {(letter, grid.typed[row]) for row, letter in cells}

    @staticmethod
    @lru_cache(16)
    def of(pack: Pack) -> "_WildcardSearch":
        return _WildcardSearch(pack)

    def readable(self, words: list[str]) -> set[str]:
        """The long ones that are rare words with rare spellings. With gaps, anything would be."""
        keys = Ragged.of([] if self._has_gaps else words)
        floors = (-8 - 2.0 * keys.lengths).astype(np.float32)
        found = self._searcher.search(keys, self._lexicon, floors, Effort(10, 8, 0.8))
        return {words[key] for key in found.word.tolist()}

    def fits(self, keys: Ragged) -> set[tuple[int, int]]:
        """Each key's number, with each letter that makes it a word."""
        floors = (-11 - 0.8 * keys.lengths).astype(np.float32)
        found = self._searcher.search(keys, self._lexicon, floors, Effort(20, 8, 0.8))
        letter, key = self._letter[found.events.data], found.word[found.events.row_of_each()]
        return set(zip(key[letter > 0].tolist(), letter[letter > 0].tolist(), strict=True))
