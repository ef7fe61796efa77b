"""Trains the language detector."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.models.langid import Detector
from deroman.models.language.latin import LATIN_ALPHABET
from deroman.models.language.word_table import LATIN, by_frequency
from deroman.models.pack import Pack

_SAMPLES = 500_000


def write_detector(
    path: Path, packs: Sequence[Pack], others: Mapping[str, Mapping[str, float]]
) -> None:
    """`others` has word frequencies. Romanized words come from packs' tables and their models."""
    random = np.random.default_rng(0)
    samples = {}
    for pack in packs:
        for name, style in pack.manifest.styles.items():
            words = _romanized(pack, name, random)
            samples[f"{pack.lang}/{name}"] = words if style.cased else _recased(words, random)
    for lang, frequencies in others.items():
        words = _draw(frequencies, _SAMPLES, random)
        bare = LATIN_ALPHABET.fold(Ragged.of(words[::3])).to_list()
        words[::3] = [word.translate(_BARE) for word in bare]
        words[::11] = [word + word[-1] for word in words[::11]]  # as in chat: yess
        words[::59] = [re.sub("[aeiou]", r"\g<0>\g<0>", word, count=1) for word in words[::59]]
        samples[lang] = _recased(words, random)
    labels = np.arange(len(samples)).repeat([len(words) for words in samples.values()])
    every = Ragged.of(word for words in samples.values() for word in words)
    order = random.permutation(len(labels))
    Detector.trained(list(samples), every, labels, order).save(path)


_BARE = str.maketrans("áíóúñąćęłńśźżğışãõčěřšžůýăşţșțå", "aiounacelnszzgisaocerszuyaststa")


def _draw(weights: Mapping[str, float], count: int, random: np.random.Generator) -> list[str]:
    words, shares = np.array(list(weights), object), np.array(list(weights.values()))
    return list(random.choice(words, count, p=shares / shares.sum()))


def _romanized(pack: Pack, style: str, random: np.random.Generator) -> list[str]:
    listed: dict[str, float] = {}
    if pack.emission(style).has_gaps:  # letters alone tell little about such a script's words
        for typed, reading, share in by_frequency(pack.table.entries()):
            if reading != LATIN and " " not in typed:
                listed[typed] = listed.get(typed, 0) + share
    words = _draw(listed, _SAMPLES // 2, random) if listed else []
    native = _draw(dict(pack.frequent_words(150_000)), _SAMPLES - len(words), random)
    return words + pack.emission(style).sample(pack.alphabet.encode(Ragged.of(native)), random)


def _recased(words: Sequence[str], random: np.random.Generator) -> list[str]:
    cases = random.choice(3, len(words), p=[0.78, 0.15, 0.07]).tolist()
    changes = (str, str.capitalize, str.upper)
    return [changes[case](word) for case, word in zip(cases, words, strict=True)]
