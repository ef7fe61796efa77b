"""Why a letter is typed as it is: for its sound, for its shape, or for a writer's own reasons."""

from collections import defaultdict
from functools import lru_cache
from typing import Literal

from deroman.models.channel.priors import GAP, bundled_priors
from deroman.models.language.alphabet import Alphabet
from deroman.models.pack import Pack

Origin = Literal["sound", "shape", "own"]
_MAIN_SOUND = 0.3  # a Latin letter with more of a letter's phonetic prior is there for its sound


def origin(pack: Pack, native: str, typed: str) -> Origin:
    """`native` is empty for a vowel that the script leaves out."""
    event = native, typed.lower()
    sounds, shapes = (_shares(kind, pack.alphabet.letters) for kind in ("phonetic", "visual"))
    if event in shapes and (not typed.isalpha() or sounds.get(event, 0) < _MAIN_SOUND):
        return "shape"
    if not sounds:  # a script that we have no priors for: its pack knows what is usual
        spellings = pack.spellings(pack.styles[0]).to_pylist()
        sounds = {(row["native"], row["typed"]): row["probability"] for row in spellings}
    return "sound" if event in sounds else "own"


@lru_cache
def _shares(kind: str, letters: str) -> dict[tuple[str, str], float]:
    weights: dict[tuple[str, str], float] = defaultdict(float)
    totals: dict[str, float] = defaultdict(float)
    for rules, _ in bundled_priors(kind, Alphabet(letters)):
        for rule in rules:
            native, weight = (
                rule.native.strip(GAP),
                rule.weight * (not rule.after and not rule.last),
            )
            weights[native, rule.typed.lower()] += weight
            totals[native] += weight
    return {event: weight / max(totals[event[0]], 1e-9) for event, weight in weights.items()}
