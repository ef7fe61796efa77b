"""Reads what a recipe names: files of a corpus folder, our own data, and open word lists."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pyarrow as pa

from deroman.models.arrays.files import read_lines
from deroman.models.arrays.ragged import Array
from deroman.models.errors import DeromanError
from deroman.models.estimation.corpus import Vocabulary
from deroman.models.estimation.lexicons import Text
from deroman.models.language.word_table import WORDS, by_frequency, read_entries
from deroman.normalize.engine import Engine
from deroman.normalize.options import Options
from deroman.normalize.training.recipe import Credit

ROMANIZED = "romanized/"
_SURE = 0.75
_INFLECTED_WORDS = 250_000


def word_frequencies(lang: str) -> dict[str, float]:
    import wordfreq  # only building the bundled packs needs it

    frequencies: dict[str, float] = wordfreq.get_frequency_dict(lang)
    return frequencies


class Sources:
    """Each file is read once, however many packs use it."""

    def __init__(self, corpus: Path, vocabulary: Vocabulary, credits: Mapping[str, Credit]) -> None:
        self._corpus, self._vocabulary, self._credits = corpus, vocabulary, credits
        self._read: dict[str, Array] = {}
        self._converted: dict[str, list[str]] = {}

    def names(self, pattern: str) -> list[str]:
        if ":" in pattern:
            return [pattern]
        paths = sorted(self._corpus.glob(f"{pattern}.*"))
        if not paths:
            raise DeromanError(f"{self._corpus} holds nothing like {pattern}")
        return [path.relative_to(self._corpus).as_posix() for path in paths]

    def credit(self, name: str) -> dict[str, str]:
        for pattern, credit in self._credits.items():
            if fnmatch(name, f"{pattern}*"):
                return {"source": name, **credit.model_dump()}
        raise DeromanError(f"the recipe gives no credit for {name}")

    def weighted(self, patterns: Mapping[str, float]) -> dict[str, float]:
        """A later pattern overrules an earlier one."""
        weights = {name: w for pattern, w in patterns.items() for name in self.names(pattern)}
        return {name: weight for name, weight in weights.items() if weight}

    def texts(self, patterns: Mapping[str, float]) -> list[Text]:
        weights = self.weighted(patterns)
        for name in weights:
            if name not in self._read:
                self._read[name] = self._vocabulary.tokens(self._lines(name))
        return [Text(self._read[name], weight) for name, weight in weights.items()]

    def lists(self, patterns: Mapping[str, float]) -> list[tuple[Array, float]]:
        shares = self.weighted(patterns)
        for name in shares:
            if name not in self._read:
                self._read[name] = self._vocabulary.weigh(self._entries(name))
        return [(self._read[name], share) for name, share in shares.items()]

    def convert(self, name: str, lang: str) -> None:
        """Let a romanized file serve as native text: the posts that a first pack is sure of."""
        posts = Engine(Options(lang)).convert(pa.array(self._posts(name))).posts.to_pylist()
        self._converted[name] = [
            x["native"] for x in posts if x["confidence"] > _SURE and x["lang"]
        ]
        self._read.pop(name, None)

    def posts(self, patterns: list[str]) -> list[str]:
        return [post for p in patterns for name in self.names(p) for post in self._posts(name)]

    def _posts(self, name: str) -> list[str]:
        rows = read_lines(self._corpus / name)[1:]
        return list(dict.fromkeys(row.partition("\t")[2] for row in rows))

    def _lines(self, name: str) -> list[str]:
        if name.startswith(ROMANIZED):
            return self._converted.get(name, [])
        own = name.startswith("own:")
        lines = read_lines(WORDS.parent / name[4:] if own else self._corpus / name)
        return [line for line in lines if not line.startswith("# ")]

    def _entries(self, name: str) -> Iterator[tuple[str, float]]:
        kind, _, lang = name.partition(":")
        if kind == "wordfreq":
            yield from word_frequencies(lang).items()
        elif kind == "inflections":
            yield from _inflections(word_frequencies(lang), lang)
        elif kind == "table":
            entries = read_entries(WORDS / f"{lang}.tsv")
            yield from ((reading, share) for _, reading, share in by_frequency(entries))
        else:
            for line in self._lines(name):
                word, _, count = line.partition("\t")
                yield word, float(count) if count.isdigit() else 1.0


def _inflections(frequencies: Mapping[str, float], lang: str) -> Iterator[tuple[str, float]]:
    """Every form of the known words, by how common the word is and how common such a form."""
    import pymorphy3  # only building the bundled packs needs it

    analyzer = pymorphy3.MorphAnalyzer(lang=lang)
    dictionary = analyzer.dictionary
    lexemes: dict[tuple[int, str], float] = defaultdict(float)
    tags: dict[str, float] = defaultdict(float)
    for word in list(frequencies)[:_INFLECTED_WORDS]:
        items = dictionary.words.similar_items(word, analyzer.char_substitutes)
        parses = [(form, *parse) for form, found in items for parse in found]
        for form, paradigm, slot in parses:
            share = frequencies[word] ** 0.8 / len(parses)
            lexemes[
                paradigm, dictionary.build_stem(dictionary.paradigms[paradigm], slot, form)
            ] += share
            tags[str(dictionary.build_tag_info(paradigm, slot))] += share
    paradigms = {}
    for paradigm in sorted({paradigm for paradigm, _ in lexemes}):
        slots = dictionary.build_paradigm_info(paradigm)
        usual = np.array([tags[str(tag)] + 1e-6 for _, tag, _ in slots])
        paradigms[paradigm] = list(zip(slots, (usual / usual.sum()).tolist(), strict=True))
    for (paradigm, stem), weight in lexemes.items():
        for (prefix, _, suffix), share in paradigms[paradigm]:
            if weight * share > 2e-8:
                yield prefix + stem + suffix, weight * share
                if "ё" in stem + suffix:
                    yield (prefix + stem + suffix).replace("ё", "е"), weight * share
