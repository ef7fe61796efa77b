"""Builds a pack from a user's own material."""

import logging
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from deroman.models.arrays.files import read_lines
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.emission import Emission
from deroman.models.channel.priors import (
    GAP,
    PRIOR_KINDS,
    Rule,
    bundled_priors,
    prior_emission,
    read_prior,
    styled,
    with_rules,
)
from deroman.models.errors import DeromanError
from deroman.models.estimation.lexicons import letter_usage
from deroman.models.language.word_table import Entries, WordTable, read_entries, shares, zipf
from deroman.models.manifest import MANIFEST_FILE, Manifest, Style, script_of
from deroman.models.pack import TABLE_FILE, Pack, emission_file, load_pack
from deroman.models.registry import PACKS, bundled
from deroman.normalize.conversion import Conversion
from deroman.normalize.engine import Engine
from deroman.normalize.evaluation.references import read_references
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.posts import pieces, read_posts
from deroman.normalize.options import Options
from deroman.normalize.text.tokenizer import Tokenizer
from deroman.normalize.training.arpa import Arpa
from deroman.normalize.training.corrections import Corrections
from deroman.normalize.training.decipherment import decipher
from deroman.normalize.training.detector import write_own_detector
from deroman.normalize.training.emissions import (
    WordPairs,
    fit_emission,
    glyphs_of,
    pair_counts,
    text_counts,
)
from deroman.normalize.training.language import add_language, copy_pack, find_letters
from deroman.normalize.training.parallel import Pair, aligned_words
from deroman.normalize.training.validation import Validation, split, validate
from deroman.normalize.training.writing import is_pack_file, keyed, seal

_log = logging.getLogger(__name__)

_STYLE = "trained"
_MIN_SAMPLE = 3000  # words: in fewer, seeing one says little about its frequency
_PACK_STRENGTH = 100  # an extended pack's spellings, as counts for each letter
_PAIR_WEIGHT = 0.2  # against those: at full weight, a sheet's accidents harm other words
_MIN_ALIGNED = 1000  # distinct words, for pairs to say anything of an extended pack's spellings
_PROVEN_WITH_GAPS = "arz"
_MAX_POSTS = 10_000
_MAX_UNNAMED = 0.03  # of a text's letters, for prior files to be a whole way of typing


@dataclass(frozen=True)
class Material:
    native: Sequence[Path] = ()
    arpa: Path | None = None
    romanized: Sequence[Path] = ()
    pairs: Sequence[Path] = ()
    table: Path | None = None
    priors: Sequence[str] = ()  # kinds or files
    extend: str | None = None


def train_pack(
    material: Material,
    folder: Path,
    name: str | None = None,
    force: bool = False,
    report: Callable[[Validation], None] | None = None,
) -> Pack:
    """The folder appears only when the pack is whole.

    When pairs extend a pack, `report` gets the error rates on some that a trial run holds out.
    """
    if not (material.extend or material.native or material.arpa or material.pairs):
        raise DeromanError("give --native text, an --arpa model, --pairs, or a pack to --extend")
    folder = folder.resolve()
    _check_target(folder, force)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        staged, trial = Path(scratch, "pack"), Path(scratch, "trial")
        pairs = [pair for path in material.pairs for pair in _read_pairs(path)]
        _Trainer(material, pairs, staged).train(name, folder.name)
        seen, held_out = split(pairs)
        if report and material.extend and held_out:
            _log.info("training again without %d pairs, to test on them", len(held_out))
            _Trainer(material, seen, trial).train(name, folder.name)
            report(validate(held_out, load_pack(material.extend).folder, trial))
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        staged.rename(folder)
    return Pack(folder)


def _check_target(folder: Path, force: bool) -> None:
    files = list(folder.iterdir()) if folder.is_dir() else [folder] * folder.exists()
    is_pack = all(map(is_pack_file, files)) and folder / MANIFEST_FILE in files
    if (files and not is_pack) or PACKS.resolve() in folder.parents:
        raise DeromanError(f"{folder} holds other things than a pack of yours: name a new folder")
    if files and not force:
        raise DeromanError(f"{folder} already holds a pack: use --force to replace it")


class _Trainer:
    def __init__(self, material: Material, pairs: list[Pair], folder: Path) -> None:
        folder.mkdir()
        self._material, self._folder = material, folder
        self._base = load_pack(material.extend) if material.extend else None
        for prior in material.priors:
            if prior not in PRIOR_KINDS and not Path(prior).is_file():
                raise DeromanError(f"--prior {prior}: neither a file nor {', '.join(PRIOR_KINDS)}")
        self._prior_files = [read_prior(Path(x)) for x in material.priors if x not in PRIOR_KINDS]
        self._keeps_typing = self._base is not None and self._priors_only_add(self._base)
        self._deciphers = False
        self._posts = _read_posts(material.romanized)
        self._sentences, self._references = pairs, [reference for _, reference in pairs]
        self._corrections: Corrections | None = None
        if self._base and self._keeps_typing and pairs:
            engine = Engine(Options(str(self._base.folder), adapt=False))
            self._corrections = corrections = Corrections(engine, pairs)
            self._sentences, self._references = corrections.pairs, corrections.references

    def _priors_only_add(self, base: Pack) -> bool:
        """Whether they leave too many letters out to take the place of the pack's spellings."""
        if not self._material.priors:
            return True
        if len(self._prior_files) < len(self._material.priors):
            return False
        named = {letter for rules in self._prior_files for rule in rules for letter in rule.native}
        letters = base.alphabet.letters
        if not named & {GAP, *letters}:
            raise DeromanError(f"--prior names none of the pack's letters: {letters}")
        usage = _usage(base).sum(axis=(1, 2))[1:]
        return bool(usage[[x not in named for x in letters]].sum() > _MAX_UNNAMED * usage.sum())

    def train(self, name: str | None, default_name: str) -> None:
        manifest = self._language(name, default_name)
        manifest.save(self._folder)
        entries, pairs, learned = self._words(Pack(self._folder))
        WordTable.of(entries).save(self._folder / TABLE_FILE)
        _log.info("fitting the emission model")
        if self._base and self._keeps_typing:
            manifest = self._refit(self._base, manifest, pairs)
        else:
            manifest = self._fit_afresh(manifest, pairs, learned)
        seal(self._folder, manifest)

    def _language(self, name: str | None, default_name: str) -> Manifest:
        material = self._material
        _log.info("counting native words")
        lines = [line for path in material.native for line in read_lines(path)]
        lines += self._references
        arpa = Arpa(material.arpa) if material.arpa else None
        if self._base:
            manifest = copy_pack(self._base, self._folder)
            manifest = replace(manifest, lang=name or manifest.lang)
        else:
            named = [
                rule.native for rules in self._prior_files for rule in rules if rule.native != "+"
            ]
            letters = find_letters([*lines, *(arpa.words[:50_000] if arpa else [])], named)
            manifest = Manifest(name or default_name, name or default_name, letters, {}, {})
            manifest = replace(manifest, script=script_of(letters[-1]))
        if not lines and not arpa:
            return manifest
        return add_language(self._folder, manifest, lines, arpa, not (material.native or arpa))

    def _words(self, pack: Pack) -> tuple[Entries, WordPairs, list[Rule]]:
        """The pack's table, the labelled words that are new, and the spellings seen in pairs."""
        long_letters, path = pack.manifest.long_letters, self._material.table
        entries = pack.table.entries() if self._keeps_typing else {}
        given = keyed(read_entries(path), long_letters) if path else {}
        frequency = {
            typed: zipf(float(rank))
            for table in (entries, given)
            for rank, typed in enumerate(table)
        }
        learned: list[Rule] = []
        aligned: Entries = {}
        if self._sentences:
            _log.info("aligning the pairs")
            known = pack.spellings(pack.styles[0]).to_pylist() if self._keeps_typing else []
            rules = [Rule(*row.values()) for row in known if row["native"]]
            tokenizer = Tokenizer(long_letters=long_letters)
            counted, learned = aligned_words(self._sentences, pack.alphabet, tokenizer, rules)
            words = sum(readings.total() for readings in counted.values())
            aligned = {typed: shares(dict(counted[typed])) for typed in sorted(counted)}
            taught = self._corrections.entries(counted, entries) if self._corrections else aligned
            for typed in taught.keys() - given.keys():
                seen = (counted[typed].total() if typed in counted else 1) / max(words, _MIN_SAMPLE)
                frequency[typed] = max(seen, frequency.get(typed, 0))
            entries |= taught
        # An entry's rank is its weight against staying Latin.
        ranked = sorted((entries | given).items(), key=lambda entry: -frequency[entry[0]])
        if self._corrections:
            weight = _PAIR_WEIGHT * self._corrections.trust
            aligned = {
                typed: {reading: share * weight for reading, share in readings.items()}
                for typed, readings in aligned.items()
                if len(aligned) >= _MIN_ALIGNED
            }
        return dict(ranked), WordPairs.of([aligned | given], pack.alphabet), learned

    def _refit(self, base: Pack, manifest: Manifest, pairs: WordPairs) -> Manifest:
        engine = Engine(Options(str(base.folder), adapt=False))
        if len(base.styles) > 1:
            choice = Conversion(engine, Ragged.of(self._posts)).choice
        else:
            choice = np.zeros(len(self._posts), int)
        styles = dict(manifest.styles)
        for number, (style, typing) in enumerate(manifest.styles.items()):
            prior = base.emission(style)
            for rules in self._prior_files:
                rules = styled(rules, typing.cased, _has_capitals(rules))
                prior = with_rules(prior, rules, base.alphabet, _usage(base))
                added = {rule.typed for rule in rules}.intersection(glyphs_of(prior))
                styles[style] = replace(typing, glyphs=sorted({*styles[style].glyphs, *added}))
            replace(manifest, styles=styles).save(self._folder)
            posts = [self._posts[at] for at in np.flatnonzero(choice == number)]
            self._fit(prior, _PACK_STRENGTH, style, None if number else pairs, posts, 3)
        return replace(manifest, styles=styles)

    def _fit(
        self,
        prior: Emission,
        strength: float,
        style: str,
        pairs: WordPairs | None,
        posts: list[str],
        steps: int,
    ) -> None:
        pack = Pack(self._folder)
        e_steps = [partial(pair_counts, pairs, pack.alphabet)] if pairs and pairs.typed.size else []
        e_steps += [partial(text_counts, posts, pack, style)] if posts else []
        fit_emission(prior, strength, e_steps, steps).save(self._folder / emission_file(style))

    def _fit_afresh(self, manifest: Manifest, pairs: WordPairs, learned: list[Rule]) -> Manifest:
        for path in [*self._folder.glob(emission_file("*")), *self._folder.glob("tagger.*")]:
            path.unlink()
        prior, cased = self._prior(Pack(self._folder), learned)
        styles = {_STYLE: Style(cased, glyphs_of(prior, lone_apostrophe=self._deciphers))}
        manifest = replace(manifest, styles=styles, tagger="", ranker="")
        if prior.has_gaps and not self._base:
            # Unwritten vowels need a wider search. That pack's scoring counts on a word table.
            wide, scoring = bundled()[_PROVEN_WITH_GAPS].settings, manifest.settings.scoring
            manifest = replace(manifest, settings=replace(wide, scoring=scoring))
        if self._deciphers:  # these describe ordinary romanization
            manifest = replace(manifest, prefixes=[], rewrites={}, openers=[], endings=[])
        manifest.save(self._folder)
        self._fit(prior, 10, _STYLE, pairs, self._posts, 6 if self._deciphers else 4)
        _log.info("teaching the language detector")
        alike = write_own_detector(Pack(self._folder))
        return replace(manifest, styles={_STYLE: replace(styles[_STYLE], alike=alike)})

    def _prior(self, pack: Pack, learned: list[Rule]) -> tuple[Emission, bool]:
        kinds = [prior for prior in self._material.priors if prior in PRIOR_KINDS]
        priors = [(rules, 1.0) for rules in self._prior_files]
        for kind in kinds or ["combined"] * (not priors):
            found = bundled_priors(kind, pack.alphabet)
            if not found and kinds and kind != "uniform":
                raise DeromanError(f"there is no {kind} prior for this script: give --prior FILE")
            priors += found
        if learned:
            priors.append((learned, 0.1 if priors else 1.0))
        self._deciphers = not priors
        if self._deciphers:
            if not self._posts:
                raise DeromanError("with no prior to start from, give --romanized text or --pairs")
            _log.info("deciphering")
            words, probabilities = pack.lexicons[0][0].likeliest(50_000)
            priors = [(decipher(self._posts, words, probabilities, pack.alphabet), 1.0)]
        shapes = [_has_capitals(rules) for rules, _ in priors]
        cased = any(shapes) and (_mixes_case(self._posts) if self._posts else all(shapes))
        mixture = [
            (styled(rules, cased, visual), share * (20 if cased and visual else 1))
            for (rules, share), visual in zip(priors, shapes, strict=True)
        ]
        return prior_emission(mixture, pack.alphabet, _usage(pack)), cased


def _usage(pack: Pack) -> Array:
    return letter_usage(*pack.lexicons[0][0].likeliest(50_000), pack.alphabet)


def _has_capitals(rules: Sequence[Rule]) -> bool:
    return any(rule.typed != rule.typed.lower() for rule in rules)


def _mixes_case(posts: Sequence[str]) -> bool:
    """Whether capitals stand inside words, as they do when they are typed for their shape."""
    words = " ".join(posts).split()
    return sum(bool(re.search("[a-z][A-Z]|[A-Z]{2}[a-z]", word)) for word in words) > len(words) / 5


def _read_posts(paths: Sequence[Path]) -> list[str]:
    """An even sample of the files' distinct posts."""
    posts: dict[str, None] = {}
    for path in paths:
        for piece in pieces(path, ReadOptions()):
            for batch in read_posts(piece):
                posts |= dict.fromkeys(filter(None, batch.posts["text"].to_pylist()))
                if len(posts) > 10 * _MAX_POSTS:
                    posts = dict.fromkeys(list(posts)[::2])
        if not posts:
            raise DeromanError(f"{path}: holds no posts")
    return list(posts)[:: len(posts) // _MAX_POSTS + 1]


def _read_pairs(path: Path) -> list[tuple[str, str]]:
    texts, references, _ = read_references(path)
    pairs = [pair for pair in zip(texts, references, strict=True) if all(map(str.strip, pair))]
    if not pairs:
        raise DeromanError(f"{path}: no row has both a text and a reference")
    return pairs
