"""Reads posts of one language and style: from their words to a lattice, and back to text."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.emission import Emission
from deroman.models.language.word_table import WordTable
from deroman.models.pack import Pack
from deroman.normalize.adaptation.prior import DirichletPrior
from deroman.normalize.candidates.cache import CandidateCache
from deroman.normalize.candidates.generator import CandidateGenerator
from deroman.normalize.candidates.search import written_letters
from deroman.normalize.decoding.best_path import best_path
from deroman.normalize.decoding.confidence import confidences
from deroman.normalize.decoding.lattice import Parsed, build_lattice
from deroman.normalize.decoding.rendering import Lettering, Path, render
from deroman.normalize.text.batch import Batch
from deroman.normalize.text.phrases import PhraseFinder
from deroman.normalize.text.tokenizer import Tokenizer

_MAX_CANDIDATES = 3_000_000
"""Kept between batches, at about 70 bytes each."""


class Written(NamedTuple):
    """For each post."""

    text: Ragged
    changed: Array
    confidence: Array


class Decoder:
    def __init__(
        self,
        pack: Pack,
        style: str,
        user_table: WordTable | None = None,
        threads: int = 1,
        emission: Emission | None = None,
    ) -> None:
        self.pack, self.style, self._threads = pack, style, threads
        self.emission = emission = emission or pack.emission(style)
        typing, user_table = pack.manifest.styles[style], user_table or WordTable.of({})
        common = (t for t, p in zip(emission.typed, emission.base, strict=True) if p > 0.001)
        self.tokenizer = Tokenizer(
            set("".join(common)), typing.glyphs, typing.cased, pack.manifest.long_letters
        )
        self._generator = CandidateGenerator(pack, typing, emission, user_table)
        self._cache = CandidateCache(self._generator, threads)
        phrases = [*self._generator.table.phrases(), *user_table.phrases()]
        self._phrases = PhraseFinder(self._generator.articles, phrases)
        self.prior = DirichletPrior(pack, style, emission)
        # A reading without an alignment has only a word's event, and takes a byte for each letter.
        written = [*written_letters(emission, pack.alphabet, typing.kept_misspellings), "-", "-"]
        self.lettering = Lettering.of(
            "" if typing.cased else pack.alphabet.letters + "".join(pack.alphabet.variants),
            self.tokenizer.folding.stretch,
            Ragged.of([*emission.typed, "-", "-"]).lengths,
            np.array(list(map(bool, written))),
        )

    def parse(self, batch: Batch, posts: Array) -> Parsed:
        if self._cache.size > _MAX_CANDIDATES:
            self._cache = CandidateCache(self._generator, self._threads)
        tokens, folding = self.tokenizer.split(batch, posts), self.tokenizer.folding
        keys = folding.keys(batch.visible, tokens.start, tokens.end)
        hashes = keys.hashes()
        phrases = self._phrases.find(hashes, tokens.link)
        if len(phrases.token):
            start, end = tokens.start[phrases.token], tokens.end[phrases.token + phrases.span - 1]
            joined = folding.keys(batch.visible, start, end)
            joined.data[joined.data == ord("-")] = ord(" ")
            keys, hashes = Ragged.join([keys, joined]), np.concatenate([hashes, joined.hashes()])
        words, candidates = self._cache.look_up(keys, hashes)
        model, weights = self.pack.word_model, self.pack.settings.scoring
        lattice = build_lattice(tokens, words, phrases, candidates, model, weights)
        return Parsed(tokens, candidates, lattice)

    def write(self, batch: Batch, parsed: Parsed, posterior: Array) -> Written:
        tokens, candidates, lattice = parsed
        node = best_path(lattice, posterior)
        path = Path(np.where(node < 0, node, lattice.candidate[node]), lattice.end[node])
        confidence = confidences(lattice, tokens.first, candidates.score, posterior, node)
        return Written(*render(batch.text, tokens, path, candidates, self.lettering), confidence)
