"""Words to search for: frequent native words, spelled as people are likely to type them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, zip_longest

from deroman.models.foreign import foreign_probability
from deroman.models.pack import Pack, load_pack, resolve

NATIVE_WORDS = 2_000
SPELLINGS_PER_STYLE = 8
# Search engines split at anything else, and ignore or swamp shorter words.
SEARCHABLE = re.compile(r"(?=.*[A-Za-z])[A-Za-z0-9]{3,}")
# Foreign posts outnumber romanized ones, so a query must be rare in them, not merely rarer.
MAX_FOREIGN = 3e-6
MIN_ADVANTAGE = 20
# The share of writers who use any of a pack's styles but its first.
OTHER_STYLES = 0.1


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
    return _distinct(_useful(q for pack in _packs(lang) for q in _spellings(pack, weighted)))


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
    return _useful(_spellings(pack, pack.frequent_words(NATIVE_WORDS)))


def _spellings(pack: Pack, words: list[tuple[str, float]]) -> Iterable[Query]:
    for place, style in enumerate(pack.styles):
        share = OTHER_STYLES / (len(pack.styles) - 1) if place else 1 - OTHER_STYLES
        for native, frequency in words:
            for typed, probability in pack.spell(native, style, SPELLINGS_PER_STYLE):
                yield Query(typed, native, share * frequency * probability)


def _useful(spellings: Iterable[Query]) -> list[Query]:
    """Merge what a search engine takes for one word, drop what it cannot use, and rank."""
    alike = defaultdict(list)
    for query in spellings:
        if SEARCHABLE.fullmatch(query.typed):
            alike[query.typed.lower()].append(query)
    useful = []
    for group, foreign in zip(alike.values(), foreign_probability(list(alike)), strict=True):
        likeliest = max(group, key=lambda query: query.frequency)
        frequency = sum(query.frequency for query in group)
        if foreign < min(MAX_FOREIGN, frequency / MIN_ADVANTAGE):
            useful.append(Query(likeliest.typed, likeliest.native, frequency))
    return sorted(useful, key=lambda query: -query.frequency)


def _distinct(queries: Iterable[Query]) -> tuple[Query, ...]:
    first: dict[str, Query] = {}
    for query in queries:
        first.setdefault(query.typed.lower(), query)
    return tuple(first.values())
