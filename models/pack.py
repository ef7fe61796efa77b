"""A pack: all that is known about one language. Its parts load when they are first needed."""

import heapq
import json
from collections import defaultdict
from functools import cached_property, lru_cache
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa

from deroman.models.channel.emission import Emission
from deroman.models.channel.ranker import Ranker
from deroman.models.channel.tagger import Tagger
from deroman.models.errors import DeromanError
from deroman.models.langid import DETECTOR_FILE, Detector
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.automaton import Automaton
from deroman.models.language.similar import SIMILAR_FILE
from deroman.models.language.word_model import WordModel
from deroman.models.language.word_table import WordTable
from deroman.models.manifest import Manifest
from deroman.models.registry import PACKS, bundled, pack_folder, resolve

__all__ = ["ERROR_RATES_FILE", "TABLE_FILE", "Pack", "emission_file", "load_pack", "resolve"]

TABLE_FILE = "table.arrow"
ERROR_RATES_FILE = PACKS / "error_rates.json"

_shared_automata: WeakValueDictionary[tuple[Path, int], Automaton] = WeakValueDictionary()


def emission_file(style: str) -> str:
    return f"emission-{style}.arrow"


class Pack:
    def __init__(self, folder: Path, manifest: Manifest | None = None) -> None:
        self.folder = folder
        self.manifest = manifest or Manifest.load(folder)
        self.lang, self.name = self.manifest.lang, self.manifest.name
        self.version, self.styles = self.manifest.version, tuple(self.manifest.styles)
        self.settings = self.manifest.settings
        self.alphabet = Alphabet(self.manifest.letters, self.manifest.variants)
        self._emissions: dict[str, Emission] = {}

    @cached_property
    def lexicons(self) -> list[tuple[Automaton, float]]:
        """The mixture that gives P(word): word lists first, then letter models."""
        shares = self.manifest.lexicons.items()
        return [(_automaton(self.folder / file), share) for file, share in shares]

    @cached_property
    def word_model(self) -> WordModel:
        return WordModel(self.folder)

    @cached_property
    def table(self) -> WordTable:
        return WordTable.load(self.folder / TABLE_FILE)

    @cached_property
    def similar(self) -> WordTable:
        """Its own and its relatives' tables, under loose keys."""
        return (
            WordTable.load(self.folder / SIMILAR_FILE) if self.manifest.alike else WordTable.of({})
        )

    @cached_property
    def ranker(self) -> Ranker | None:
        file = self.manifest.ranker
        return Ranker.load(self.folder / file) if file else None

    @cached_property
    def tagger(self) -> Tagger | None:
        file = self.manifest.tagger
        return Tagger.load(self.folder / file) if file else None

    @cached_property
    def detector(self) -> Detector | None:
        """For a user's way of typing, which the bundled detector does not know."""
        path = self.folder / DETECTOR_FILE
        return Detector.load(path) if path.exists() else None

    def emission(self, style: str) -> Emission:
        if style not in self._emissions:
            self._emissions[style] = Emission.load(self.folder / emission_file(style))
        return self._emissions[style]

    @property
    def error_rates(self) -> dict[str, float]:
        """A bundled pack's recorded character error rate on each of its reference sets."""
        if self.folder.parent != PACKS:
            return {}
        rates: dict[str, float] = json.loads(ERROR_RATES_FILE.read_bytes())
        return {name: rate for name, rate in rates.items() if name.startswith(f"{self.lang}-")}

    def frequent_words(self, limit: int) -> list[tuple[str, float]]:
        probability: dict[str, float] = defaultdict(float)
        for automaton, share in self.lexicons:
            if automaton.is_lexicon:
                words, probabilities = automaton.likeliest(2 * limit)
                texts = self.alphabet.decode(words).to_list()
                for word, value in zip(texts, probabilities.tolist(), strict=True):
                    probability[word] += share * value
        return heapq.nlargest(limit, probability.items(), key=lambda item: item[1])

    def table_words(self) -> list[str]:
        return self.table.typed.to_list()

    def spellings(self, style: str) -> pa.Table:
        """P(typed | letter) in ordinary text. Rows with no letter are vowels typed in a gap."""
        emission = self.emission(style)
        letters = ["", *self.alphabet.letters]
        native = [letters[number] for number in emission.letter]
        return pa.table({"native": native, "typed": emission.typed, "probability": emission.base})

    def spell(self, word: str, style: str, limit: int) -> list[tuple[str, float]]:
        """The likeliest ways to type a native word, with P(typed | word)."""
        if not set(word) <= set(self.alphabet.letters):
            return []
        numbers = np.array([self.alphabet.number(letter) for letter in word])
        return self.emission(style).likeliest_typings(numbers, limit)


def _automaton(path: Path) -> Automaton:
    """Dialects share a file, and so they share its memory."""
    key = (path.resolve(), path.stat().st_mtime_ns)
    automaton = _shared_automata.get(key) or Automaton.load(path)
    _shared_automata[key] = automaton
    return automaton


def load_pack(lang: str) -> Pack:
    names = resolve(lang)
    if len(names) > 1:
        raise DeromanError(f"{lang!r} is several languages: name one of {', '.join(names)}")
    return _bundled(names[0]) if names[0] in bundled() else Pack(pack_folder(names[0]))


@lru_cache
def _bundled(name: str) -> Pack:
    return Pack(pack_folder(name))
