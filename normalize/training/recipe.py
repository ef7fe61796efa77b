"""The recipe from which the bundled packs are built."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from deroman.models.errors import DeromanError
from deroman.models.settings import Settings


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Words(_Section):
    """Where a lexicon's words come from. Keys are globs in the corpus, or `kind:name`."""

    text: dict[str, float] = {}  # running text, and the weight of each of its words
    lists: dict[str, float] = {}  # word lists, and the share of each; the text has the rest
    most_words: int


class StyleRecipe(_Section):
    priors: dict[str, float]
    cased: bool = False
    kept_misspellings: dict[str, str] = {}
    implies: dict[str, str] = {}
    romanized: list[str] = []


class PackRecipe(Words):
    name: str
    names: list[str] = []
    background: dict[str, float] = {}  # more text, for the word model and the letter model
    least_bigram_mass: float
    shares: dict[str, float]  # of the `own` lexicon, the script's `shared` one and `letters`
    latin: dict[str, float]
    styles: dict[str, StyleRecipe]
    settings: dict[str, float] = {}


class Script(_Section):
    """Languages that share an alphabet, and with it their vocabulary and their spelling."""

    letters: str
    groups: list[str] = []
    variants: dict[str, str] = {}
    trust: dict[str, float] = {}
    article: str = ""
    proclitics: str | None = None
    long_letters: str = ""
    rewrites: dict[str, str] = {}
    shared: Words | None = None
    settings: dict[str, float] = {}
    packs: dict[str, PackRecipe]

    def settings_of(self, lang: str) -> Settings:
        return Settings().updated(self.settings | self.packs[lang].settings)


class Credit(_Section):
    by: str
    licence: str


class Recipe(_Section):
    licence: str
    other_languages: list[str]
    scripts: dict[str, Script]
    credits: dict[str, Credit]  # by glob; a source without one is refused


def read_recipe(path: Path) -> Recipe:
    try:
        return Recipe(**tomllib.loads(path.read_text("utf-8")))
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        raise DeromanError(f"{path}: {error}") from error
