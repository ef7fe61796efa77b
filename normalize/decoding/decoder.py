"""Reads posts of one language and style, from their words to the probabilities of the readings."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.emission import Emission
from deroman.models.language.word_table import WordTable
from deroman.models.pack import Pack
from deroman.normalize.adaptation.authors import (
    NO_COUNTS,
    EventCounts,
    expected_counts,
    posteriors,
)
from deroman.normalize.adaptation.prior import Habits
from deroman.normalize.candidates.cache import CandidateCache, Candidates
from deroman.normalize.candidates.generator import Proposer
from deroman.normalize.candidates.search import written_letters
from deroman.normalize.decoding.lattice import Lattice, build_lattice
from deroman.normalize.decoding.rendering import capitals, choose, render
from deroman.normalize.text.batch import NO_AUTHOR, Batch
from deroman.normalize.text.phrases import PhraseFinder
from deroman.normalize.text.tokenizer import Tokenizer, Tokens

_MOST_CANDIDATES = 3_000_000
"""Kept between batches, at about 70 bytes each."""


class Parsed(NamedTuple):
    """Posts with all their possible readings: what stays the same while EM runs."""

    tokens: Tokens
    candidates: Candidates
    lattice: Lattice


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
        self._weights, manner = pack.manifest.weights, pack.manifest.styles[style]
        user_table = user_table or WordTable.of({})
        common = (t for t, p in zip(emission.typed, emission.usual, strict=True) if p > 0.001)
        self.tokenizer = Tokenizer(
            set("".join(common)), manner.glyphs, manner.cased, pack.manifest.long_letters
        )
        self._proposer = Proposer(pack, manner, emission, user_table)
        self._cache = CandidateCache(self._proposer, threads)
        phrases = [*self._proposer.table.phrases(), *user_table.phrases()]
        self._phrases = PhraseFinder(self._proposer.articles, phrases)
        widths = Ragged.of(emission.typed).lengths
        self.habits = Habits(pack, style, emission)
        writes = [bool(text) for text in written_letters(emission, pack.alphabet, manner.slips)]
        self._widths = np.append(np.where(writes, widths, -widths - 1), [1, 1])
        self._upper = capitals(
            "" if manner.cased else pack.alphabet.letters + "".join(pack.alphabet.variants)
        )

    def parse(self, batch: Batch, posts: Array) -> Parsed:
        if self._cache.size > _MOST_CANDIDATES:
            self._cache = CandidateCache(self._proposer, self._threads)
        cache = self._cache
        tokens = self.tokenizer.split(batch, posts)
        keys = self.tokenizer.keys(batch.visible, tokens.start, tokens.end)
        hashes = keys.hashes()
        phrases = self._phrases.find(hashes, tokens.link)
        if len(phrases.token):
            start, end = tokens.start[phrases.token], tokens.end[phrases.token + phrases.span - 1]
            joined = self.tokenizer.keys(batch.visible, start, end)
            joined.data[joined.data == ord("-")] = ord(" ")
            keys, hashes = Ragged.join([keys, joined]), np.concatenate([hashes, joined.hashes()])
        words, candidates = cache.numbers(keys, hashes), cache.snapshot()
        model = self.pack.word_model
        lattice = build_lattice(tokens, words, phrases, candidates, model, self._weights)
        return Parsed(tokens, candidates, lattice)

    def infer(
        self, parsed: Parsed, author: Array, corpus: Array, known: EventCounts = NO_COUNTS
    ) -> tuple[Array, float]:
        tokens, candidates, lattice = parsed
        prior = self.habits.author_prior(corpus)
        return posteriors(lattice, tokens.first, author, candidates.events, prior, known)

    def count(self, parsed: Parsed, author: Array, posterior: Array) -> EventCounts:
        tokens, candidates, lattice = parsed
        size = len(self.habits.keys)
        return expected_counts(lattice, tokens.first, author, candidates.events, posterior, size)

    def totals(self, parsed: Parsed, posterior: Array, posts: int | None = None) -> Array:
        """Each event's expected count in all the posts, or in the first so many."""
        everyone = np.zeros(len(parsed.tokens.posts[:posts]), np.int32)
        counts = self.count(parsed, everyone, posterior)
        return np.bincount(counts.event, counts.amount, len(self.habits.keys)).astype(float)

    def e_step(self, parsed: Parsed, corpus: Array, most_words: int) -> Array:
        """Expected counts under the corpus's model alone, from about `most_words` words."""
        posts = min(int(parsed.tokens.first.searchsorted(most_words)), len(parsed.tokens.posts))
        posterior, _ = self.infer(parsed, np.full(posts, NO_AUTHOR, np.int32), corpus)
        return self.totals(parsed, posterior, posts)

    def write(self, batch: Batch, parsed: Parsed, posterior: Array) -> tuple[Ragged, Array, Array]:
        """The converted posts, whether each changed, and the confidence in each."""
        tokens, candidates, lattice = parsed
        node, confidence = choose(lattice, tokens, candidates, posterior)
        chosen, end = np.where(node < 0, node, lattice.candidate[node]), lattice.end[node]
        return *self.render(batch.text, tokens, chosen, end, candidates), confidence

    def render(
        self, text: Ragged, tokens: Tokens, chosen: Array, end: Array, candidates: Candidates
    ) -> tuple[Ragged, Array]:
        return render(
            text, tokens, chosen, end, candidates, self.tokenizer, self._widths, self._upper
        )
