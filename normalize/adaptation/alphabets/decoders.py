"""From a writer's posts to a decoder with their alphabet, if they have one."""

from collections.abc import Iterable, Mapping, Set
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.channel.schools import Event
from deroman.models.pack import Pack
from deroman.normalize.adaptation.alphabets.grid import Grid
from deroman.normalize.adaptation.alphabets.learning import learn
from deroman.normalize.adaptation.alphabets.signs import (
    distinct_words,
    learned_signs,
    possible_signs,
    signs_of,
)
from deroman.normalize.candidates.respelling import OwnAlphabet
from deroman.normalize.decoding.decoder import Decoder

if TYPE_CHECKING:
    from deroman.normalize.engine import Engine

_MAX_BYTES = 40_000  # of a writer's posts that are learned from
_MIN_GAIN = 8.0
_GAIN_A_WORD = {True: 0.1, False: 0.5}  # more for a whole source, whose writers may differ
_MIN_EVIDENCE = 1.0  # Bulgarian read as Russian has 0.8 to 0.9, and our own languages 1.1 or more
_SETTLED = 3000  # letters counted, after which an alphabet grows by its decoder's counts alone
_MIN_NEW_WORDS = 15
_KEPT_DECODERS = 32  # for known writers whose posts come one at a time
_USUAL_SHARE = 0.03  # that the pack's spellings keep, for slips and quotations


def own_decoder(
    engine: "Engine",
    texts: Ragged,
    likely: Array,
    known: tuple[str, dict[Event, float]] | None,
    is_author: bool,
) -> tuple[int, Decoder] | None:
    """The engine's choice that the alphabet belongs to, and the decoder.

    `likely` ranks the choices, and `known` is the language and the counts of earlier posts.
    """
    texts = texts.take(np.arange(0, texts.size, len(texts.data) // _MAX_BYTES + 1))
    text = "\n".join(texts.to_list())[: 2 * _MAX_BYTES]
    signs, options = possible_signs(text), []
    choices = _choices(engine, likely, known[0] if known else None)
    if known and choices and len(text.split()) < _MIN_NEW_WORDS:
        earlier = tuple(known[1].items())
        letters, usual = _characters(earlier)
        if {*signs, *filter(str.isalnum, text.lower())} <= letters | usual:  # nothing to learn
            return choices[0], _decoder(engine, choices[0], earlier, usual, frozenset())
    for choice in choices:
        pack, counts = engine.offered[choice][0], known[1] if known else {}
        signs |= {
            sign for sign, count in signs_of(counts).items() if count > 0.5 and not sign.isdigit()
        }
        words = distinct_words(Ragged.of([text]), signs, pack.manifest.long_letters)
        if known:
            if sum(counts.values()) < _SETTLED and len(words) >= _MIN_NEW_WORDS:
                counts = learn(pack, words, counts).counts
            options.append((0.0, choice, counts, words))
        elif words:
            counts, gain, evidence = learn(pack, words, {})
            wins = gain > _MIN_GAIN + _GAIN_A_WORD[is_author] * len(words)
            if wins and evidence > _MIN_EVIDENCE:
                options.append((evidence, choice, counts, words))
            if evidence > _MIN_EVIDENCE and likely[choice] > 0.7 * likely.sum():
                break
    if not options:
        return None
    _, choice, counts, words = max(options, key=lambda option: option[0])
    typed = {*filter(str.isalpha, "".join(words))} - {typed for _, typed in counts}
    signs = learned_signs(counts, words)
    return choice, _decoder(
        engine, choice, tuple(counts.items()), frozenset(signs), frozenset(typed)
    )


@lru_cache(maxsize=_KEPT_DECODERS)
def _characters(counts: tuple[tuple[Event, float], ...]) -> tuple[frozenset[str], frozenset[str]]:
    """The Latin letters and the signs that a writer is known to use."""
    letters = frozenset(typed for (_, typed), _ in counts if typed.isalpha())
    return letters, frozenset(learned_signs(dict(counts), []))


@lru_cache(maxsize=_KEPT_DECODERS)
def _decoder(
    engine: "Engine",
    choice: int,
    counts: tuple[tuple[Event, float], ...],
    signs: frozenset[str],
    new_letters: frozenset[str],
) -> Decoder:
    pack = engine.offered[choice][0]
    alphabet = own_alphabet(pack, dict(counts), signs, new_letters)
    return engine.new_decoder(pack, pack.styles[0], alphabet)


def _choices(engine: "Engine", likely: Array, lang: str | None) -> list[int]:
    """The likeliest pack of each script, in its first style. Odd signs mislead the detector."""
    best: dict[str, int] = {}
    for choice in np.argsort(-likely, kind="stable").tolist():
        pack = engine.offered[choice][0]
        if lang in (None, pack.lang) and not pack.manifest.styles[pack.styles[0]].cased:
            best.setdefault(pack.manifest.script, [x for x, _ in engine.offered].index(pack))
    return list(best.values())


def own_alphabet(
    pack: Pack, counts: Mapping[Event, float], signs: Set[str], letters: Iterable[str] = ()
) -> OwnAlphabet:
    """`signs` are the marks and digits that are letters, and `letters` any not yet counted."""
    counts = {x: n for x, n in counts.items() if not signs_of({x: n}).keys() - signs}
    grid = Grid(pack, {*letters, *signs, *(typed for _, typed in counts)})
    table = grid.table(counts)
    grid.floor[:, table.sum(axis=0) > 3] = 0  # only a letter not yet seen may be typed as anything
    shares = (1 - _USUAL_SHARE) * grid.posterior_mean(table) + _USUAL_SHARE * grid.base
    return OwnAlphabet(grid.emission(shares)[0], "".join(sorted(signs)), grid.respellings(table))
