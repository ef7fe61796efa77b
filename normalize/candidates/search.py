"""Beam search for the native words that a typed word may stand for."""

import math
import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged, offsets_of
from deroman.models.channel.emission import Emission
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.automaton import LONGEST_WORD, Automaton
from deroman.models.pack import Pack
from deroman.normalize.candidates.beam import Beam, Effort, search_keys
from deroman.normalize.candidates.guide import NO_GUIDE, Guide
from deroman.normalize.candidates.matching import LONGEST_KEY, Channel, Matches
from deroman.normalize.candidates.records import Readings

__all__ = ["Effort", "Prefix", "Searcher", "prefixes_of", "written_letters"]

_LONGEST_TEXT = 4 * LONGEST_WORD + 2 * LONGEST_KEY


class Prefix(NamedTuple):
    """A proclitic: `typed` stands for `text` followed by a word that begins with `letters`."""

    typed: str
    text: str
    letters: str
    score: float


def prefixes_of(pack: Pack) -> list[Prefix]:
    """The lexicon knows words with their article, and verbs with a prefix that is typed apart."""
    prefixes, manifest, weights = [], pack.manifest, pack.settings.scoring
    for typed, native, share in manifest.prefixes:
        article = manifest.article if native.endswith(manifest.article) else ""
        article = article or (native if typed.endswith(" ") else "")
        score = math.log(share) + (weights.article if typed.endswith(" ") else weights.prefix)
        prefixes.append(Prefix(typed, native.removesuffix(article), article, score))
    return prefixes


def written_letters(
    emission: Emission, alphabet: Alphabet, misspellings: Mapping[str, str]
) -> list[str]:
    """What each event writes: its letter, unless it is a misspelling that is kept as such."""
    letters = ["", *alphabet.letters]
    written = [letters[number] for number in emission.letter.tolist()]
    if not misspellings:
        return written
    return [
        misspellings.get(*event) for event in zip(emission.names(alphabet), written, strict=True)
    ]


class Searcher:
    def __init__(
        self,
        emission: Emission,
        alphabet: Alphabet,
        prefixes: Sequence[Prefix] = (),
        misspellings: Mapping[str, str] | None = None,
    ) -> None:
        prefixes = [Prefix("", "", "", 0.0), *prefixes]
        typed = Ragged.of([*emission.typed, *(prefix.typed for prefix in prefixes)])
        written = written_letters(emission, alphabet, misspellings or {})
        first = np.where(typed.lengths, typed.data.take(typed.offsets[:-1], mode="clip"), 0)
        empty = np.flatnonzero(typed.lengths[: len(emission.spelling)] == 0)
        untyped = np.full(64, -1, np.int16)
        untyped[emission.letter[empty]], first[empty] = empty, 255  # no key holds that byte
        self._own = threading.local()  # each thread's scratch space, kept between calls
        self._channel = Channel(
            typed,
            Ragged.of([*written, *(prefix.text + prefix.letters for prefix in prefixes)]),
            Ragged(first.argsort(kind="stable"), offsets_of(np.bincount(first, minlength=256))),
            untyped,
            emission.letter,
            *emission.log_tables,
            np.array([prefix.score for prefix in prefixes], np.float32),
            alphabet.encode(Ragged.of(prefix.letters for prefix in prefixes)),
        )

    def search(
        self,
        keys: Ragged,
        automaton: Automaton,
        floors: Array,
        effort: Effort,
        roots: Array | None = None,
        guide: Guide = NO_GUIDE,
    ) -> Readings:
        """Each key's best readings above its floor, each with its best alignment."""
        room = keys.size * effort.width
        found = Readings(
            np.empty(room, np.int64),
            np.empty(room, np.float32),
            np.empty(room, np.float32),
            np.empty(room, np.int16),
            Ragged(np.empty(room * _LONGEST_TEXT, np.uint8), np.zeros(room + 1, np.int64)),
            Ragged(np.empty(room * (2 * LONGEST_WORD + 1), np.int16), np.zeros(room + 1, np.int64)),
        )
        if roots is None:
            roots = np.full(keys.size, automaton.start, np.int64)
        scratch = vars(self._own).setdefault("scratch", {})
        if effort not in scratch:
            scratch[effort] = (
                Matches.empty(len(self._channel.letter)),
                Beam.empty(effort, self._channel),
            )
        matches, beam = scratch[effort]
        count = search_keys(
            keys, roots, floors, automaton.graph, self._channel, guide, matches, beam, found
        )
        flat = (column[:count] for column in found[:-2])
        return Readings._make([*flat, found.text.slice(0, count), found.events.slice(0, count)])
