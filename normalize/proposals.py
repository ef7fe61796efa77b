"""Every way to read a word, apart from its context: by search, by table, or left in Latin."""

import math
import re
from typing import NamedTuple

import numpy as np

from deroman.models.emission import Emission
from deroman.models.foreign import latin_scores
from deroman.models.pack import Pack
from deroman.models.ragged import Array, Index, Ragged
from deroman.models.word_model import UNKNOWN
from deroman.models.word_table import JOINS, LATIN, Found, WordTable, zipf
from deroman.normalize.rescoring import Rescorer
from deroman.normalize.search import Prefix, Readings, Searcher
from deroman.normalize.tokens import Tokenizer

NATIVE, STAYS, PROCLITIC, ARTICLE = range(4)
"""Kinds of candidate. The last two are written together with a native word that follows."""

_OVERRULES = 40.0
_BYTE_COST = 0.5


class Proposals(NamedTuple):
    """A row for each candidate, sorted by word and then best first."""

    word: Array
    score: Array
    kind: Array
    first_word: Array  # in the word model's vocabulary; a reading may be several words
    last_word: Array
    fluency: Array  # what a frequent foreign word gains when its neighbour is foreign too
    text: Ragged
    events: Ragged


class Proposer:
    def __init__(self, pack: Pack, emission: Emission, user_table: WordTable) -> None:
        self._pack, self._weights, self._user_table = pack, pack.manifest.weights, user_table
        manifest = pack.manifest
        self.caseless = Tokenizer(long_letters=manifest.long_letters)
        self._rewrites = [
            (re.compile(f"(?m)^(?:{pattern})$".encode()), word.encode())
            for pattern, word in manifest.rewrites.items()
        ]
        prefixes = []
        for typed, native, share in manifest.prefixes:
            article = manifest.article if native.endswith(manifest.article) else ""
            bonus = self._weights.article if typed.endswith(" ") else self._weights.prefix
            prefixes.append(
                Prefix(typed, native.removesuffix(article), article, math.log(share) + bonus)
            )
        self.articles = sorted({p.typed.strip() for p in prefixes if p.typed.endswith(" ")})
        self._rescorer = Rescorer(pack, emission, prefixes)
        self._searcher = Searcher(emission, pack.alphabet, prefixes)

    def propose(self, keys: Ragged) -> Proposals:
        weights = self._weights
        keys = self._rewritten(keys)
        plain = self.caseless.keys_of(keys)
        hashes = plain.hashes()
        is_phrase = np.zeros(keys.size, bool)
        is_phrase[keys.offsets.searchsorted((keys.data == 32).nonzero()[0], "right") - 1] = True

        latin = latin_scores(plain, self._pack.manifest.latin)
        fluency = weights.latin_damping * np.maximum(latin - weights.latin_cap, 0)
        latin += weights.latin - fluency
        latin[is_phrase] = -np.inf
        switching = weights.into_latin + weights.out_of_latin
        searched = self._search(keys, np.maximum(latin + (switching - weights.margin / 2), -400))
        best = _best_of_each(searched, keys.size)

        found = self._pack.table.find(hashes)
        level = np.maximum(
            best[found.word] + weights.table, np.log(zipf(found.rank)) + weights.table_floor
        )
        level[is_phrase[found.word]] = np.maximum(level[is_phrase[found.word]], weights.phrase)
        listed = _listed(found, level, latin, switching)
        overruling = _listed(self._user_table.find(hashes), _OVERRULES, latin, switching)
        native = _merged(Readings.join([searched, listed, overruling]))

        best = _best_of_each(native, keys.size)
        rank = np.arange(len(native.word)) - native.word.searchsorted(native.word)
        bar = np.maximum(best, latin + switching) - weights.margin
        native = native.take(
            ((native.score >= bar[native.word]) & (rank < weights.readings)).nonzero()[0]
        )
        stays = ((latin + fluency > best - weights.margin) & (latin > -np.inf)).nonzero()[0]
        return self._described(native, stays, latin[stays], fluency[stays])

    def _rewritten(self, keys: Ragged) -> Ragged:
        """Laughter has endless spellings, which patterns reduce to one."""
        if not self._rewrites:
            return keys
        lines = np.insert(keys.data, keys.offsets[1:], 10).tobytes()
        for pattern, word in self._rewrites:
            lines = pattern.sub(word, lines)
        data = np.frombuffer(lines, np.uint8)
        ends = (data == 10).nonzero()[0]
        return Ragged(data[data != 10], np.concatenate([[0], ends - np.arange(len(ends))]))

    def _search(self, keys: Ragged, floors: Array) -> Readings:
        """Search each lexicon in turn: what one finds spares the next most of its work."""
        weights, parts = self._weights, []
        for automaton, share in self._pack.lexicons:
            shift = np.float32(math.log(share) + weights.unknown * bool(len(automaton.links)))
            floors = (floors - shift).astype(np.float32)
            part = self._searcher.search(
                keys, automaton, floors, weights.beam, weights.margin, _BYTE_COST
            )
            floors += shift
            parts.append(part._replace(score=part.score + shift))
        return self._rescorer.rescore(keys, Readings.join(parts))

    def _described(self, native: Readings, stays: Array, latin: Array, fluency: Array) -> Proposals:
        text, count = native.text, len(native.word)
        joins = text.data[text.offsets[1:] - 1] == ord(JOINS)
        text = text.spans(text.offsets[:-1], text.lengths - joins)
        kind = np.concatenate([joins * PROCLITIC, np.full(len(stays), STAYS)]).astype(np.uint8)
        article = self._pack.manifest.article
        if article and joins.any():
            rows = joins.nonzero()[0]
            kind[rows[[word.endswith(article) for word in text.take(rows).to_list()]]] = ARTICLE
        outer_words = np.full((2, len(kind)), UNKNOWN, np.int32)
        outer_words[:, :count] = self._outer_words(self._pack.alphabet.fold(text))
        nothing = Ragged(np.empty(0, np.uint8), np.zeros(len(stays) + 1, np.int64))
        every = Readings.join([native._replace(text=text), Readings.given(stays, latin, nothing)])
        order = np.lexsort((-every.score, every.word))
        every = every.take(order)
        fluency = np.concatenate([np.zeros(count, np.float32), fluency])[order]
        first_word, last_word = outer_words[:, order]
        return Proposals(
            every.word,
            every.score,
            kind[order],
            first_word,
            last_word,
            fluency,
            every.text,
            every.events,
        )

    def _outer_words(self, text: Ragged) -> tuple[Array, Array]:
        model = self._pack.word_model
        first = model.numbers(text)
        spaces = (text.data == 32).nonzero()[0]
        if not len(spaces):
            return first, first
        last, rows = first.copy(), text.offsets.searchsorted(spaces, "right") - 1
        last[rows] = model.numbers(text.spans(spaces + 1, text.offsets[rows + 1] - spaces - 1))
        spaces, rows = spaces[::-1], rows[::-1]
        first[rows] = model.numbers(text.spans(text.offsets[rows], spaces - text.offsets[rows]))
        return first, last


def _best_of_each(readings: Readings, words: int) -> Array:
    best = np.full(words, -np.inf, np.float32)
    np.maximum.at(best, readings.word, readings.score)
    return best


def _listed(found: Found, level: Array | float, latin: Array, switching: float) -> Readings:
    """A table's native readings. Its readings that stay Latin raise `latin` instead."""
    score = level + found.log_share
    text = found.reading
    stays = (text.lengths == 1) & (text.data[text.offsets[:-1]] == ord(LATIN))
    # Where the table puts Latin first, it means that it wins among native words.
    raised = (score - switching * (found.log_share > math.log(0.5)))[stays]
    latin[found.word[stays]] = np.maximum(latin[found.word[stays]], raised)
    rows = (~stays).nonzero()[0]
    return Readings.given(found.word[rows], score[rows], text.take(rows))


def _merged(readings: Readings) -> Readings:
    """Sum the scores of equal readings of a word, keeping the best alignment; sort best first."""
    if not len(readings.word):
        return readings
    order = np.lexsort((-readings.score, readings.events.lengths == 0))
    same, firsts = Index().add((readings.text.hashes() + readings.word)[order])
    total = np.log(np.bincount(same, np.exp(readings.score[order].astype(np.float64))))
    ranked = np.lexsort((-total, readings.word[order[firsts]]))
    return readings.take(order[firsts[ranked]])._replace(score=total[ranked].astype(np.float32))
