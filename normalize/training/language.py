"""The language side of a user's pack: its alphabet, lexicons and word model."""

import shutil
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.models.errors import DeromanError
from deroman.models.estimation.corpus import Vocabulary
from deroman.models.estimation.lexicons import Spelling, Text, discounted, mixed, write_word_model
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.automaton import MAX_LETTERS
from deroman.models.language.word_model import SPECIAL_WORDS
from deroman.models.manifest import Manifest, script_of
from deroman.models.pack import Pack
from deroman.normalize.training.arpa import Arpa
from deroman.normalize.training.writing import (
    LETTERS_FILE,
    is_pack_file,
    write_letter_model,
    write_lexicon,
)

_MAX_WORDS = 1_000_000
_MIN_WORDS = 20
_OWN_WORD_MODEL = 1_000_000  # words of text, from which an extended pack's word model is replaced


def find_letters(lines: Sequence[str], named: Iterable[str]) -> str:
    """The letters of the text's main script, and any others that a prior names."""
    sample = "".join(lines[:: len(lines) // 100_000 + 1])
    counts = Counter(unicodedata.normalize("NFKC", sample).lower())
    script = {c: script_of(c) for c in counts if _is_letter(c)}
    scripts: Counter[str] = Counter()
    for letter, name in script.items():
        scripts[name] += counts[letter]
    if not scripts:
        raise DeromanError("the native text holds no letters")
    (main, total), wanted = scripts.most_common(1)[0], set("".join(named))
    letters = [
        letter
        for letter, count in counts.most_common()
        if letter in wanted or (script.get(letter) == main and count > total * 3e-5)
    ]
    if sum(counts[letter] for letter in letters[MAX_LETTERS:]) > total / 100:
        raise DeromanError(
            f"the native text uses {len(letters)} letters; at most {MAX_LETTERS} fit"
        )
    return "".join(sorted(letters[:MAX_LETTERS]))


def _is_letter(character: str) -> bool:
    """Indic vowel signs are letters; accents and Semitic vowel points are optional marks."""
    category = unicodedata.category(character)
    return category in ("Ll", "Lo") or (category[0] == "M" and "\u0900" <= character < "\u1000")


def copy_pack(base: Pack, folder: Path) -> Manifest:
    """Take in the files that it shares too, so that the copy outlives any release."""
    own = filter(is_pack_file, base.folder.iterdir())
    for path in {*own, *(base.folder / file for file in base.manifest.lexicons)}:
        shutil.copyfile(path, folder / path.name)
    lexicons = {Path(file).name: share for file, share in base.manifest.lexicons.items()}
    return replace(base.manifest, lexicons=lexicons)


def add_language(
    folder: Path, manifest: Manifest, lines: Sequence[str], arpa: Arpa | None, are_pairs: bool
) -> Manifest:
    """Add a lexicon of the user's words. A new pack also gets its letter and word models."""
    vocabulary = Vocabulary(Alphabet(manifest.letters, manifest.variants))
    texts = [Text(vocabulary.tokens(lines), 1.0)]
    listed = vocabulary.weigh(arpa.frequencies() if arpa else [])
    counts = discounted([(np.bincount(texts[0].tokens, minlength=len(listed)), 1.0)], len(listed))
    counts[: len(SPECIAL_WORDS)] = 0
    size = counts.sum() + _OWN_WORD_MODEL * (arpa is not None)
    probabilities = mixed([(counts, counts.sum()), (listed, _OWN_WORD_MODEL)], len(vocabulary))
    is_new = not manifest.lexicons
    if np.count_nonzero(probabilities) < (_MIN_WORDS if is_new else 1):
        raise DeromanError(f"the native text holds too few words in the letters {manifest.letters}")
    spelling = Spelling(vocabulary.alphabet, Ragged.of(vocabulary.words()), probabilities, None)
    file = f"lexicon-{len(manifest.lexicons)}.arrow"
    write_lexicon(folder / file, spelling, probabilities, _MAX_WORDS)
    if arpa:
        arpa.save(folder, vocabulary.alphabet)
    elif is_new or size >= _OWN_WORD_MODEL:
        write_word_model(folder, texts, vocabulary, max(1.0, size / 5e6))
    if is_new:
        write_letter_model(folder / LETTERS_FILE, spelling, probabilities)
        seen_once = np.count_nonzero((counts > 0) & (counts < 1))
        unseen = float(np.clip(seen_once / size, 0.03, 0.6))  # Good-Turing
        return replace(manifest, lexicons={file: 1 - unseen, LETTERS_FILE: unseen})
    # Pairs are a sample of the very posts to convert. Other text may be a short list of words.
    share = size / (size + 8000) if are_pairs else max(size / (size + 30_000), 0.02)
    share = min(float(share), 0.4)
    older = {name: part * (1 - share) for name, part in manifest.lexicons.items()}
    first = next(iter(older))
    return replace(manifest, lexicons={first: older[first], file: share, **older})
