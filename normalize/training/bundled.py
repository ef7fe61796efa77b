"""Builds the bundled packs: python -m deroman.normalize.training.bundled CORPUS"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from deroman.models.arrays.ragged import Array
from deroman.models.channel.priors import PRIORS, prior_emission, read_prior, styled
from deroman.models.channel.tagger import TAGGER_FILE
from deroman.models.estimation.corpus import Vocabulary
from deroman.models.estimation.lexicons import (
    Spelling,
    letter_usage,
    mixed,
    word_counts,
    write_word_model,
)
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.word_table import WORDS, WordTable, read_entries
from deroman.models.manifest import Manifest, Style, script_of
from deroman.models.pack import TABLE_FILE, Pack, emission_file
from deroman.models.registry import PACKS, SHARED
from deroman.normalize.training.emissions import WordPairs, fit_emission, glyphs_of
from deroman.normalize.training.latin import write_detector, write_latin_lexicons
from deroman.normalize.training.recipe import Recipe, Script, Words, read_recipe
from deroman.normalize.training.sources import ROMANIZED, Sources
from deroman.normalize.training.tagging import train_taggers
from deroman.normalize.training.writing import (
    LETTERS_FILE,
    LEXICON_FILE,
    keyed,
    prefixes_of,
    seal,
    write_letter_model,
    write_lexicon,
)

_MOST_POSTS = 8_000
_LETTER_MODEL_WORDS = 250_000


class ScriptBuilder:
    """Builds the packs of one script."""

    def __init__(self, name: str, recipe: Recipe, corpus: Path) -> None:
        self.script: Script = recipe.scripts[name]
        self.licence, self.shared_file = recipe.licence, f"{name}-words.arrow"
        self.alphabet = Alphabet(self.script.letters, self.script.variants)
        self.vocabulary = Vocabulary(self.alphabet)
        self.sources = Sources(corpus, self.vocabulary, recipe.credits)
        self.tables = {lang: read_entries(WORDS / f"{lang}.tsv") for lang in self.script.packs}

    def write_language_models(self) -> None:
        script, sources = self.script, self.sources
        lexicons: list[Words] = [*script.packs.values(), *filter(None, [script.shared])]
        for words in lexicons:  # number every word first, so that all arrays have one length
            self._probabilities(words)
        for pack in script.packs.values():
            sources.texts(pack.background)
        listed = sources.lists({f"table:{lang}": 3.0 / len(self.tables) for lang in self.tables})
        size = len(self.vocabulary)
        evidence = mixed([(self._probabilities(lexicons[-1]), 1.0), *listed], size)
        spelling = Spelling(self.vocabulary, evidence, script.trust)
        if script.shared:
            shared = self._probabilities(script.shared)
            write_lexicon(SHARED / self.shared_file, spelling, shared, script.shared.most_words)
        for lang, pack in script.packs.items():
            folder, own = PACKS / lang, self._probabilities(pack)
            folder.mkdir(exist_ok=True)
            write_lexicon(folder / LEXICON_FILE, spelling, own, pack.most_words)
            texts = sources.texts({**pack.background, **pack.text})
            write_word_model(folder, texts, spelling, pack.least_bigram_mass)
            rare = mixed([(own, 0.8), (word_counts(texts, size), 0.2)], size)
            write_letter_model(folder / LETTERS_FILE, spelling, rare, _LETTER_MODEL_WORDS)

    def _probabilities(self, words: Words) -> Array:
        texts, lists = self.sources.texts(words.text), self.sources.lists(words.lists)
        size = len(self.vocabulary)
        return mixed(
            [(word_counts(texts, size), 1 - sum(share for _, share in lists)), *lists], size
        )

    def write_typing_models(self, lang: str) -> None:
        folder, recipe, script = PACKS / lang, self.script.packs[lang], self.script
        entries = keyed([self.tables[lang]], script.long_letters)
        WordTable.of(entries).save(folder / TABLE_FILE)
        attached = read_entries(WORDS / script.proclitics) if script.proclitics else {}
        manifest = replace(
            self._manifest(lang), prefixes=prefixes_of(entries, attached, script.article)
        )
        manifest.save(folder)
        usage = letter_usage(*Pack(folder).lexicons[0][0].likeliest(50_000), self.alphabet)
        for name, style in recipe.styles.items():
            priors = [
                (styled(read_prior(PRIORS / f"{prior}.tsv"), style.cased, "visual" in prior), share)
                for prior, share in style.priors.items()
            ]
            emission = prior_emission(priors, self.alphabet, usage)
            manifest.styles[name] = Style(
                style.cased,
                glyphs_of(emission),
                f"{lang}/{name}",
                style.kept_misspellings,
                style.implies,
            )
            manifest.save(folder)
            pack, own = Pack(folder), None
            if emission.has_gaps:  # tables of other scripts list exceptions, not ordinary words
                every = WordPairs.of(self.tables.values(), self.alphabet)
                emission = fit_emission(emission, 30, pack, name, every, steps=4)
                own = WordPairs.of([entries], self.alphabet)
            posts = self.sources.posts(style.romanized)
            posts = [posts[at] for at in np.random.default_rng(0).permutation(len(posts))]
            emission = fit_emission(emission, 60, pack, name, own, posts[:_MOST_POSTS], 2, 0.5)
            emission.save(folder / emission_file(name))
        seal(folder, manifest)

    def write_taggers(self) -> None:
        """These learn from all the tables at once, as the emission models align them."""
        packs = {lang: Pack(PACKS / lang) for lang in self.script.packs}
        for lang, tagger in train_taggers(packs).items():
            tagger.save(PACKS / lang / TAGGER_FILE)
            seal(PACKS / lang, replace(packs[lang].manifest, tagger=TAGGER_FILE))

    def learn_from_romanized(self) -> None:
        """Where native text is scarce, the packs convert open romanized text and learn from it."""
        texts = [self.sources.weighted(pack.text) for pack in self.script.packs.values()]
        names = sorted({name for text in texts for name in text if name.startswith(ROMANIZED)})
        for name in names:
            self.sources.convert(name, lang=name.removeprefix(ROMANIZED).partition("-")[0])
        if names:
            self.write_language_models()
            for lang in self.script.packs:
                seal(PACKS / lang, Manifest.load(PACKS / lang))

    def _manifest(self, lang: str) -> Manifest:
        script, recipe = self.script, self.script.packs[lang]
        files = {
            "own": LEXICON_FILE,
            "shared": f"../{SHARED.name}/{self.shared_file}",
            "letters": LETTERS_FILE,
        }
        used = {**recipe.background, **recipe.text, **recipe.lists, "wordfreq:en": 1.0}
        if script.shared:
            used = {**script.shared.text, **script.shared.lists, **used}
        used |= {pattern: 1.0 for style in recipe.styles.values() for pattern in style.romanized}
        return Manifest(
            lang,
            recipe.name,
            script.letters,
            {files[part]: share for part, share in recipe.shares.items()},
            {},
            script.variants,
            recipe.latin,
            script.article,
            long_letters=script.long_letters,
            rewrites=script.rewrites,
            settings=script.settings_of(lang),
            script=script_of(script.letters[-1]),
            names=recipe.names,
            groups=script.groups,
            licence=self.licence,
            sources=[self.sources.credit(name) for name in self.sources.weighted(used)],
        )


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--recipe", "recipe_file", type=Path, default=WORDS.parent / "recipe.toml")
@click.option("--only", multiple=True, help="A step, as a whole build prints them.")
def main(corpus: Path, recipe_file: Path, only: Sequence[str]) -> None:
    """Rebuild the packs in this checkout from CORPUS."""
    threadpool_limits(1, "blas")  # the matrices are small, and one thread sums in one order
    recipe = read_recipe(recipe_file)
    SHARED.mkdir(parents=True, exist_ok=True)

    def wanted(step: str) -> bool:
        if step in only or not only:
            click.echo(f"building {step}", err=True)
        return step in only or not only

    if wanted("latin"):
        write_latin_lexicons(SHARED, recipe.other_languages)
    builders = {name: ScriptBuilder(name, recipe, corpus) for name in recipe.scripts}
    for name, builder in builders.items():
        if wanted(f"{name}-words"):
            builder.write_language_models()
        for lang in filter(wanted, builder.script.packs):
            builder.write_typing_models(lang)
        if builder.script.shared and wanted(f"{name}-tagger"):
            builder.write_taggers()
    if wanted("detector"):
        packs = [Pack(PACKS / lang) for script in recipe.scripts.values() for lang in script.packs]
        write_detector(SHARED, packs, recipe.other_languages)
    for builder in builders.values() if wanted("romanized") else []:
        builder.learn_from_romanized()


if __name__ == "__main__":
    main()
