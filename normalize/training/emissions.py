"""EM for a pack's emission model, on labelled words and on romanized text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.files import load_arrays, save_arrays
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
from deroman.normalize.text.batch import NO_AUTHOR, Batch

_COUNT_UNITS = 32  # saved counts are whole numbers of these to one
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


def pair_counts(pairs: WordPairs, alphabet: Alphabet, emission: Emission) -> Counts:
    aligned = align(pairs, emission, alphabet)
    return emission.count(aligned.events, pairs.weight[aligned.word])


def text_counts(
    posts: Sequence[str], pack: Pack, style: str, emission: Emission, min_posterior: float = 0
) -> Counts:
    """Expected counts, with frequent words damped: the table covers those, letters the rest."""
    batch, decoder = Batch.of(Ragged.of(posts)), Decoder(pack, style, threads=2, model=emission)
    parsed = decoder.parse(decoder.look_up(batch, np.arange(len(posts))))
    nobody = np.full(len(posts), NO_AUTHOR, np.int32)
    posterior, _ = posteriors(parsed, nobody, decoder.prior.for_authors(0 * decoder.prior.base))
    candidates = parsed.candidates
    posterior[posterior < min_posterior] = 0
    expected = np.bincount(parsed.lattice.candidate, posterior, len(candidates.score))
    used = np.flatnonzero((expected > 0.02) & (candidates.events.lengths > 0))
    damped = np.minimum(expected[used], np.sqrt(expected[used]))
    starts, stops = candidates.events.offsets[used], candidates.events.offsets[used + 1]
    letters = candidates.events.spans(starts, stops - starts - 1)  # without the word's own event
    return emission.count(letters, damped)


def save_counts(path: Path, counts: Counts, emission: Emission, alphabet: Alphabet) -> None:
    spelling, insertion = (
        np.rint(table.ravel() * _COUNT_UNITS).astype(np.int32) for table in counts
    )
    events = Ragged.of(emission.names(alphabet))
    save_arrays(path, events=events, spelling=spelling, insertion=insertion)


def load_counts(path: Path, alphabet: Alphabet, emission: Emission) -> Counts:
    """An event that is newer than the counts was not looked for: it gets the count it expects."""
    events, *flat = load_arrays(path, "events", "spelling", "insertion")
    model = [*emission.spelling, *emission.insertion]
    rows = [*flat[0].reshape(-1, *model[0].shape), *flat[1].reshape(-1, *model[-1].shape)]
    saved, names = dict(zip(events.to_list(), rows, strict=True)), emission.names(alphabet)
    trials: dict[int, Array] = defaultdict(lambda: np.zeros(1))
    for name, letter in zip(names, emission.letter.tolist(), strict=True):
        trials[letter] = trials[letter] + saved.get(name, 0)
    counts = [
        saved.get(name, trials[letter] * probability) / _COUNT_UNITS
        for name, letter, probability in zip(names, emission.letter.tolist(), model, strict=True)
    ]
    return np.stack(counts[: len(emission.spelling)]), np.stack(counts[len(emission.spelling) :])


def fit_emission(
    prior: Emission,
    strength: float,
    e_steps: Sequence[Callable[[Emission], Counts]],
    steps: int = 3,
    min_probability: float = 2e-4,
) -> Emission:
    """EM from `prior`, which also serves as `strength` Dirichlet counts for each letter."""
    emission = prior
    for _ in range(steps if e_steps else 0):
        spelled, inserted = zip(*(e_step(emission) for e_step in e_steps), strict=True)
        emission = prior.fitted((np.sum(spelled, axis=0), np.sum(inserted, axis=0)), strength)
    return emission.without_rare(min_probability)


def glyphs_of(emission: Emission, lone_apostrophe: bool = False) -> list[str]:
    """The likely spellings that hold punctuation, which the tokenizer must not split at."""
    likely = [(t, p) for t, p in zip(emission.typed, emission.base, strict=True) if p > 0.002]
    plain = "" if lone_apostrophe else "'"  # which otherwise is a letter only after another
    marked = {t for t, _ in likely if any(not (c.isalnum() or c in plain) for c in t)}
    # One that may be an opening quote and a letter, such as '3, must be common to count.
    return sorted(marked | {t for t, p in likely if t[:1] == "'" and t[1:].isdigit() and p > 0.06})
