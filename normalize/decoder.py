"""Reads posts of one language and style, from their words to the probabilities of the readings."""

from typing import NamedTuple

import numpy as np

from deroman.models.emission import Emission
from deroman.models.pack import Pack
from deroman.models.ragged import Array, Index, Ragged, offsets_of, ranges
from deroman.models.word_table import LONGEST_PHRASE, WordTable
from deroman.normalize.batch import NO_AUTHOR, Batch
from deroman.normalize.candidates import CandidateCache, Candidates
from deroman.normalize.inference import NO_COUNTS, EventCounts, expected_counts, posteriors
from deroman.normalize.lattice import Lattice, Phrases, build_lattice
from deroman.normalize.proposals import Proposer
from deroman.normalize.rendering import capitals, choose, render
from deroman.normalize.tokens import APART, Tokenizer, Tokens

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
        self._proposer = Proposer(pack, emission, user_table)
        self._cache = CandidateCache(self._proposer, threads)
        self._tables = [pack.table, user_table]
        openers = [*self._proposer.articles, *(x for t in self._tables for x in t.phrase_openers())]
        self._openers = Index(Ragged.of(openers).hashes())  # the articles are numbered first
        widths = Ragged.of(emission.typed).lengths
        self._widths = np.where(emission.letter > 0, widths, -widths - 1)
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
        opening, spans, phrase_keys = self._phrases(tokens, keys, hashes)
        if len(opening):
            keys = Ragged.join([keys, phrase_keys])
            hashes = np.concatenate([hashes, phrase_keys.hashes()])
        words = cache.numbers(keys, hashes)
        candidates, count = cache.snapshot(), len(tokens.start)
        phrases = Phrases(opening, spans, words[count:])
        model = self.pack.word_model
        lattice = build_lattice(tokens, words[:count], phrases, candidates, model, self._weights)
        return Parsed(tokens, candidates, lattice)

    def _phrases(self, tokens: Tokens, keys: Ragged, hashes: Array) -> tuple[Array, Array, Ragged]:
        """The longest set phrase from each token on, or else an article with its next word."""
        opener = self._openers.find(hashes)
        at = (opener >= 0).nonzero()[0]
        if not len(at):
            return at, at, keys
        goes_on = np.concatenate([tokens.link != APART, np.zeros(LONGEST_PHRASE, bool)])
        spans = np.zeros(len(at), np.int64)
        rows = np.arange(len(at))
        for span in range(2, LONGEST_PHRASE + 1):
            rows = rows[goes_on[at[rows] + span - 1]]
            if not len(rows):
                break
            joined = _joined(keys, at[rows], np.full(len(rows), span)).hashes()
            known = (opener[at[rows]] < len(self._proposer.articles)) & (span == 2)
            for table in self._tables:
                known |= table.index.find(joined) >= 0
            spans[rows[known]] = span
        at, spans = at[spans > 0], spans[spans > 0]
        return at, spans, _joined(keys, at, spans)

    def corpus_model(self, counts: Array) -> Array:
        """The M-step: each event's probability given its letter, drawn toward the pack's."""
        usual, letter = self.emission.usual, self.emission.letter
        strength = self._weights.corpus_strength
        model: Array = (counts + strength * usual) / (np.bincount(letter, counts) + strength)[
            letter
        ]
        return model

    def infer(
        self, parsed: Parsed, author: Array, corpus: Array, known: EventCounts = NO_COUNTS
    ) -> tuple[Array, float]:
        tokens, candidates, lattice = parsed
        strength = self._weights.author_strength
        return posteriors(
            lattice, tokens.first, author, candidates.events, self.emission, corpus, strength, known
        )

    def count(self, parsed: Parsed, author: Array, posterior: Array) -> EventCounts:
        tokens, candidates, lattice = parsed
        size = len(self.emission.letter)
        return expected_counts(lattice, tokens.first, author, candidates.events, posterior, size)

    def totals(self, parsed: Parsed, posterior: Array, posts: int | None = None) -> Array:
        """Each event's expected count in all the posts, or in the first so many."""
        everyone = np.zeros(len(parsed.tokens.posts[:posts]), np.int32)
        counts = self.count(parsed, everyone, posterior)
        return np.bincount(counts.event, counts.amount, len(self.emission.letter)).astype(float)

    def e_step(self, parsed: Parsed, corpus: Array, most_words: int) -> Array:
        """Expected counts under the corpus's model alone, from about `most_words` words."""
        posts = min(int(parsed.tokens.first.searchsorted(most_words)), len(parsed.tokens.posts))
        posterior, _ = self.infer(parsed, np.full(posts, NO_AUTHOR, np.int32), corpus)
        return self.totals(parsed, posterior, posts)

    def write(self, batch: Batch, parsed: Parsed, posterior: Array) -> tuple[Ragged, Array, Array]:
        """The converted posts, whether each changed, and the confidence in each."""
        tokens, candidates, lattice = parsed
        node, confidence = choose(lattice, tokens, posterior)
        chosen, end = np.where(node < 0, node, lattice.candidate[node]), lattice.end[node]
        return *self.render(batch.text, tokens, chosen, end, candidates), confidence

    def render(
        self, text: Ragged, tokens: Tokens, chosen: Array, end: Array, candidates: Candidates
    ) -> tuple[Ragged, Array]:
        return render(
            text, tokens, chosen, end, candidates, self.tokenizer, self._widths, self._upper
        )


def _joined(keys: Ragged, first: Array, spans: Array) -> Ragged:
    """Runs of keys with a space between each two."""
    rows = ranges(first, spans)
    lengths = keys.offsets[rows + 1] - keys.offsets[rows] + 1
    padded = Ragged(np.append(keys.data, np.uint8(0)), keys.offsets).spans(
        keys.offsets[rows], lengths
    )
    padded.data[padded.offsets[1:] - 1] = ord(" ")
    bounds = padded.offsets[offsets_of(spans)]
    return padded.spans(bounds[:-1], np.diff(bounds) - 1)
