"""A pack's `pack.json`, and how a language's name leads to packs."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from deroman.models.errors import DeromanError

FORMAT = 1
MANIFEST_FILE = "pack.json"
PACKS = Path(__file__).parent / "packs"
SHARED = PACKS / "shared"

_NAMES = {
    "russian": "ru",
    "egyptian": "arz",
    "levantine": "apc",
    "moroccan": "ary",
    "algerian": "arq",
    "tunisian": "aeb",
}
BUNDLED = tuple(_NAMES.values())
_GROUPS = {"auto": BUNDLED, "ar": BUNDLED[1:], "arabic": BUNDLED[1:]}
NAMES = frozenset([*_NAMES, *BUNDLED, *_GROUPS])


@dataclass(frozen=True)
class Weights:
    """The few numbers that are tuned rather than estimated. Scores are natural logarithms."""

    beam: int = 10  # hypotheses kept at each typed position
    margin: float = 9.0  # how far below a word's best reading another may be and still count
    beam_margin: float = 8.0  # how far below the best at its position a hypothesis may be
    later_margin: float = 9.0  # how far below an earlier lexicon's best a later one is searched
    byte_cost: float = 0.5  # the least that each typed byte still to be read is assumed to cost
    letters_beam: int = 5  # these four are the same for a letter model
    letters_margin: float = 3.0
    letters_beam_margin: float = 5.0
    letters_byte_cost: float = 1.2
    readings: int = 6  # most native readings kept for a word
    context: float = 0.8  # trust in the word model
    table: float = 3.0  # how far a table's reading stands above the best found by search
    table_floor: float = -1.0  # or at least this far from its frequency by rank
    stem: float = 3.0  # for a reading that the table gives for the word after a proclitic
    tagger: float = 0.4  # trust in the tagger
    article: float = 2.0  # for reading an article and the next word as one
    prefix: float = 0.0  # for an attached proclitic
    phrase: float = -7.0  # the score of a set phrase
    loose_article: float = -3.0  # for an article before a word not known to take one
    unknown: float = 0.0  # added to readings that only the letter model knows
    latin: float = 0.0  # added to the score of staying Latin
    latin_rival: float = -2.0  # for a table's Latin reading that is not its first
    latin_cap: float = -9.0  # words more frequent than this are seldom borrowed on their own
    latin_damping: float = 0.7
    into_latin: float = -3.5
    out_of_latin: float = -1.0
    within_latin: float = 0.5
    corpus_strength: float = 300.0  # the pack as Dirichlet counts for each letter
    corpus_floor: float = 0.25  # the least share of the pack's probability that a fit leaves
    author_latin_strength: float = 100.0
    author_strength: float = 4.0  # the corpus likewise


@dataclass(frozen=True)
class Style:
    """A way of typing the language, with its own emission model."""

    cased: bool = False  # capitals are other letters, not emphasis
    glyphs: list[str] = field(default_factory=list)  # spellings that hold punctuation
    detected_as: str = ""  # the language detector's class for it, if it has one
    # Keys name events as "letter spelling".
    slips: dict[str, str] = field(default_factory=dict)  # a misspelling, and what to write for it
    implies: dict[str, str] = field(default_factory=dict)  # a habit that goes with another


@dataclass(frozen=True)
class Manifest:
    lang: str
    name: str
    letters: str
    lexicons: dict[str, float]  # file, relative to the pack, and its share
    styles: dict[str, Style]
    variants: dict[str, str] = field(default_factory=dict)
    latin: dict[str, float] = field(default_factory=lambda: {"en": 0.9, "letters": 0.1})
    article: str = ""  # typed apart, written together
    prefixes: list[tuple[str, str, float]] = field(default_factory=list)  # typed, native, share
    long_letters: str = ""  # typed letters that stay double when stretching is cut
    rewrites: dict[str, str] = field(default_factory=dict)  # pattern, and the word to read
    tagger: str = ""  # its file, if the pack has one
    weights: Weights = Weights()
    licence: str = ""
    sources: list[dict[str, Any]] = field(default_factory=list)
    version: str = ""

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        fields = read_manifest(folder)
        try:
            fields["styles"] = {name: Style(**style) for name, style in fields["styles"].items()}
            fields["weights"] = Weights(
                **{k: v for k, v in fields["weights"].items() if k != "endings"}
            )
            return cls(**fields)
        except (KeyError, TypeError, AttributeError) as error:
            raise DeromanError(f"{folder / MANIFEST_FILE}: not a pack's: {error}") from error

    def save(self, folder: Path) -> None:
        write_manifest(folder, asdict(self))


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST_FILE
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        found = fields.pop("format")
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise DeromanError(f"{folder} is not a pack: cannot read {MANIFEST_FILE}") from error
    if found != FORMAT:
        raise DeromanError(f"{path} has format {found}; this deroman reads {FORMAT}: upgrade it")
    return fields


def write_manifest(folder: Path, fields: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **fields}, ensure_ascii=False, indent=1)
    (folder / MANIFEST_FILE).write_text(text + "\n", "utf-8")


def resolve(lang: str) -> tuple[str, ...]:
    """The bundled packs' names, or the folders, that a `--lang` value stands for."""
    name = _NAMES.get(lang.strip().lower(), lang.strip().lower())
    if name in NAMES:
        return _GROUPS.get(name, (name,))
    if lang and Path(lang).is_dir():
        return (str(Path(lang).resolve()),)
    if "," in lang:
        return tuple(dict.fromkeys(name for part in lang.split(",") for name in resolve(part)))
    choices = ", ".join(["auto", "ar", *BUNDLED])
    raise DeromanError(f"unknown language {lang!r}: choose {choices}, or a pack's folder")


def pack_folder(name: str) -> Path:
    return PACKS / name if name in BUNDLED else Path(name)
