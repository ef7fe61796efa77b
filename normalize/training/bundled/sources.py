"""Reads what a recipe names, and keeps each source's word counts so that builds need no corpus."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from deroman.models.arrays.files import CODEC, LEVEL, read_lines
from deroman.models.arrays.ragged import Array
from deroman.models.errors import DeromanError
from deroman.models.estimation.affixes import affixed
from deroman.models.estimation.corpus import Vocabulary
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.word_table import by_frequency, read_entries
from deroman.normalize.training.bundled.recipe import Recipe
from deroman.normalize.training.bundled.steps import Step

_INFLECTED_WORDS = 250_000
_OWN_FILES = {"own": "{}", "table": "words/{}.tsv", "affixed": "affixes/{}.tsv"}
"""The kinds of source that lie in data/. They are often edited, so each build counts them anew."""
_OURS = tuple(f"{kind}:" for kind in _OWN_FILES)


class Sources:
    """Those of one script."""

    def __init__(self, recipe: Recipe, script: str, corpus: Path | None) -> None:
        self.recipe, self.script_name, self._corpus = recipe, script, corpus
        self.script = recipe.scripts[script]
        self.alphabet = Alphabet(self.script.letters, self.script.variants)
        self.vocabulary = Vocabulary(self.alphabet)
        self.tables = [f"table:{lang}" for lang in self.script.packs]
        self._texts = {name for x in self.script.lexicons for name in x.text | x.background}
        listed = (name for x in self.script.lexicons for name in x.lists)
        self.names = sorted({*self._texts, *listed, *self.tables})
        self._tokens: dict[str, Array] = {}

    def steps(self) -> Iterator[Step]:
        for name in (name for name in self.names if not name.startswith(_OURS)):
            inputs = [self.recipe.source(name).origin, name in self._texts, self.script.letters]
            yield Step(
                f"count:{name}",
                partial(self._save_counts, name),
                [self.file(name)],
                [*inputs, self.script.variants],
                None if ":" in name else partial(self.originals, name),
            )

    def file(self, name: str) -> Path:
        """What stands for a source in the repository."""
        kind, _, rest = name.partition(":")
        if name.startswith(_OURS):
            return self.recipe.root / "data" / _OWN_FILES[kind].format(rest)
        stem = name.replace(":", "-").replace("/", "-")
        return self.recipe.root / "counts" / self.script_name / f"{stem}.parquet"

    def originals(self, *names: str) -> list[Path]:
        return [self.file(name) if ":" in name else self._in_corpus(name) for name in names]

    def _in_corpus(self, name: str) -> Path:
        if self._corpus and (paths := sorted(self._corpus.glob(f"{name}.*"))):
            return paths[0]
        raise DeromanError(f"the corpus folder {self._corpus} lacks {name}")

    def counts(self, name: str) -> pa.Table:
        """Rows of `word` and `count`."""
        return self._count(name) if name.startswith(_OURS) else pq.read_table(self.file(name))

    def tokens(self, name: str) -> Array:
        if name not in self._tokens:
            self._tokens[name] = self.vocabulary.tokens(self.lines(name))
        return self._tokens[name]

    def posts(self, name: str) -> list[str]:
        """The distinct texts of a table of `author` and `text`."""
        return list(dict.fromkeys(row.partition("\t")[2] for row in self.lines(name)[1:]))

    def _count(self, name: str) -> pa.Table:
        if name in self._texts:
            return self.vocabulary.table(np.bincount(self.tokens(name)))
        return self.vocabulary.table(self.vocabulary.weigh(self._entries(name)))

    def _save_counts(self, name: str) -> None:
        words, counts = self._count(name).columns
        if name not in self._texts:  # two digits are enough, and take far less room
            counts = pa.array(np.exp(np.rint(np.log(counts) * 32) / 32))
        pq.write_table(
            pa.table({"word": words, "count": counts.cast(pa.float32(), safe=False)}),
            self.file(name),
            compression=CODEC,
            compression_level=LEVEL,
            use_dictionary=["count"],
            column_encoding={"word": "DELTA_BYTE_ARRAY"},
        )

    def lines(self, name: str) -> list[str]:
        return [line for line in read_lines(*self.originals(name)) if not line.startswith("# ")]

    def _text_words(self, lang: str) -> dict[str, float]:
        """The weighted counts of the words that a pack's texts have more than once."""
        words: dict[str, float] = defaultdict(float)
        for name, weight in (
            self.script.packs[lang].background | self.script.packs[lang].text
        ).items():
            for word, count in zip(*self.counts(name).to_pydict().values(), strict=True):
                if count > 1:
                    words[word] += weight * count
        return words

    def _entries(self, name: str) -> Iterator[tuple[str, float]]:
        kind, _, lang = name.partition(":")
        if kind == "wordfreq":
            yield from word_frequencies(lang).items()
        elif kind == "inflections":
            yield from _inflections(word_frequencies(lang), lang)
        elif kind == "affixed":
            yield from affixed(self._text_words(lang), self.lines(name)).items()
        elif kind == "table":
            yield from (row[1:] for row in by_frequency(read_entries(self.file(name))))
        else:  # a row's words in this script, in whichever column; a last column may count them
            for line in self.lines(name):
                count = line.rpartition("\t")[2]
                yield line, float(count) if count.isdigit() else 1.0


def word_frequencies(lang: str) -> dict[str, float]:
    import wordfreq  # only building the bundled packs needs it

    frequencies: dict[str, float] = wordfreq.get_frequency_dict(lang)
    return frequencies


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
