"""The language side of a user's pack: its alphabet, lexicons and word model."""

import re
import shutil
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from deroman.models.arrays.files import read_lines
from deroman.models.arrays.ragged import Ragged
from deroman.models.errors import DeromanError
from deroman.models.estimation.corpus import Vocabulary
from deroman.models.estimation.lexicons import Spelling, Text, mixed, word_counts, write_word_model
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.automaton import MAX_LETTERS
from deroman.models.language.word_model import SPECIAL_WORDS, load_kenlm, save_word_model
from deroman.models.manifest import MANIFEST_FILE, Manifest
from deroman.models.pack import Pack
from deroman.normalize.training.writing import LETTERS_FILE, write_letter_model, write_lexicon

_MOST_WORDS = 1_000_000
_MOST_ARPA_WORDS = 2_000_000
_LEAST_WORDS = 20
_OWN_WORD_MODEL = 1_000_000  # words of text, from which an extended pack's word model is replaced


class Arpa:
    """A word model that the user brings."""

    def __init__(self, path: Path) -> None:
        text = "\n".join([*read_lines(path), ""])
        self.content = text.encode()
        try:
            model = load_kenlm(self.content)
        except OSError as error:
            raise DeromanError(f"{path}: KenLM cannot load this as ARPA: {error}") from error
        rows = text.partition("\\1-grams:")[2].partition("\\2-grams:")[0].splitlines()
        listed = (row.split()[1] for row in rows if row.strip())
        self.words = list(dict.fromkeys([*SPECIAL_WORDS, *listed]))
        if len(self.words) > _MOST_ARPA_WORDS:
            raise DeromanError(f"{path}: more than {_MOST_ARPA_WORDS:,} words; prune the model")
        self.log_probabilities = np.log(10) * np.array(
            [model.score(w, False, False) for w in self.words]
        )

    def frequencies(self) -> list[tuple[str, float]]:
        return list(zip(self.words, np.exp(self.log_probabilities).tolist(), strict=True))


def find_letters(lines: Sequence[str], named: Iterable[str]) -> str:
    """The letters of the text's main script, and any others that a prior names."""
    sample = "".join(lines[:: len(lines) // 100_000 + 1])
    counts = Counter(unicodedata.normalize("NFKC", sample).lower())
    script = {c: unicodedata.name(c, "?").split()[0] for c in counts if _is_letter(c)}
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
    own = [
        x
        for x in base.folder.iterdir()
        if x.suffix in (".arrow", ".zst") or x.name == MANIFEST_FILE
    ]
    for path in {*own, *(base.folder / file for file in base.manifest.lexicons)}:
        shutil.copyfile(path, folder / path.name)
    lexicons = {Path(file).name: share for file, share in base.manifest.lexicons.items()}
    return replace(base.manifest, lexicons=lexicons)


def add_language(
    folder: Path, manifest: Manifest, lines: Sequence[str], arpa: Arpa | None
) -> Manifest:
    """Add a lexicon of the user's words. A new pack also gets its letter and word models."""
    vocabulary = Vocabulary(Alphabet(manifest.letters, manifest.variants))
    texts = [Text(vocabulary.tokens(lines), 1.0)]
    listed = (
        vocabulary.weigh(x for x in arpa.frequencies() if not re.match("<.*>", x[0]))
        if arpa
        else np.zeros(0)
    )
    counts = word_counts(texts, len(vocabulary))
    size = counts.sum() + _OWN_WORD_MODEL * (arpa is not None)
    probabilities = mixed([(counts, counts.sum()), (listed, _OWN_WORD_MODEL)], len(vocabulary))
    is_new = not manifest.lexicons
    if np.count_nonzero(probabilities) < (_LEAST_WORDS if is_new else 1):
        raise DeromanError(f"the native text holds too few words in the letters {manifest.letters}")
    spelling = Spelling(vocabulary, probabilities, None)
    file = f"lexicon-{len(manifest.lexicons)}.arrow"
    write_lexicon(folder / file, spelling, probabilities, _MOST_WORDS)
    if arpa:
        save_word_model(folder, arpa.content, Ragged.of(arpa.words), arpa.log_probabilities)
    elif is_new or size >= _OWN_WORD_MODEL:
        write_word_model(folder, texts, spelling, max(1.0, size / 5e6))
    if is_new:
        write_letter_model(folder / LETTERS_FILE, spelling, probabilities, 250_000)
        unseen = float(
            np.clip(np.count_nonzero((counts > 0) & (counts < 1)) / size, 0.03, 0.6)
        )  # Good-Turing
        return replace(manifest, lexicons={file: 1 - unseen, LETTERS_FILE: unseen})
    share = float(np.clip(size / (size + 30_000), 0.02, 0.4))
    older = {name: part * (1 - share) for name, part in manifest.lexicons.items()}
    first = next(iter(older))
    return replace(manifest, lexicons={first: older[first], file: share, **older})
