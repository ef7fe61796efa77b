"""Second opinions on the readings that the search found.

A scorer is a function of the context, the typed words and their readings, which changes the
readings' scores in place. `SCORERS` lists them in the order in which they are asked.
"""

from collections.abc import Callable, Sequence

import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.models.language.similar import loose_keys
from deroman.models.pack import Pack
from deroman.normalize.candidates.records import Readings
from deroman.normalize.candidates.search import Prefix


class Context:
    """The pack, and the bytes that each prefix of a reading takes."""

    def __init__(self, pack: Pack, prefixes: Sequence[Prefix]) -> None:
        self.pack, self.weights = pack, pack.settings.scoring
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
    if context.pack.tagger:
        odds = np.exp(found.score.astype(np.float64))
        moved = odds * np.exp(found.agreement)
        kept = (
            np.bincount(found.word, odds)[found.word] / np.bincount(found.word, moved)[found.word]
        )
        found.score[:] = np.log(moved * kept)


SCORERS: list[Callable[[Context, Ragged, Readings], None]] = [score_stems, score_by_tagger]
