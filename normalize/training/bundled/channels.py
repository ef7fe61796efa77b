"""Builds the word tables, emission models, taggers and manifests of one script's packs."""

import tomllib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from deroman.models.arrays.ragged import Array
from deroman.models.channel.emission import Emission
from deroman.models.channel.priors import prior_emission, read_prior, styled
from deroman.models.channel.ranker import RANKER_FILE
from deroman.models.channel.tagger import TAGGER_FILE
from deroman.models.estimation.lexicons import letter_usage
from deroman.models.language.automaton import Automaton
from deroman.models.language.similar import SIMILAR_FILE, similar_entries
from deroman.models.language.word_classes import CLASSES_FILE
from deroman.models.language.word_model import ARPA_FILE, VOCABULARY_FILE
from deroman.models.language.word_table import Entries, WordTable, read_entries
from deroman.models.manifest import MANIFEST_FILE, Manifest, School, Style, script_of
from deroman.models.pack import TABLE_FILE, Pack, emission_file
from deroman.normalize.training import emissions
from deroman.normalize.training.bundled.languages import shared_lexicon
from deroman.normalize.training.bundled.rankers import paired_words, write_rankers
from deroman.normalize.training.bundled.recipe import StyleRecipe
from deroman.normalize.training.bundled.sources import Sources
from deroman.normalize.training.bundled.steps import Step
from deroman.normalize.training.emissions import Counts, WordPairs, fit_emission, pair_counts
from deroman.normalize.training.tagging import write_taggers
from deroman.normalize.training.writing import LETTERS_FILE, LEXICON_FILE, keyed, prefixes_of, seal

_MAX_POSTS = 8_000
_SHARED_STRENGTH = 120  # the prior against all the script's tables, as counts for each letter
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
        self._rare = {lang: self._optional(f"rare/{lang}.tsv") for lang in self._tables}
        common = self._optional(self._script.common)
        self._whole = {x: _joined(own, common, self._rare[x]) for x, own in self._entries.items()}
        self._starts: dict[str, Emission] = {}
        # Without their taggers and rankers, which learn from the rest, and with no rare words.
        self.packs = {x: Pack(self._recipe.folder(x), self._manifest(x)) for x in self._tables}
        for lang, pack in self.packs.items():
            pack.table, pack.similar = WordTable.of(self._entries[lang]), WordTable.of({})
        widest = shared_lexicon(sources.script_name) if self._script.shared else LEXICON_FILE
        self._widest_lexicon = [*self.packs.values()][-1].folder / widest

    def steps(self) -> Iterator[Step]:
        for lang, pack in self.packs.items():
            path, table = pack.folder / TABLE_FILE, WordTable.of(self._whole[lang])
            yield Step(f"table:{lang}", partial(table.save, path), [path], [self._whole[lang]])
            for name, style in self._script.packs[lang].styles.items():
                yield from self._emission_steps(pack, name, style)
        tagger = TAGGER_FILE if self._script.tagger else ""
        packs = list(self.packs.values())
        if tagger:
            taught = [self._table_files, [x.folder / emission_file(x.styles[0]) for x in packs]]
            outputs = [pack.folder / tagger for pack in packs]
            make = partial(write_taggers, packs)
            yield Step(f"tagger:{self._sources.script_name}", make, outputs, [taught])
        ranker = RANKER_FILE if self._script.alike else ""
        if ranker:
            yield from self._ranker_steps()
        for lang, pack in self.packs.items():
            manifest = replace(pack.manifest, tagger=tagger, ranker=ranker)
            path = pack.folder / MANIFEST_FILE
            files = [*_files(pack), *(pack.folder / x for x in map(emission_file, pack.styles))]
            files += [pack.folder / x for x in (TABLE_FILE, SIMILAR_FILE, TAGGER_FILE, RANKER_FILE)]
            inputs = [repr(manifest), files]
            yield Step(f"manifest:{lang}", partial(seal, pack.folder, manifest), [path], inputs)

    def _optional(self, name: str | None) -> Entries:
        path = self._recipe.root / "data" / "words" / str(name)
        return keyed(read_entries(path), self._script.long_letters) if path.exists() else {}

    def _ranker_steps(self) -> Iterator[Step]:
        script, packs = self._script, list(self.packs.values())
        for lang, pack in self.packs.items():
            path = pack.folder / SIMILAR_FILE
            inputs = [[x.folder / TABLE_FILE for x in packs], script.alike]
            yield Step(f"similar:{lang}", partial(self._write_similar, path, lang), [path], inputs)
        pairs = {name: x for pack in script.packs.values() for name, x in pack.pairs.items()}
        parts = [[*_files(x), x.folder / TAGGER_FILE, x.folder / SIMILAR_FILE] for x in packs]
        yield Step(
            f"ranker:{self._sources.script_name}",
            partial(write_rankers, self._sources, packs, self._entries, self._rare),
            [pack.folder / RANKER_FILE for pack in packs],
            [self._rare, pairs, script.alike],
            (lambda: [self._sources.originals(*pairs), parts]) if pairs else None,
        )

    def _write_similar(self, path: Path, lang: str) -> None:
        others = [entries for name, entries in self._whole.items() if name != lang]
        WordTable.of(similar_entries(self._whole[lang], others, self._script.alike)).save(path)

    def _emission_steps(self, pack: Pack, name: str, style: StyleRecipe) -> Iterator[Step]:
        start = [list(map(self._prior_file, style.priors)), style.priors, style.cased]
        start += [self._table_files, self._widest_lexicon]
        path, counted = pack.folder / emission_file(name), None
        if names := [*style.romanized, *style.pairs]:
            counted = self._recipe.root / "counts" / "spellings" / f"{pack.lang}-{name}.arrow"
            yield Step(
                f"spellings:{pack.lang}/{name}",
                partial(self._count_spellings, counted, pack, name, style),
                [counted],
                [[self._recipe.source(x).origin for x in names], self._script.letters],
                lambda: [
                    self._sources.originals(*names),
                    [start, style.pairs, _files(pack), repr(replace(pack.manifest, sources=[]))],
                ],
            )
        make = partial(self._write_emission, path, counted, pack.lang, style)
        yield Step(f"emission:{pack.lang}/{name}", make, [path], [start, counted, style.strength])

    def _count_spellings(self, path: Path, pack: Pack, name: str, style: StyleRecipe) -> None:
        """The second E-step on the posts. Its counts are all that later builds need of them."""
        posts = [post for source in style.romanized for post in self._sources.posts(source)]
        posts = [posts[at] for at in np.random.default_rng(0).permutation(len(posts))[:_MAX_POSTS]]

        pairs = {
            x: WordPairs.of([paired_words(self._sources, x)], self._alphabet) for x in style.pairs
        }

        def e_step(emission: Emission) -> Counts:
            parts = [
                (pair_counts(pairs[x], self._alphabet, emission), w) for x, w in style.pairs.items()
            ]
            if posts:
                parts.append(
                    (
                        emissions.text_counts(posts, pack, name, emission, style.min_posterior),
                        _POST_WEIGHT,
                    )
                )
            spelled, inserted = (np.sum([w * x[kind] for x, w in parts], axis=0) for kind in (0, 1))
            return spelled, inserted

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
        used.update(*(x.pairs for x in pack.styles.values()))
        used.update(*(x.pairs for x in script.packs.values()))  # the rankers share weights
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
            prefixes_of(self._entries[lang], attached, script.article, script.apart),
            script.long_letters,
            script.rewrites,
            script.openers,
            pack.endings,
            script.alike,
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
        pack.folder / x for x in (*pack.manifest.lexicons, ARPA_FILE, VOCABULARY_FILE, CLASSES_FILE)
    ]


def _joined(*tables: Entries) -> Entries:
    """The first to have a word keeps it."""
    return {typed: next(x[typed] for x in tables if typed in x) for typed in chain(*tables)}
