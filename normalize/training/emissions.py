"""EM for a pack's emission model, on labelled words and on romanized text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.emission import Emission
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.automaton import Automaton
from deroman.models.language.word_table import JOINS, LATIN, Entries
from deroman.models.pack import Pack
from deroman.normalize.adaptation.authors import posteriors
from deroman.normalize.candidates.records import Readings
from deroman.normalize.candidates.search import Effort, Searcher
from deroman.normalize.decoding.decoder import Decoder
from deroman.normalize.text.batch import Batch

_RARE = 2e-4
_AT_ONCE = 8192

Counts = tuple[Array, Array]


class WordPairs(NamedTuple):
    typed: Ragged
    native: Ragged  # letter numbers
    weight: Array

    @classmethod
    def of(cls, tables: Iterable[Entries], alphabet: Alphabet) -> "WordPairs":
        rows = [
            (typed, reading.replace(" ", ""), share)
            for entries in tables
            for typed, readings in entries.items()
            for reading, share in readings.items()
            if reading != LATIN and " " not in typed and not reading.endswith(JOINS)
        ]
        native = alphabet.encode(Ragged.of(row[1] for row in rows))
        return cls(Ragged.of(row[0] for row in rows), native, np.array([row[2] for row in rows]))


def align(pairs: WordPairs, emission: Emission, alphabet: Alphabet) -> Readings:
    """The best alignment of each pair that the model can spell at all."""
    chains, roots = Automaton.chains(pairs.native)
    searcher, parts = Searcher(emission, alphabet), []
    for start in range(0, pairs.typed.size, _AT_ONCE):
        keys = pairs.typed.slice(start, start + _AT_ONCE)
        floors = (-8 - 4 * keys.lengths).astype(np.float32)
        part = searcher.search(
            keys, chains, floors, Effort(12, 20), roots[start : start + _AT_ONCE]
        )
        parts.append(part._replace(word=part.word + start))
    return Readings.join(parts)


def pair_counts(pairs: WordPairs, emission: Emission, alphabet: Alphabet) -> Counts:
    aligned = align(pairs, emission, alphabet)
    return emission.count(aligned.events, pairs.weight[aligned.word])


def text_counts(batch: Batch, decoder: Decoder) -> Counts:
    """Expected counts, with frequent words damped: the table covers those, letters the rest."""
    parsed = decoder.parse(batch, np.arange(batch.text.size))
    posterior, _ = posteriors(
        parsed, batch.author, decoder.prior.for_authors(0 * decoder.prior.base)
    )
    candidates = parsed.candidates
    expected = np.bincount(parsed.lattice.candidate, posterior, len(candidates.score))
    used = np.flatnonzero(expected > 0.02)
    damped = np.minimum(expected[used], np.sqrt(expected[used]))
    starts, stops = candidates.events.offsets[used], candidates.events.offsets[used + 1]
    letters = candidates.events.spans(starts, stops - starts - 1)  # without the word's own event
    return decoder.emission.count(letters, damped)


def fit_emission(
    prior: Emission,
    strength: float,
    pack: Pack,
    style: str,
    pairs: WordPairs | None = None,
    posts: Sequence[str] = (),
    steps: int = 3,
    text_weight: float = 1.0,
) -> Emission:
    """EM from `prior`, which also serves as `strength` Dirichlet counts for each letter."""
    batch, emission = Batch.of(Ragged.of(posts)), prior
    supervised = pairs is not None and pairs.typed.size > 0
    for _ in range(steps if supervised or posts else 0):
        spelled, filled = np.zeros(prior.spelling.shape), np.zeros(prior.insertion.shape)
        if pairs is not None and supervised:
            spelled, filled = pair_counts(pairs, emission, pack.alphabet)
        if posts:
            counts = text_counts(batch, Decoder(pack, style, threads=2, emission=emission))
            spelled, filled = spelled + text_weight * counts[0], filled + text_weight * counts[1]
        emission = prior.fitted((spelled, filled), strength)
    return emission.without_rare(_RARE)


def glyphs_of(emission: Emission, lone_apostrophe: bool = False) -> list[str]:
    """The likely spellings that hold punctuation, which the tokenizer must not split at."""
    likely = (t for t, p in zip(emission.typed, emission.base, strict=True) if p > 0.002)
    plain = "" if lone_apostrophe else "'"  # which otherwise is a letter only after another
    return sorted(
        {typed for typed in likely if any(not (c.isalnum() or c in plain) for c in typed)}
    )
