"""Builds the word tables, emission models, taggers and manifests of one script's packs."""

import tomllib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from deroman.models.arrays.ragged import Array
from deroman.models.channel.emission import Emission
from deroman.models.channel.priors import prior_emission, read_prior, styled
from deroman.models.channel.tagger import TAGGER_FILE
from deroman.models.estimation.lexicons import letter_usage
from deroman.models.language.automaton import Automaton
from deroman.models.language.word_model import ARPA_FILE, VOCABULARY_FILE
from deroman.models.language.word_table import WordTable, read_entries
from deroman.models.manifest import MANIFEST_FILE, Manifest, School, Style, script_of
from deroman.models.pack import TABLE_FILE, Pack, emission_file
from deroman.normalize.training import emissions
from deroman.normalize.training.bundled.languages import shared_lexicon
from deroman.normalize.training.bundled.recipe import StyleRecipe
from deroman.normalize.training.bundled.sources import Sources
from deroman.normalize.training.bundled.steps import Step
from deroman.normalize.training.emissions import Counts, WordPairs, fit_emission, pair_counts
from deroman.normalize.training.tagging import write_taggers
from deroman.normalize.training.writing import LETTERS_FILE, LEXICON_FILE, keyed, prefixes_of, seal

_MAX_POSTS = 8_000
_SHARED_STRENGTH = 30  # the prior against all the script's tables, as counts for each letter
_POST_WEIGHT = 0.5  # of a word that the model read, against one from a table


class ChannelModels:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._recipe, self._script = sources, sources.recipe, sources.script
        self._alphabet = sources.alphabet
        self._table_files = list(map(sources.file, sources.tables))
        self._tables = dict(
            zip(self._script.packs, map(read_entries, self._table_files), strict=True)
        )
        self._entries = {x: keyed(t, self._script.long_letters) for x, t in self._tables.items()}
        self._starts: dict[str, Emission] = {}
        # Without their taggers, which learn from the emission models.
        self.packs = {x: Pack(self._recipe.folder(x), self._manifest(x)) for x in self._tables}
        widest = shared_lexicon(sources.script_name) if self._script.shared else LEXICON_FILE
        self._widest_lexicon = [*self.packs.values()][-1].folder / widest

    def steps(self) -> Iterator[Step]:
        for lang, pack in self.packs.items():
            path, table = pack.folder / TABLE_FILE, WordTable.of(self._entries[lang])
            yield Step(f"table:{lang}", partial(table.save, path), [path], [self._entries[lang]])
            for name, style in self._script.packs[lang].styles.items():
                yield from self._emission_steps(pack, name, style)
        tagger = TAGGER_FILE if self._script.tagger else ""
        packs = list(self.packs.values())
        if tagger:
            taught = [x.folder / f for x in packs for f in (TABLE_FILE, emission_file(x.styles[0]))]
            outputs = [pack.folder / tagger for pack in packs]
            make = partial(write_taggers, packs)
            yield Step(f"tagger:{self._sources.script_name}", make, outputs, [taught])
        for lang, pack in self.packs.items():
            manifest, path = replace(pack.manifest, tagger=tagger), pack.folder / MANIFEST_FILE
            files = [*_files(pack), *(pack.folder / x for x in map(emission_file, pack.styles))]
            inputs = [repr(manifest), files, tagger and pack.folder / tagger]
            yield Step(f"manifest:{lang}", partial(seal, pack.folder, manifest), [path], inputs)

    def _emission_steps(self, pack: Pack, name: str, style: StyleRecipe) -> Iterator[Step]:
        start = [list(map(self._prior_file, style.priors)), style.priors, style.cased]
        start += [self._table_files, self._widest_lexicon]
        path, counted = pack.folder / emission_file(name), None
        if style.romanized:
            counted = self._recipe.root / "counts" / "spellings" / f"{pack.lang}-{name}.arrow"
            yield Step(
                f"spellings:{pack.lang}/{name}",
                partial(self._count_spellings, counted, pack, name, style),
                [counted],
                [[self._recipe.source(x).origin for x in style.romanized], self._script.letters],
                lambda: [
                    self._sources.originals(*style.romanized),
                    [start, _files(pack), repr(replace(pack.manifest, sources=[]))],
                ],
            )
        make = partial(self._write_emission, path, counted, pack.lang, style)
        yield Step(f"emission:{pack.lang}/{name}", make, [path], [start, counted, style.strength])

    def _count_spellings(self, path: Path, pack: Pack, name: str, style: StyleRecipe) -> None:
        """The second E-step on the posts. Its counts are all that later builds need of them."""
        posts = [post for source in style.romanized for post in self._sources.posts(source)]
        posts = [posts[at] for at in np.random.default_rng(0).permutation(len(posts))[:_MAX_POSTS]]

        def e_step(emission: Emission) -> Counts:
            spelled, inserted = emissions.text_counts(
                posts, pack, name, emission, style.min_posterior
            )
            return _POST_WEIGHT * spelled, _POST_WEIGHT * inserted

        e_steps = [*self._own_table(pack.lang, style), e_step]
        emission = fit_emission(self._start(style), style.strength, e_steps, 1, min_probability=0)
        emissions.save_counts(path, e_step(emission), emission, self._alphabet)

    def _write_emission(
        self, path: Path, counted: Path | None, lang: str, style: StyleRecipe
    ) -> None:
        e_steps = self._own_table(lang, style)
        e_steps += [partial(emissions.load_counts, counted, self._alphabet)] if counted else []
        fit_emission(self._start(style), style.strength, e_steps, 2).save(path)

    def _own_table(self, lang: str, style: StyleRecipe) -> list[Callable[[Emission], Counts]]:
        """Tables teach only a script with gaps: elsewhere they list exceptions."""
        if not self._start(style).has_gaps:
            return []
        pairs = WordPairs.of([self._entries[lang]], self._alphabet)
        return [partial(pair_counts, pairs, self._alphabet)]

    def _start(self, style: StyleRecipe) -> Emission:
        """The prior, fitted to all the script's tables. Packs with equal priors share the work."""
        key = repr((style.priors, style.cased))
        if key not in self._starts:
            words = Automaton.load(self._widest_lexicon).likeliest(50_000)
            emission = self._prior(style, letter_usage(*words, self._alphabet))
            if emission.has_gaps:
                pairs = WordPairs.of(self._tables.values(), self._alphabet)
                e_step = partial(pair_counts, pairs, self._alphabet)
                emission = fit_emission(emission, _SHARED_STRENGTH, [e_step], 4)
            self._starts[key] = emission
        return self._starts[key]

    def _prior_file(self, name: str) -> Path:
        return self._recipe.root / "data" / "priors" / f"{name}.tsv"

    def _prior(self, style: StyleRecipe, usage: Array | None = None) -> Emission:
        priors = [
            (styled(read_prior(self._prior_file(name)), style.cased, "visual" in name), share)
            for name, share in style.priors.items()
        ]
        even = np.ones((len(self._alphabet) + 1, 1, 1))
        return prior_emission(priors, self._alphabet, even if usage is None else usage)

    def _schools(self, style: StyleRecipe) -> dict[str, School]:
        path = self._recipe.root / "data" / "schools" / f"{style.schools}.toml"
        listed = tomllib.loads(path.read_text("utf-8")) if style.schools else {}
        return {name: School(**fields) for name, fields in listed.items()}

    def _manifest(self, lang: str) -> Manifest:
        script, pack = self._script, self._script.packs[lang]
        shared = shared_lexicon(self._sources.script_name)
        files = {"own": LEXICON_FILE, "shared": shared, "letters": LETTERS_FILE}
        styles = {
            name: Style(
                style.cased,
                emissions.glyphs_of(self._prior(style)),
                f"{lang}/{name}" if self._recipe.other_languages else "",
                kept_misspellings=style.kept_misspellings,
                schools=self._schools(style),
            )
            for name, style in pack.styles.items()
        }
        used = {"wordfreq:en", *(x for style in pack.styles.values() for x in style.romanized)}
        used.update(*(x.text | x.lists | x.background for x in (pack, script.shared or pack)))
        words = self._recipe.root / "data" / "words"
        attached = read_entries(words / script.proclitics) if script.proclitics else {}
        return Manifest(
            lang,
            pack.name,
            script.letters,
            {files[part]: share for part, share in pack.shares.items()},
            styles,
            script.variants,
            pack.latin,
            script.article,
            prefixes_of(self._entries[lang], attached, script.article),
            script.long_letters,
            script.rewrites,
            settings=script.settings_of(lang),
            script=script_of(script.letters[-1]),
            names=pack.names,
            groups=script.groups,
            licence=self._recipe.licence,
            sources=[
                {"source": name, **self._recipe.source(name).model_dump(exclude_defaults=True)}
                for name in sorted(used)
            ],
        )


def _files(pack: Pack) -> list[Path]:
    """The parts that its emission models do not change."""
    return [
        pack.folder / x for x in (*pack.manifest.lexicons, TABLE_FILE, ARPA_FILE, VOCABULARY_FILE)
    ]
