"""Every way to read a word, apart from its context: by search, by table, or left in Latin."""

import math
import re

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged, offsets_of, row_sums
from deroman.models.channel.emission import Emission
from deroman.models.language.latin import latin_scores
from deroman.models.language.word_model import BOUNDARY
from deroman.models.language.word_table import LATIN, TableRows, WordTable, zipf
from deroman.models.manifest import Style
from deroman.models.pack import Pack
from deroman.normalize.candidates.affixes import Endings, ForeignStems
from deroman.normalize.candidates.guide import NO_GUIDE, Guides
from deroman.normalize.candidates.profiles import IS_LETTER, profiles_of
from deroman.normalize.candidates.pruning import Latin, prune
from deroman.normalize.candidates.ranking import Rivals, Searched, reranked, rivals_of
from deroman.normalize.candidates.records import (
    STAYS,
    Candidates,
    Profiles,
    Readings,
)
from deroman.normalize.candidates.respelling import Respeller
from deroman.normalize.candidates.scorers import SCORERS, Context
from deroman.normalize.candidates.search import Effort, Searcher, prefixes_of
from deroman.normalize.text.tokenizer import Tokenizer

_OVERRULES = 40.0  # the score of a user's own reading
_NUMBER = -1.5  # for staying as typed, of a sign that stands alone
_ODD_CASE = -6.0  # for staying Latin, where capitals are letters


class CandidateGenerator:
    def __init__(
        self,
        pack: Pack,
        style: Style,
        emission: Emission,
        user_table: WordTable,
        respell: Respeller,
        is_own: bool = False,
    ) -> None:
        manifest = pack.manifest
        self._pack, self._weights, self._user_table = pack, pack.settings.scoring, user_table
        # Tables are caseless, so ours says nothing about words whose capitals are letters.
        self.table = WordTable.of({}) if style.cased else pack.table
        self._caseless = Tokenizer(long_letters=manifest.long_letters) if style.cased else None
        self._rewrites = [
            (re.compile(f"(?m)^(?:{pattern})$".encode()), word.encode())
            for pattern, word in manifest.rewrites.items()
        ]
        prefixes = prefixes_of(pack)
        apart = (p.typed.strip() for p in prefixes if p.typed.endswith(" "))
        self.articles = sorted({*apart, *manifest.openers})
        self._endings = Endings(manifest.endings)
        self._foreign_stems = ForeignStems(prefixes, manifest.latin)
        self._article, self._word_event = Ragged.of([manifest.article]).data, len(emission.letter)
        self._context = Context(pack, prefixes)
        self._respell, self._guides = respell, None
        if pack.tagger and self._weights.tagger:
            self._guides = Guides(pack.tagger, emission, respell, self._weights.tagger, not is_own)
        self._searcher = Searcher(emission, pack.alphabet, prefixes, style.kept_misspellings)

    def generate(self, keys: Ragged) -> tuple[Candidates, Profiles]:
        weights, settings = self._weights, self._pack.settings
        keys = self._rewritten(keys)
        plain = self._caseless.folding.of(keys) if self._caseless else keys
        usual = self._respell(plain)
        is_phrase = np.logical_or.reduceat(keys.data == ord(" "), keys.offsets[:-1])
        is_number = ~np.logical_or.reduceat(IS_LETTER[keys.data], keys.offsets[:-1])
        borrowed = latin_scores(plain, self._pack.manifest.latin)
        latin = self._latin(keys, borrowed, is_phrase, is_number)
        floors = latin.score + (weights.lone_latin - settings.search.margin / 2)
        is_new = np.ones(keys.size, bool)
        if found := self.table.find(usual.hashes()):
            is_new[found.word] = False
        searched = self._search(keys, usual, np.maximum(floors, -400), is_new)
        parts, best = [reranked(self._pack, usual, searched, is_new)], searched.best
        if found:
            by_rank = np.log(zipf(found.rank)) + weights.table_floor
            floor = np.where(is_phrase[found.word], np.maximum(by_rank, weights.phrase), by_rank)
            level = np.maximum(best[found.word] + weights.table, floor)
            rival = np.where(latin.bonus > 0, -np.inf, latin.score + weights.over_latin)
            parts.append(self._listed(found, np.maximum(level, rival[found.word]), latin))
        parts = [self._endings(usual, Readings.join(parts))]
        if foreign := self._foreign_stems(plain, weights.foreign_stem):
            parts.append(foreign)
        if found := self._user_table.find(plain.hashes()):
            parts.append(self._listed(found, _OVERRULES, latin))
        readings = Readings.join(parts)
        candidates = self._numbered(
            prune(readings, latin, settings, self._article, self._word_event)
        )
        if is_number.any():  # the word model knows numbers as it knows punctuation
            last = candidates.first[1:][is_number] - 1
            last = last[candidates.kind[last] == STAYS]
            candidates.first_word[last] = candidates.last_word[last] = BOUNDARY
        np.maximum.at(best, readings.word, readings.score)
        return candidates, profiles_of(plain, best, borrowed, latin, is_number)

    def rivals(self, keys: Ragged, is_vowel: Array) -> Rivals:
        """What a ranker would be asked about these words, with each text as it would be written."""
        keys = self._rewritten(keys)
        floors = np.full(keys.size, -60, np.float32)
        searched = self._search(keys, keys, floors, np.ones(keys.size, bool))
        _, rivals = rivals_of(self._pack, keys, searched, is_vowel)
        written = self._endings(keys, Readings.given(rivals.word, rivals.odds, rivals.text))
        return rivals._replace(text=written.text)

    def _rewritten(self, keys: Ragged) -> Ragged:
        """Patterns reduce laughter's endless spellings to one, and the article's in `as salam`."""
        if not self._rewrites:
            return keys
        lines = original = keys.as_lines()
        for pattern, word in self._rewrites:
            lines = pattern.sub(word, lines)
        return keys if lines == original else Ragged.of_lines(lines)

    def _latin(self, keys: Ragged, borrowed: Array, is_phrase: Array, is_number: Array) -> Latin:
        weights, score = self._weights, borrowed.copy()
        if self._caseless:
            score += _ODD_CASE * _has_odd_case(keys)
        bonus = weights.latin_damping * np.maximum(score - weights.latin_cap, 0)
        score += weights.latin - bonus
        score[is_phrase], score[is_number] = -np.inf, _NUMBER
        return Latin(score, bonus)

    def _search(self, keys: Ragged, usual: Ragged, floors: Array, is_new: Array) -> Searched:
        """What one lexicon finds spares the next work, all the more for a word in the table."""
        limits = self._pack.settings.search
        parts: list[Readings] = []
        best, guided = np.full((2, keys.size), -np.inf, np.float32)
        guide = self._guides(keys, usual) if self._guides else NO_GUIDE
        for automaton, share in self._pack.lexicons:
            if automaton.is_lexicon:
                shift, margin = math.log(share), limits.later_margin
                effort = Effort(limits.beam, limits.beam_margin, limits.byte_cost)
            else:
                shift, margin = math.log(share) + self._weights.unknown, limits.letters_margin
                effort = Effort(
                    limits.letters_beam, limits.letters_beam_margin, limits.letters_byte_cost
                )
            lowest = np.maximum(floors, guided - np.float32(margin) * is_new) - shift
            part = self._searcher.search(keys, automaton, lowest, effort, guide=guide)
            if len(part.word) or not parts:
                part.score[:] += shift
                np.maximum.at(best, part.word, part.score)
                np.maximum.at(guided, part.word, part.score + part.agreement)
                parts.append(part)
        found = Readings.join(parts)
        searched = found.score.copy()
        for scorer in SCORERS:
            scorer(self._context, usual, found)
        np.maximum.at(best, found.word, found.score)
        return Searched(found, searched, best)

    def _listed(self, found: TableRows, level: Array | float, latin: Latin) -> Readings:
        """A table's native readings. Its readings that stay Latin raise `latin` instead."""
        weights, score, text = self._weights, level + found.log_share, found.reading
        stays = (text.lengths == 1) & (text.data[text.offsets[:-1]] == ord(LATIN))
        if not stays.any():
            return Readings.given(found.word, score, text)
        # Where the table puts Latin first, it means that it wins among native words.
        is_first = found.log_share > math.log(0.5)
        raised = score + np.where(is_first, -weights.lone_latin, weights.latin_rival)
        np.maximum.at(latin.score, found.word[stays], raised[stays].astype(np.float32))
        rows = (~stays).nonzero()[0]
        return Readings.given(found.word[rows], score[rows], text.take(rows))

    def _numbered(self, candidates: Candidates) -> Candidates:
        """With the word model's numbers for the first and the last word of each."""
        data, offsets = candidates.text
        starts, ends = offsets[:-1], offsets[1:]
        spaces = np.concatenate([[-1], (data == ord(" ")).nonzero()[0], [len(data)]])
        first_end = np.minimum(spaces[spaces.searchsorted(starts)], ends)
        last_start = np.maximum(spaces[spaces.searchsorted(ends) - 1] + 1, starts)
        spans = np.concatenate([starts, last_start]), np.concatenate([first_end, ends])
        numbers = self._pack.word_model.numbers(self._pack.alphabet.folding.keys(data, *spans))
        return candidates._replace(first_word=numbers[: len(ends)], last_word=numbers[len(ends) :])


def _has_odd_case(keys: Ragged) -> Array:
    """Whether a key has small letters and also a capital after its first letter."""
    small = row_sums((keys.data >= ord("a")) & (keys.data <= ord("z")), keys.offsets)
    capitals = offsets_of((keys.data >= ord("A")) & (keys.data <= ord("Z")))
    odd: Array = (small > 0) & (capitals[keys.offsets[1:]] > capitals[keys.offsets[:-1] + 1])
    return odd
