"""Words to search for: frequent native words, spelled as people are likely to type them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, zip_longest

import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.models.language.latin import foreign_probability, latin_scores
from deroman.models.language.word_table import JOINS, LATIN, by_frequency
from deroman.models.pack import Pack, load_pack, resolve

NATIVE_WORDS = 800
SPELLINGS = 6
SPELLINGS_OF_OWN_WORD = 16
# Search engines split at anything else, and ignore or swamp shorter words.
SEARCHABLE = re.compile(r"(?=.*[A-Za-z])[A-Za-z0-9]{3,}")
# Foreign posts outnumber romanized ones, so a query must be rare in them, not merely rarer.
MAX_ENGLISH_OR_FRENCH = 2e-6
MAX_FOREIGN = 2.5e-5
MIN_ADVANTAGE = 20
# The share of writers who use any of a pack's styles but its first.
OTHER_STYLES = 0.1
# Against the emission model, the trust in the pack's table of frequent typed words.
TABLE_WEIGHT = 2.0


@dataclass(frozen=True)
class Query:
    typed: str
    native: str
    frequency: float
    """Its expected share of the words in romanized posts."""


@cache
def ranked_queries(lang: str) -> tuple[Query, ...]:
    """Best first. Several languages take turns."""
    rankings = (_pack_queries(pack) for pack in _packs(lang))
    in_turns = filter(None, chain.from_iterable(zip_longest(*rankings)))
    return _distinct(in_turns)


def spell_words(words: Sequence[str], lang: str) -> tuple[Query, ...]:
    """The searchable spellings of the user's own native words, likeliest first."""
    weighted = [(word.lower(), 1.0) for word in words]
    spellings = (_spellings(pack, weighted, SPELLINGS_OF_OWN_WORD) for pack in _packs(lang))
    return tuple(_useful(chain.from_iterable(spellings)))


def search_words(own: Sequence[str], generated: int, lang: str) -> list[str]:
    """A source's queries: the user's own, spelled if in native script, then generated ones."""
    words = []
    for word in own:
        spelled = () if word.isascii() else spell_words([word], lang)
        words += [query.typed for query in spelled] or [word]
    if generated:
        words += [query.typed for query in ranked_queries(lang)[:generated]]
    return list(dict.fromkeys(words))


def _packs(lang: str) -> list[Pack]:
    return [load_pack(name) for name in resolve(lang)]


def _pack_queries(pack: Pack) -> list[Query]:
    spelled = _spellings(pack, pack.frequent_words(NATIVE_WORDS), SPELLINGS)
    return _useful(chain(_listed(pack), spelled))


def _listed(pack: Pack) -> Iterable[Query]:
    """The table's words. It lists a word's rarer spellings beside its usual one, out of rank."""
    spellings: Counter[str] = Counter()
    for typed, reading, frequency in by_frequency(pack.table.entries()):
        if reading != LATIN:
            spellings[reading] += 1
            weight = TABLE_WEIGHT / spellings[reading] ** 2
            yield Query(typed, reading.removesuffix(JOINS), weight * frequency)


def _spellings(pack: Pack, words: list[tuple[str, float]], limit: int) -> Iterable[Query]:
    for place, style in enumerate(pack.styles):
        share = OTHER_STYLES / (len(pack.styles) - 1) if place else 1 - OTHER_STYLES
        for native, frequency in words:
            for typed, probability in pack.spell(native, style, limit):
                yield Query(typed, native, share * frequency * probability)


def _useful(spellings: Iterable[Query]) -> list[Query]:
    """Merge what a search engine takes for one word, drop what it cannot use, and rank."""
    alike = defaultdict(list)
    for query in spellings:
        if SEARCHABLE.fullmatch(query.typed):
            alike[query.typed.lower()].append(query)
    useful = []
    for group, foreign in zip(alike.values(), _foreignness(list(alike)), strict=True):
        likeliest = max(group, key=lambda query: query.frequency)
        frequency = sum(query.frequency for query in group)
        if foreign < min(MAX_FOREIGN, frequency / MIN_ADVANTAGE):
            useful.append(Query(likeliest.typed, likeliest.native, frequency))
    return sorted(useful, key=lambda query: -query.frequency)


def _foreignness(words: list[str]) -> list[float]:
    """Each word's frequency in other languages; 1 for any word of the two commonest."""
    common = np.exp(latin_scores(Ragged.of(words), {"en": 1, "fr": 1})) > MAX_ENGLISH_OR_FRENCH
    return list(np.where(common, 1.0, foreign_probability(words)))


def _distinct(queries: Iterable[Query]) -> tuple[Query, ...]:
    first: dict[str, Query] = {}
    for query in queries:
        first.setdefault(query.typed.lower(), query)
    return tuple(first.values())
