"""Builds the lexicons of Latin-script languages, which all packs share."""

import unicodedata
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from deroman.models.arrays.files import read_lines
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.estimation.lexicons import letter_model
from deroman.models.language.alphabet import STRANGER
from deroman.models.language.automaton import LONGEST_WORD, Automaton
from deroman.models.language.latin import ANY, LATIN_ALPHABET, UNSEEN
from deroman.models.language.word_table import WORDS, zipf
from deroman.normalize.training.bundled.sources import word_frequencies

LEXICONS = ("en", "fr", "others", UNSEEN, ANY)
_ELISIONS = dict(l=0.03, d=0.02, j=0.004, c=0.0005, n=0.004, s=0.004, qu=0.003, m=0.002, t=0.001)  # noqa: C408
_CHAT_LINE_SHARE = 0.005


def frequent_words(lang: str, limit: int) -> dict[str, float]:
    if (listed := WORDS.parent / "text" / f"{lang}-words.txt").exists():
        return _from_short_list(listed, limit)
    words = dict(islice(word_frequencies(lang).items(), limit))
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


def _from_short_list(path: Path, limit: int) -> dict[str, float]:
    """For a language that wordfreq lacks. Its rarer words are stood in for by splices of these."""
    lines = [line for line in read_lines(path) if not line.startswith("#")]
    ranked, random = " ".join(lines).split(), np.random.default_rng(0)
    words = {word: 1.5 * zipf(float(rank)) for rank, word in enumerate(ranked)}
    longer = [word for word in ranked if len(word) > 3]
    for head, tail in random.choice(longer, (min(limit, 3000), 2)).tolist():
        joints = [
            (a, b) for a in range(2, len(head)) for b in range(len(tail) - 1) if head[a] == tail[b]
        ]
        for a, b in joints[-1:]:
            words.setdefault(head[:a] + tail[b:], 2e-4)
    return dict(islice(words.items(), limit))


def _spelled(frequencies: Mapping[str, float]) -> tuple[Ragged, Array]:
    words = LATIN_ALPHABET.encode(Ragged.of(frequencies))
    strange = np.bincount(words.row_of_each(), words.data == STRANGER, words.size)
    rows = np.flatnonzero((strange == 0) & (words.lengths <= LONGEST_WORD))
    return words.take(rows), np.array(list(frequencies.values()))[rows]


def write_latin_lexicons(folder: Path, other_languages: Sequence[str]) -> None:
    lexicons = {
        "en": frequent_words("en", 120_000),
        "fr": frequent_words("fr", 90_000),
        "others": {},
    }
    for lang in other_languages:
        for word, frequency in frequent_words(lang, 8_000).items():
            lexicons["others"][word] = max(frequency, lexicons["others"].get(word, 0))
    for name, frequencies in lexicons.items():
        Automaton.lexicon(*_spelled(frequencies)).save(folder / f"latin-{name}.arrow")
    both = _spelled({**frequent_words("fr", 60_000), **frequent_words("en", 90_000)})
    letter_model(*both, LATIN_ALPHABET, 4.0).save(folder / f"latin-{UNSEEN}.arrow")
    every: dict[str, float] = {}
    for lang in ("en", "fr", *other_languages):
        for word, frequency in frequent_words(lang, 5_000).items():
            plain = unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode()
            if plain.isalpha():
                every[plain] = every.get(plain, 0) + frequency**0.6
    words, weights = _spelled(every)
    trigrams = Automaton.letter_model(words, weights / np.median(weights), len(LATIN_ALPHABET), 3)
    trigrams.save(folder / f"latin-{ANY}.arrow")
