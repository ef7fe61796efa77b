"""Second opinions on the readings that the search found.

A scorer is a function of the context, the typed words and their readings, which changes the
readings' scores in place. `SCORERS` lists them in the order in which they are asked.
"""

from collections.abc import Callable, Sequence

import numpy as np

from deroman.models.arrays.ragged import Ragged, offsets_of
from deroman.models.channel.emission import Emission
from deroman.models.channel.tagger import labels
from deroman.models.language.similar import loose_keys
from deroman.models.pack import Pack
from deroman.normalize.candidates.records import Readings
from deroman.normalize.candidates.search import Prefix

_CLOSE = 4.5  # the tagger is asked only about words with a second reading this close to the first


class Context:
    """The pack, and the bytes that each event and each prefix of a reading takes."""

    def __init__(
        self, pack: Pack, emission: Emission, prefixes: Sequence[Prefix], typed: Ragged
    ) -> None:
        self.pack, self.emission, self.weights = pack, emission, pack.settings.scoring
        self.event_typed = typed.lengths
        self.prefix_typed = Ragged.of(["", *(p.typed for p in prefixes)]).lengths
        self.prefix_text = Ragged.of(["", *(p.text + p.letters for p in prefixes)]).lengths


def score_stems(context: Context, keys: Ragged, found: Readings) -> None:
    """The word tables vouch for a word after a proclitic too."""
    rows = found.prefix.nonzero()[0]
    if len(rows):
        skipped = np.minimum(
            context.prefix_typed[found.prefix[rows]], keys.lengths[found.word[rows]]
        )
        typed = keys.tails(found.word[rows], skipped)
        native = found.text.tails(rows, context.prefix_text[found.prefix[rows]])
        shares = context.pack.table.log_shares(typed, native)
        if alike := context.pack.manifest.alike:
            shares = np.maximum(
                shares, context.pack.similar.log_shares(loose_keys(typed, alike), native)
            )
        found.score[rows] += np.maximum(context.weights.stem + shares, 0)


def score_by_tagger(context: Context, keys: Ragged, found: Readings) -> None:
    """Move probability between a word's readings. Their sum, which rivals Latin, stays."""
    tagger = context.pack.tagger
    if not tagger:
        return
    odds = np.exp(found.score.astype(np.float64))
    total = np.bincount(found.word, odds, keys.size)
    close = odds > total[found.word] * np.exp(-_CLOSE)
    asked = np.bincount(found.word[close], minlength=keys.size) > 1
    rows = (close & asked[found.word]).nonzero()[0]
    if not len(rows):
        return
    words, word = keys.take(asked.nonzero()[0]), found.word[rows]
    first = offsets_of(words.lengths + 1)[asked.cumsum()[word] - 1]
    skipped = context.prefix_typed[found.prefix[rows]]
    wanted, place = labels(context.emission, context.event_typed, found.events.take(rows), skipped)
    opinion, at = tagger.log_probabilities(words), first.repeat(wanted.lengths) + place
    at = np.minimum(at, len(opinion) - 1)  # an alignment may cut through a respelled sign
    each = opinion[at, 0, wanted.data[:, 0]] + opinion[at, 1, wanted.data[:, 1]]
    agreement = np.add.reduceat(np.maximum(each, -7), wanted.offsets[:-1])
    moved = odds[rows] * np.exp(context.weights.tagger * agreement)
    kept = np.bincount(word, odds[rows])[word] / np.bincount(word, moved)[word]
    found.score[rows] = np.log(moved * kept)


SCORERS: list[Callable[[Context, Ragged, Readings], None]] = [score_stems, score_by_tagger]
