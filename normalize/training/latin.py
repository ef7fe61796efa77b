"""Builds what all packs share about Latin-script languages: their lexicons, and the detector."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from deroman.models.arrays.files import read_lines
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.estimation.lexicons import letter_model
from deroman.models.langid import DETECTOR_FILE, Detector
from deroman.models.language.alphabet import STRANGER
from deroman.models.language.automaton import LONGEST_WORD, Automaton
from deroman.models.language.latin import LATIN_ALPHABET, UNSEEN
from deroman.models.language.word_table import LATIN, WORDS, by_frequency
from deroman.models.pack import Pack
from deroman.normalize.training.sources import word_frequencies

_ELISIONS = {
    "l": 0.03,
    "d": 0.02,
    "j": 0.004,
    "c": 0.0005,
    "n": 0.004,
    "s": 0.004,
    "qu": 0.003,
    "m": 0.002,
    "t": 0.001,
}
_CHAT_LINE_SHARE = 0.005
_SAMPLES = 500_000


def _frequent(lang: str, most: int) -> dict[str, float]:
    words = dict(islice(word_frequencies(lang).items(), most))
    chat = WORDS.parent / "text" / f"{lang}-chat.txt"
    for line in read_lines(chat) if chat.exists() else []:
        for word in [] if line.startswith("#") else line.split():
            words[word] = words.get(word, 0) + _CHAT_LINE_SHARE / len(line.split())
    if lang == "fr":  # wordfreq splits l'eau in two
        for word in [word for word in islice(words, 12_000) if word[0] in "aeiouhéêày"]:
            for head, share in _ELISIONS.items():
                words[f"{head}'{word}"] = words[word] * share * 6
        words.update({"c'est": 0.008, "j'ai": 0.004, "qu'il": 0.002, "n'est": 0.002})
    return {
        word: p for word, p in words.items() if any(map(str.isalpha, word)) and "00" not in word
    }


def _spelled(frequencies: Mapping[str, float]) -> tuple[Ragged, Array]:
    words = LATIN_ALPHABET.encode(Ragged.of(frequencies))
    strange = np.bincount(words.row_of_each(), words.data == STRANGER, words.size)
    rows = np.flatnonzero((strange == 0) & (words.lengths <= LONGEST_WORD))
    return words.take(rows), np.array(list(frequencies.values()))[rows]


def write_latin_lexicons(folder: Path, other_languages: Sequence[str]) -> None:
    lexicons = {"en": _frequent("en", 120_000), "fr": _frequent("fr", 90_000), "others": {}}
    for lang in other_languages:
        for word, frequency in _frequent(lang, 8_000).items():
            lexicons["others"][word] = max(frequency, lexicons["others"].get(word, 0))
    for name, frequencies in lexicons.items():
        Automaton.lexicon(*_spelled(frequencies)).save(folder / f"latin-{name}.arrow")
    both = _spelled({**_frequent("fr", 60_000), **_frequent("en", 90_000)})
    letter_model(*both, LATIN_ALPHABET, 4.0).save(folder / f"latin-{UNSEEN}.arrow")


def write_detector(folder: Path, packs: Sequence[Pack], other_languages: Sequence[str]) -> None:
    """Romanized words come from the packs themselves: their tables, and their simulated typing."""
    random = np.random.default_rng(0)
    samples = {}
    for pack in packs:
        for style, manner in pack.manifest.styles.items():
            words = _romanized(pack, style, random)
            samples[f"{pack.lang}/{style}"] = words if manner.cased else _recased(words, random)
    for lang in ("en", "fr", *other_languages):
        words = _draw(_frequent(lang, 100_000), _SAMPLES, random)
        bare = LATIN_ALPHABET.fold(Ragged.of(words[::3])).to_list()
        words[::3] = [word.translate(_BARE) for word in bare]
        words[::11] = [word + word[-1] for word in words[::11]]  # as in chat: yess
        words[::59] = [re.sub("[aeiou]", r"\g<0>\g<0>", word, count=1) for word in words[::59]]
        samples[lang] = _recased(words, random)
    labels = np.arange(len(samples)).repeat([len(words) for words in samples.values()])
    every = Ragged.of(word for words in samples.values() for word in words)
    order = random.permutation(len(labels))
    Detector.trained(list(samples), every, labels, order).save(folder / DETECTOR_FILE)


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
