"""Every way to read a word, apart from its context: by search, by table, or left in Latin."""

import math
import re
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged, offsets_of
from deroman.models.channel.emission import Emission
from deroman.models.language.latin import latin_scores
from deroman.models.language.word_table import LATIN, Found, WordTable, zipf
from deroman.models.manifest import Style
from deroman.models.pack import Pack
from deroman.normalize.candidates.pruning import STAYS, rank
from deroman.normalize.candidates.scorers import Rescorer
from deroman.normalize.candidates.search import Prefix, Readings, Searcher
from deroman.normalize.text.tokenizer import Folding, Tokenizer

_OVERRULES = 40.0
_ODD_CASE = -6.0  # for staying Latin, where capitals are letters


class Proposals(NamedTuple):
    """A row for each candidate, sorted by word."""

    word: Array
    score: Array
    kind: Array
    first_word: Array  # as the word model numbers it; a reading may be several words
    last_word: Array
    fluency: Array  # what a frequent foreign word gains when its neighbour is foreign too
    text: Ragged
    events: Ragged


class Proposer:
    def __init__(self, pack: Pack, style: Style, emission: Emission, user_table: WordTable) -> None:
        manifest = pack.manifest
        self._pack, self._weights, self._user_table = pack, manifest.weights, user_table
        # Tables are caseless, so ours says nothing about words whose capitals are letters.
        self.table = WordTable.of({}) if style.cased else pack.table
        self._caseless = Tokenizer(long_letters=manifest.long_letters) if style.cased else None
        self._unmarked = Folding.of_letters(manifest.variants)
        self._rewrites = [
            (re.compile(f"(?m)^(?:{pattern})$".encode()), word.encode())
            for pattern, word in manifest.rewrites.items()
        ]
        prefixes = []
        for typed, native, share in manifest.prefixes:
            article = manifest.article if native.endswith(manifest.article) else ""
            score = math.log(share)
            score += self._weights.article if typed.endswith(" ") else self._weights.prefix
            prefixes.append(Prefix(typed, native.removesuffix(article), article, score))
        self.articles = sorted({p.typed.strip() for p in prefixes if p.typed.endswith(" ")})
        self._article, self._word_event = Ragged.of([manifest.article]).data, len(emission.letter)
        self._rescorer = Rescorer(pack, emission, prefixes)
        self._searcher = Searcher(emission, pack.alphabet, prefixes, style.slips)

    def propose(self, keys: Ragged) -> Proposals:
        weights = self._weights
        keys = self._rewritten(keys)
        plain = self._caseless.keys_of(keys) if self._caseless else keys
        hashes = plain.hashes()
        is_phrase = np.logical_or.reduceat(keys.data == ord(" "), keys.offsets[:-1])

        latin = latin_scores(plain, self._pack.manifest.latin)
        if self._caseless:
            latin += _ODD_CASE * _has_odd_case(keys)
        fluency = weights.latin_damping * np.maximum(latin - weights.latin_cap, 0)
        latin += weights.latin - fluency
        latin[is_phrase] = -np.inf

        switching = weights.into_latin + weights.out_of_latin
        searched, best = self._search(
            keys, np.maximum(latin + (switching - weights.margin / 2), -400)
        )
        parts = [searched]
        if found := self.table.find(hashes):
            by_rank = np.log(zipf(found.rank)) + weights.table_floor
            floor = np.where(is_phrase[found.word], np.maximum(by_rank, weights.phrase), by_rank)
            parts.append(
                self._listed(found, np.maximum(best[found.word] + weights.table, floor), latin)
            )
        if found := self._user_table.find(hashes):
            parts.append(self._listed(found, _OVERRULES, latin))
        ranked = rank(
            Readings.join(parts), latin, fluency, weights, self._article, self._word_event
        )

        text = ranked.text
        starts = np.concatenate([text.offsets[:-1], ranked.last_start])
        ends = np.concatenate([ranked.first_end, text.offsets[1:]])
        outer = self._pack.word_model.numbers(self._unmarked.keys(text.data, starts, ends))
        fluency = fluency[ranked.word] * (ranked.kind == STAYS)
        return Proposals(
            *ranked[:3], outer[: text.size], outer[text.size :], fluency, text, ranked.events
        )

    def _rewritten(self, keys: Ragged) -> Ragged:
        """Laughter has endless spellings, which patterns reduce to one."""
        if not self._rewrites:
            return keys
        lines = original = keys.each_followed_by(ord("\n")).data.tobytes()
        for pattern, word in self._rewrites:
            lines = pattern.sub(word, lines)
        return keys if lines == original else Ragged.of(lines.decode().split("\n")[:-1])

    def _search(self, keys: Ragged, floors: Array) -> tuple[Readings, Array]:
        """The readings, and each key's best score. What one lexicon finds spares the next work."""
        weights = self._weights
        parts: list[Readings] = []
        best = np.full(keys.size, -np.inf, np.float32)
        for automaton, share in self._pack.lexicons:
            shift, margin = math.log(share), weights.later_margin
            effort = weights.beam, weights.beam_margin, weights.byte_cost
            if len(automaton.links):
                shift, margin = shift + weights.unknown, weights.letters_margin
                effort = (
                    weights.letters_beam,
                    weights.letters_beam_margin,
                    weights.letters_byte_cost,
                )
            part = self._searcher.search(
                keys, automaton, np.maximum(floors, best - margin) - shift, *effort
            )
            if len(part.word) or not parts:
                part.score[:] += shift
                np.maximum.at(best, part.word, part.score)
                parts.append(part)
        found = self._rescorer.rescore(keys, Readings.join(parts))
        np.maximum.at(best, found.word, found.score)
        return found, best

    def _listed(self, found: Found, level: Array | float, latin: Array) -> Readings:
        """A table's native readings. Its readings that stay Latin raise `latin` instead."""
        weights, score, text = self._weights, level + found.log_share, found.reading
        stays = (text.lengths == 1) & (text.data[text.offsets[:-1]] == ord(LATIN))
        if not stays.any():
            return Readings.given(found.word, score, text)
        # Where the table puts Latin first, it means that it wins among native words.
        switching = weights.into_latin + weights.out_of_latin
        raised = score + np.where(found.log_share > math.log(0.5), -switching, weights.latin_rival)
        np.maximum.at(latin, found.word[stays], raised[stays].astype(np.float32))
        rows = (~stays).nonzero()[0]
        return Readings.given(found.word[rows], score[rows], text.take(rows))


def _has_odd_case(keys: Ragged) -> Array:
    """Whether a key has small letters and also a capital after its first letter."""
    small = np.diff(offsets_of((keys.data >= 97) & (keys.data <= 122))[keys.offsets])
    capitals = offsets_of((keys.data >= 65) & (keys.data <= 90))
    odd: Array = (small > 0) & (capitals[keys.offsets[1:]] > capitals[keys.offsets[:-1] + 1])
    return odd
