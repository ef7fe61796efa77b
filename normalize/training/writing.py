"""The steps that put a pack's files into its folder."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.estimation.lexicons import Spelling, letter_model
from deroman.models.language.automaton import Automaton
from deroman.models.language.word_table import JOINS, LATIN, Entries
from deroman.models.manifest import MANIFEST_FILE, Manifest
from deroman.normalize.text.tokenizer import Tokenizer

LEXICON_FILE = "lexicon.arrow"
LETTERS_FILE = "letters.arrow"
_LETTER_MODEL_WORDS = 250_000


def write_lexicon(path: Path, spelling: Spelling, probabilities: Array, limit: int) -> None:
    Automaton.lexicon(*spelling.likeliest(probabilities, limit)).save(path)


def write_letter_model(path: Path, spelling: Spelling, probabilities: Array) -> None:
    words, weights = spelling.likeliest(probabilities, _LETTER_MODEL_WORDS)
    letter_model(words, weights, spelling.alphabet, words.size / 80_000).save(path)


def keyed(table: Entries, long_letters: str) -> Entries:
    """Entries under the keys that typed words get. The first to have a key keeps it."""
    keys = Tokenizer(long_letters=long_letters).folding.of(Ragged.of(table)).to_list()
    entries: Entries = {}
    for key, readings in zip(keys, table.values(), strict=True):
        entries.setdefault(key, readings)
    return {key.replace("-", " "): readings for key, readings in entries.items()}


def prefixes_of(
    entries: Entries, attached: Entries, article: str, apart: Sequence[str]
) -> list[tuple[str, str, float]]:
    """How proclitics are typed before a word: attached, and some, like the article, also apart."""
    prefixes: dict[tuple[str, str], float] = {}
    for table in (attached, entries):
        for typed, readings in table.items():
            for reading, share in readings.items():
                native = reading.removesuffix(JOINS)
                if native == reading or " " in typed or reading == LATIN:
                    continue
                share *= 0.3 if native == article else 0.02
                typed, is_article = typed.rstrip("'"), bool(article) and native.endswith(article)
                if is_article and "l" not in typed and typed[-1] not in "aeiou":
                    continue  # the n of `en nas` is the next word's, which a prefix would swallow
                forms = {typed: 0.3, f"{typed}'": 0.1}
                if is_article or native in apart:
                    forms[f"{typed} "] = 1.0
                for form, base in forms.items():
                    prefixes.setdefault((form, native), round(share * base, 5))
    return [(typed, native, share) for (typed, native), share in prefixes.items() if share]


def is_pack_file(path: Path) -> bool:
    return path.suffix in (".arrow", ".zst") or path.name == MANIFEST_FILE


def seal(folder: Path, manifest: Manifest) -> None:
    """Save the manifest with a version that changes whenever anything in the pack does."""
    replace(manifest, version="").save(folder)
    files, digest = filter(is_pack_file, folder.iterdir()), hashlib.sha256()
    for path in [*sorted(files), *(folder / file for file in manifest.lexicons)]:
        digest.update(path.read_bytes())
    replace(manifest, version=f"{manifest.lang}-{digest.hexdigest()[:8]}").save(folder)
