"""Corrects the search's scores with what the word tables taught about words that they lack."""

from collections.abc import Sequence

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged, offsets_of
from deroman.models.channel.emission import Emission
from deroman.models.channel.tagger import Tagger, labels
from deroman.models.pack import Pack
from deroman.normalize.candidates.search import Prefix, Readings

_CLOSE = 4.5  # the tagger is asked only about words with a second reading this close to the first


class Rescorer:
    def __init__(self, pack: Pack, emission: Emission, prefixes: Sequence[Prefix]) -> None:
        self._pack, self._emission, self._weights = pack, emission, pack.manifest.weights
        self._widths = Ragged.of(emission.typed).lengths
        self._prefix_typed = Ragged.of(["", *(p.typed for p in prefixes)]).lengths
        self._prefix_text = Ragged.of(["", *(p.text + p.letters for p in prefixes)]).lengths

    def rescore(self, keys: Ragged, found: Readings) -> Readings:
        pack, weights = self._pack, self._weights
        if not len(found.word) or not (pack.manifest.prefixes or pack.tagger):
            return found
        skipped = self._prefix_typed[found.prefix]
        rows = found.prefix.nonzero()[0]  # the table vouches for a word after a proclitic too
        if len(rows):
            typed = _tails(keys, found.word[rows], skipped[rows])
            native = _tails(found.text, rows, self._prefix_text[found.prefix[rows]])
            found.score[rows] += np.maximum(weights.stem + pack.table.log_shares(typed, native), 0)
        if pack.tagger:
            self._consult(pack.tagger, keys, found, skipped)
        return found

    def _consult(self, tagger: Tagger, keys: Ragged, found: Readings, skipped: Array) -> None:
        """Move probability between a word's readings. Their sum, which rivals Latin, stays."""
        odds = np.exp(found.score.astype(np.float64))
        total = np.bincount(found.word, odds, keys.size)
        close = odds > total[found.word] * np.exp(-_CLOSE)
        asked = np.bincount(found.word[close], minlength=keys.size) > 1
        rows = (close & asked[found.word]).nonzero()[0]
        if not len(rows):
            return
        words, word = keys.take(asked.nonzero()[0]), found.word[rows]
        first = offsets_of(words.lengths + 1)[asked.cumsum()[word] - 1]
        wanted, place = labels(self._emission, self._widths, found.events.take(rows), skipped[rows])
        opinion, at = tagger.log_probabilities(words), first.repeat(wanted.lengths) + place
        each = opinion[at, 0, wanted.data[:, 0]] + opinion[at, 1, wanted.data[:, 1]]
        agreement = np.add.reduceat(np.maximum(each, -7), wanted.offsets[:-1])
        moved = odds[rows] * np.exp(self._weights.tagger * agreement)
        kept = np.bincount(word, odds[rows])[word] / np.bincount(word, moved)[word]
        found.score[rows] = np.log(moved * kept)


def _tails(strings: Ragged, rows: Array, cut: Array) -> Ragged:
    starts = strings.offsets[rows] + cut
    return strings.spans(starts, strings.offsets[rows + 1] - starts)
