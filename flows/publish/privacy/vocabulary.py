"""Tells a language's ordinary words from names that could only be somebody's."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.models.language.latin import foreign_probability
from deroman.models.pack import load_pack
from deroman.normalize.converter import Converter
from deroman.normalize.options import Options

MIN_PROBABILITY = 2e-6
"""About the 30,000 commonest words."""
MIN_LETTERS = 4
"""Nearly anything shorter is a word somewhere."""


def ordinary_words(words: Collection[str], options: Options | None) -> set[str]:
    """Those that are common in a Latin-script language, or in this pack's once converted."""
    short = {word for word in words if len(word) < MIN_LETTERS or word.isdigit()}
    rest = sorted(word for word in set(words) - short if not re.search(r"\d\d$", word))
    if not rest:
        return short
    probability = foreign_probability(rest)
    if options:
        pack = load_pack(options.lang)
        natives = Converter.of(replace(options, adapt=False)).convert(rest)
        letters = pack.alphabet.encode(Ragged.of(native or "" for native in natives))
        for lexicon, _ in pack.lexicons:
            if lexicon.is_lexicon:
                probability = np.maximum(probability, np.exp(lexicon.log_probabilities(letters)))
    return short | {rest[place] for place in np.flatnonzero(probability >= MIN_PROBABILITY)}
