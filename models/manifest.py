"""A pack's `pack.json`."""

import json
import unicodedata
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from deroman.models.errors import DeromanError
from deroman.models.settings import Settings

FORMAT = 2
MANIFEST_FILE = "pack.json"


class School(NamedTuple):
    share: float  # of all writers
    spellings: list[str]  # rows of a prior file


@dataclass(frozen=True)
class Style:
    """A way of typing the language, with its own emission model."""

    cased: bool = False  # capitals are other letters, not emphasis
    glyphs: list[str] = field(default_factory=list)  # spellings that hold punctuation
    detected_as: str = ""  # the bundled detector's class for it, if it has one
    alike: list[str] = field(default_factory=list)  # else, classes that are the same language
    # Keys name events as "letter spelling".
    kept_misspellings: dict[str, str] = field(default_factory=dict)  # and what to write for each
    schools: dict[str, School] = field(default_factory=dict)


@dataclass(frozen=True)
class Manifest:
    lang: str
    name: str
    letters: str
    lexicons: dict[str, float]  # file, relative to the pack, and its share
    styles: dict[str, Style]
    variants: dict[str, str] = field(default_factory=dict)
    latin: dict[str, float] = field(default_factory=lambda: {"en": 0.95, "letters": 0.05})
    article: str = ""  # typed apart, written together
    prefixes: list[tuple[str, str, float]] = field(default_factory=list)  # typed, native, share
    long_letters: str = ""  # typed letters that stay double when stretching is cut
    rewrites: dict[str, str] = field(default_factory=dict)  # pattern, and the word to read
    openers: list[str] = field(default_factory=list)  # words that are rewritten with the next one
    endings: list[list[str]] = field(default_factory=list)  # typed end, reading, what to write
    alike: dict[str, str] = field(default_factory=dict)  # replacements that make a loose key
    tagger: str = ""  # its file, if the pack has one
    ranker: str = ""  # likewise
    settings: Settings = field(default_factory=Settings)
    script: str = ""  # as Unicode names it, in lower case
    names: list[str] = field(default_factory=list)  # by which `--lang` knows it, besides `lang`
    groups: list[str] = field(default_factory=list)  # `--lang` values for it and its relatives
    licence: str = ""
    sources: list[dict[str, Any]] = field(default_factory=list)
    version: str = ""

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        fields = read_manifest(folder)
        try:
            for name, style in fields["styles"].items():
                schools = {key: School(*x) for key, x in style.pop("schools", {}).items()}
                fields["styles"][name] = Style(**style, schools=schools)
            fields["settings"] = Settings().updated(fields["settings"])
            return cls(**fields)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise DeromanError(f"{folder / MANIFEST_FILE}: not a pack's: {error}") from error

    def save(self, folder: Path) -> None:
        write_manifest(folder, asdict(self) | {"settings": self.settings.flat()})


def script_of(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[0].lower()


def read_manifest(folder: Path) -> dict[str, Any]:
    """Its fields, as the current format has them."""
    path = folder / MANIFEST_FILE
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        found = fields.pop("format")
        if found == 1 and "fits" not in fields:
            _migrate_from_1(fields)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise DeromanError(f"{folder} is not a pack: cannot read {MANIFEST_FILE}") from error
    if found not in (1, FORMAT):
        raise DeromanError(f"{path} has format {found}; this deroman reads {FORMAT}: upgrade it")
    return fields


def _migrate_from_1(fields: dict[str, Any]) -> None:
    fields["script"] = script_of(fields["letters"][-1])
    fields["settings"] = fields.pop("weights")
    del fields["settings"]["endings"]
    for style in fields["styles"].values():
        style["kept_misspellings"] = style.pop("slips")
        del style["implies"]


def write_manifest(folder: Path, fields: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **fields}, ensure_ascii=False, indent=1)
    (folder / MANIFEST_FILE).write_text(text + "\n", "utf-8", newline="\n")
