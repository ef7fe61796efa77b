"""Reads posts of one language and style: from their words to a lattice, and back to text."""

from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged, offsets_of
from deroman.models.channel.emission import Emission
from deroman.models.language.word_table import WordTable
from deroman.models.pack import Pack
from deroman.normalize.adaptation.counts import OWN_STYLE
from deroman.normalize.adaptation.history import History
from deroman.normalize.adaptation.prior import DirichletPrior
from deroman.normalize.candidates.cache import CandidateCache
from deroman.normalize.candidates.generator import CandidateGenerator
from deroman.normalize.candidates.records import EXPLAINED, STAYS, Candidates, Profiles
from deroman.normalize.candidates.respelling import OwnAlphabet, Respeller
from deroman.normalize.candidates.search import written_letters
from deroman.normalize.decoding.best_path import best_path
from deroman.normalize.decoding.confidence import Calibration, post_features
from deroman.normalize.decoding.lattice import Parsed, build_lattice
from deroman.normalize.decoding.punctuation import arabic_marks, with_stand_ins, without_stand_ins
from deroman.normalize.decoding.rendering import Lettering, Path, render
from deroman.normalize.text.batch import NO_AUTHOR, Batch
from deroman.normalize.text.phrases import PhraseFinder, Phrases
from deroman.normalize.text.shapes import NO_CODE, Cues, Shapes, shapes_of
from deroman.normalize.text.tokenizer import APART, Tokenizer, Tokens

_MAX_CANDIDATES = 3_000_000
"""Kept between batches, at about 70 bytes each."""
_FREQUENT_WORD = -5.0  # a digit alone may be a word, if its letter is one with this log probability


class Words(NamedTuple):
    """Some posts' tokens and phrases, looked up."""

    batch: Batch
    tokens: Tokens
    phrases: Phrases
    shapes: Shapes
    numbers: Array  # of each token's word, and after them of each phrase's
    candidates: Candidates
    profiles: Profiles

    def evidence(self) -> Array:
        """For each post: the log odds that it is in the pack's language rather than another."""
        each = self.profiles.evidence[self.numbers[: len(self.tokens.start)]]
        is_repeat = (np.diff(self.numbers[: len(each)]) == 0) & (self.tokens.link[1:] != APART)
        each[1:][is_repeat] = 0
        each = np.where(self.shapes.code > NO_CODE, np.maximum(each, 0), each)
        before = np.concatenate([[0.0], each.cumsum(dtype=np.float64)])
        return np.diff(before[self.tokens.first])

    def flags(self) -> Array:
        flags: Array = self.profiles.flags[self.numbers[: len(self.tokens.start)]]
        flags[self.shapes.code > NO_CODE] |= EXPLAINED
        return flags

    def select(self, wanted: Array) -> "Words":
        """Only the posts that are `wanted`."""
        posts, first, *columns = self.tokens
        kept = wanted.repeat(np.diff(first))
        tokens = Tokens(
            posts[wanted], offsets_of(np.diff(first)[wanted]), *(x[kept] for x in columns)
        )
        whole = kept[self.phrases.token]
        phrases = Phrases(offsets_of(kept)[self.phrases.token[whole]], self.phrases.span[whole])
        shapes = Shapes(*(column[kept] for column in self.shapes))
        numbers = self.numbers[np.concatenate([kept, whole])]
        return self._replace(tokens=tokens, phrases=phrases, shapes=shapes, numbers=numbers)


class Written(NamedTuple):
    """For each post."""

    text: Ragged
    changed: Array
    confidence: Array


class Decoder:
    """`model` takes the place of the style's emission model."""

    def __init__(
        self,
        pack: Pack,
        style: str,
        user_table: WordTable | None = None,
        threads: int = 1,
        model: Emission | OwnAlphabet | None = None,
        arabic_punctuation: bool = False,
    ) -> None:
        self.arabic_punctuation = arabic_punctuation and pack.manifest.script == "arabic"
        self.pack, self._threads, self.is_own = pack, threads, isinstance(model, OwnAlphabet)
        if not isinstance(model, OwnAlphabet):
            model = OwnAlphabet(model or pack.emission(style), "", {})
        self.emission = emission = model.emission
        self.signs = signs = "".join(sign for sign in model.signs if not sign.isdigit())
        typing, user_table = pack.manifest.styles[style], user_table or WordTable.of({})
        self.is_cased = typing.cased
        if self.is_own:  # what is a slip in others' typing may be this writer's letter
            shares = dict(zip(emission.names(pack.alphabet), emission.base, strict=True))
            slips = {k: v for k, v in typing.kept_misspellings.items() if shares.get(k, 0) < 0.2}
            typing = replace(typing, kept_misspellings=slips)
        common = {t for t, p in zip(emission.typed, emission.base, strict=True) if p > 0.001}
        letters = {
            c for typed in emission.typed for c in typed if not c.isdigit() or typed in common
        }
        self._lone_signs = model.signs if self.is_own else self._digit_words()
        self.tokenizer = Tokenizer(
            letters,
            [*typing.glyphs, *signs],
            typing.cased,
            pack.manifest.long_letters,
            alone=self._lone_signs,
            keeps_accents=False,
            has_first_apostrophe=emission.has_gaps and "'" in emission.typed,
        )
        has_digits = typing.cased or any(map(str.isdigit, model.signs))
        has_case = pack.alphabet.letters != pack.alphabet.letters.upper()
        self._cues = Cues(not typing.cased, not has_digits, has_case)
        self._respell = Respeller(model.respellings)
        self._generator = CandidateGenerator(
            pack, typing, emission, user_table, self._respell, self.is_own
        )
        self._cache = CandidateCache(self._generator, threads)
        phrases = [*self._generator.table.phrases, *user_table.phrases]
        self._phrases = PhraseFinder(self._generator.articles, phrases)
        self._calibration = Calibration.of(emission.has_gaps, typing.detected_as)
        schools = {} if self.is_own else typing.schools
        self.prior = DirichletPrior(pack, OWN_STYLE if self.is_own else style, emission, schools)
        # A reading without an alignment has only a word's event, and takes a byte for each letter.
        written = [*written_letters(emission, pack.alphabet, typing.kept_misspellings), "-", "-"]
        self.lettering = Lettering.of(
            "" if typing.cased else pack.alphabet.letters + "".join(pack.alphabet.variants),
            self.tokenizer.folding,
            Ragged.of([*emission.typed, "-", "-"]).lengths,
            np.array(list(map(bool, written))),
        )

    def _digit_words(self) -> str:
        """The digits that some type for a letter that is a frequent word by itself: 9 for я."""
        emission, letters = (
            self.emission,
            Ragged(self.emission.letter, np.arange(len(self.emission.letter) + 1)),
        )
        is_word = self.pack.lexicons[0][0].log_probabilities(letters) > _FREQUENT_WORD
        likely = (is_word & (emission.base > 0.005)).nonzero()[0].tolist()
        return "".join(
            x for x in (emission.typed[at] for at in likely) if len(x) == 1 and x.isdigit()
        )

    def lone_sign_users(self, batch: Batch, posts: Array, author: Array, history: History) -> Array:
        """For each of `posts`, whether its author types such a digit inside words too."""
        is_typed = any((batch.visible == ord(digit)).any() for digit in self._lone_signs)
        if not is_typed or author.max(initial=NO_AUTHOR) == NO_AUTHOR:
            return np.zeros(len(posts), bool)
        data, uses = batch.visible, np.zeros(author.max() + 2)
        for digit in self._lone_signs:
            at = (data == ord(digit)).nonzero()[0]
            before, after = data[at - 1], data[at + 1]
            is_letter = [(ord("a") <= x) & (x <= ord("z")) for x in (before, after)]
            is_number = [(ord("0") <= x) & (x <= ord("9")) for x in (before, after)]
            at = at[np.logical_or(*is_letter) & ~np.logical_or(*is_number)]
            np.add.at(uses, author[batch.text.offsets.searchsorted(at, "right") - 1], 1)
        known = history.rows(
            [key for key in self.prior.keys if key[3] and key[3] in self._lone_signs]
        )
        uses += np.bincount(known.author, known.amount, len(uses))[: len(uses)]
        uses[NO_AUTHOR] = 0
        users: Array = uses[author[posts]] >= 1.5
        return users

    def look_up(self, batch: Batch, posts: Array, alone: Array | None = None) -> Words:
        """`alone` marks the posts in which a sign by itself may be a word."""
        if self._cache.size > _MAX_CANDIDATES:
            self._cache = CandidateCache(self._generator, self._threads)
        tokens, folding = self.tokenizer.split(batch, posts, alone), self.tokenizer.folding
        keys = folding.keys(batch.visible, tokens.start, tokens.end)
        hashes = keys.hashes()
        shapes = shapes_of(batch, tokens, hashes, self._cues)
        phrases = self._phrases.find(
            self._respell(keys).hashes() if self.is_own else hashes, tokens.link
        )
        if len(phrases.token):
            start, end = tokens.start[phrases.token], tokens.end[phrases.token + phrases.span - 1]
            joined = folding.keys(batch.visible, start, end)
            joined.data[joined.data == ord("-")] = ord(" ")
            keys, hashes = Ragged.join([keys, joined]), np.concatenate([hashes, joined.hashes()])
        return Words(batch, tokens, phrases, shapes, *self._cache.look_up(keys, hashes))

    def without_search(self) -> "Decoder":
        """A copy that can only go on with words already looked up, and so needs little memory."""
        light = copy(self)
        del light.emission, light.tokenizer, light._generator, light._cache, light._phrases
        return light

    def parse(self, words: Words) -> Parsed:
        model, weights = self.pack.word_model, self.pack.settings.scoring
        _, tokens, phrases, shapes, numbers, candidates, _ = words
        lattice = build_lattice(tokens, numbers, phrases, shapes, candidates, model, weights)
        return Parsed(tokens, candidates, lattice)

    def write(self, batch: Batch, parsed: Parsed, posterior: Array) -> Written:
        tokens, candidates, lattice = parsed
        node = best_path(lattice, posterior)
        path = Path(np.where(node < 0, node, lattice.candidate[node]), lattice.end[node])
        features = post_features(lattice, tokens.first, candidates, posterior, node)
        confidence = self._calibration.confidences(features)
        if self.arabic_punctuation:
            heads = (node >= 0).nonzero()[0]
            kept = candidates.kind[path.candidate[heads]] >= STAYS
            batch = with_stand_ins(batch, arabic_marks(batch, tokens, heads, kept))
            text, changed = render(batch, tokens, path, candidates, self.lettering)
            return Written(without_stand_ins(text), changed, confidence)
        return Written(*render(batch, tokens, path, candidates, self.lettering), confidence)
