"""Builds the lexicons, letter models and word models of one script's packs."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.estimation.lexicons import Spelling, Text, discounted, mixed, write_word_model
from deroman.models.estimation.word_classes import estimate_classes
from deroman.models.language.word_classes import CLASSES_FILE
from deroman.models.language.word_model import ARPA_FILE, VOCABULARY_FILE
from deroman.normalize.training.bundled.recipe import PackRecipe, Words
from deroman.normalize.training.bundled.sources import Sources
from deroman.normalize.training.bundled.steps import Step
from deroman.normalize.training.writing import (
    LETTERS_FILE,
    LEXICON_FILE,
    write_letter_model,
    write_lexicon,
)


def shared_lexicon(script: str) -> str:
    """Its path from a pack's folder."""
    return f"../shared/{script}-words.arrow"


class LanguageModels:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._script = sources, sources.script

    def steps(self) -> Iterator[Step]:
        sources, script, widest = self._sources, self._script, self._script.lexicons[-1]
        files = list(map(sources.file, sources.names))  # any of them may hold a careful spelling
        common = [files, script.letters, script.variants, script.trust, widest.text, widest.lists]
        if script.shared:
            path = sources.recipe.folder("shared") / Path(shared_lexicon(sources.script_name)).name
            make = partial(self._write_lexicon, path, script.shared)
            yield Step(f"lexicon:{sources.script_name}", make, [path], [common, script.shared])
        for lang, pack in script.packs.items():
            folder, texts = sources.recipe.folder(lang), pack.background | pack.text
            yield Step(
                f"lexicon:{lang}",
                partial(self._write_lexicon, folder / LEXICON_FILE, pack),
                [folder / LEXICON_FILE, folder / LETTERS_FILE],
                [common, pack.text, pack.lists, pack.background, pack.max_words],
            )
            yield Step(
                f"word-model:{lang}",
                partial(self._write_word_model, folder, texts, pack.min_bigram_mass),
                [folder / ARPA_FILE, folder / VOCABULARY_FILE],
                [texts, list(map(sources.file, texts)), pack.min_bigram_mass],
                partial(sources.originals, *texts),
            )
            if script.class_endings:
                yield Step(
                    f"classes:{lang}",
                    partial(self._write_classes, folder / CLASSES_FILE, texts),
                    [folder / CLASSES_FILE],
                    [texts, list(map(sources.file, texts)), script.class_endings],
                    partial(sources.originals, *texts),
                )

    def _write_lexicon(self, path: Path, words: Words) -> None:
        own = self._probabilities(words)
        write_lexicon(path, self._spelling, own, words.max_words)
        if isinstance(words, PackRecipe):
            every = discounted(self._weighted(words.background | words.text), len(own))
            rare = mixed([(own, 0.8), (every, 0.2)], len(own))
            write_letter_model(path.with_name(LETTERS_FILE), self._spelling, rare)

    def _write_word_model(
        self, folder: Path, weights: Mapping[str, float], min_mass: float
    ) -> None:
        write_word_model(folder, self._texts(weights), self._sources.vocabulary, min_mass)

    def _write_classes(self, path: Path, weights: Mapping[str, float]) -> None:
        texts = self._texts(weights)
        estimate_classes(texts, self._sources.vocabulary, self._script.class_endings).save(path)

    def _texts(self, weights: Mapping[str, float]) -> list[Text]:
        return [Text(self._sources.tokens(name), weight) for name, weight in weights.items()]

    @cached_property
    def _counts(self) -> tuple[Ragged, dict[str, tuple[Array, Array]]]:
        """All the script's words, sorted, and each source's word numbers and counts."""
        tables = {name: self._sources.counts(name) for name in self._sources.names}
        coded = pa.chunked_array([x for t in tables.values() for x in t["word"].chunks])
        coded = coded.combine_chunks().dictionary_encode()
        order = np.array(pc.sort_indices(coded.dictionary))
        ends = np.cumsum([len(table) for table in tables.values()])
        numbers = np.split(order.argsort()[np.array(coded.indices)], ends[:-1])
        counts = zip(numbers, (table["count"].to_numpy() for table in tables.values()), strict=True)
        return Ragged.from_arrow(coded.dictionary.take(order)), dict(
            zip(tables, counts, strict=True)
        )

    def _weighted(self, weights: Mapping[str, float]) -> Iterator[tuple[Array, float]]:
        words, counts = self._counts
        for name, weight in weights.items():
            yield np.bincount(*counts[name], words.size), weight

    def _probabilities(self, words: Words) -> Array:
        size = self._counts[0].size
        text = discounted(self._weighted(words.text), size), 1 - sum(words.lists.values())
        return mixed([text, *self._weighted(words.lists)], size)

    @cached_property
    def _spelling(self) -> Spelling:
        """The tables are spelled with care, so they count thrice as much as all the text."""
        words, tables = self._counts[0], self._sources.tables
        listed = self._weighted(dict.fromkeys(tables, 3 / len(tables)))
        evidence = mixed([(self._probabilities(self._script.lexicons[-1]), 1), *listed], words.size)
        return Spelling(self._sources.alphabet, words, evidence, self._script.trust)
