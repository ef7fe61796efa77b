"""The recipe from which the bundled packs are built: data/recipe.toml and data/sources.toml."""

import tomllib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from deroman.models.errors import DeromanError
from deroman.models.settings import Settings


class _Section(BaseModel, extra="forbid"):
    pass


class Words(_Section):
    """Where a lexicon's words come from. Keys are globs over the sources, or `kind:name`."""

    text: dict[str, float] = {}  # running text, and the weight of each of its words
    lists: dict[str, float] = {}  # word lists, and the share of each; the text has the rest
    background: dict[str, float] = {}  # more text, for the word model and the letter model
    max_words: int


class StyleRecipe(_Section):
    priors: dict[str, float]
    cased: bool = False
    kept_misspellings: dict[str, str] = {}
    schools: str | None = None  # a file in data/schools
    min_posterior: float = 0  # of the readings of those posts that are counted
    strength: float = 60  # the prior against the pack's own table and posts, as counts a letter
    romanized: list[str] = []
    pairs: dict[str, float] = {}  # sources of labelled words, and the weight of each word


class PackRecipe(Words):
    name: str
    names: list[str] = []
    min_bigram_mass: float
    shares: dict[str, float]  # of the `own` lexicon, the script's `shared` one and `letters`
    latin: dict[str, float]
    styles: dict[str, StyleRecipe]
    pairs: dict[str, float] = {}  # as a style's, but for the ranker
    endings: list[list[str]] = []
    settings: dict[str, float] = {}


class Script(_Section):
    """Languages that share an alphabet, and with it their vocabulary and their spelling."""

    letters: str
    groups: list[str] = []
    variants: dict[str, str] = {}
    trust: dict[str, float] = {}
    article: str = ""
    proclitics: str | None = None
    apart: list[str] = []  # proclitics that are typed apart as the article is
    common: str | None = None  # a table that each pack's own is followed by
    long_letters: str = ""
    rewrites: dict[str, str] = {}
    openers: list[str] = []
    alike: dict[str, str] = {}  # with these, the packs have rankers
    class_endings: list[int] = []  # so many last letters make a word's class
    tagger: bool = False
    shared: Words | None = None
    settings: dict[str, float] = {}
    packs: dict[str, PackRecipe]

    def settings_of(self, lang: str) -> Settings:
        return Settings().updated(self.settings | self.packs[lang].settings)

    @property
    def lexicons(self) -> list[Words]:
        """The widest comes last."""
        return [*self.packs.values(), *filter(None, [self.shared])]


class Source(_Section):
    origin: list[Annotated[str, Field(pattern=r"^(\S+/\S+@[0-9a-f]{12,}:.+|pypi:\S+==\S+)$")]]
    by: str
    licence: str
    restricted: bool = False


class Recipe(_Section):
    root: Path  # of data/, counts/ and packs/
    licence: str
    other_languages: list[str] = []  # with none, no Latin lexicons and no detector are built
    other_romanized: list[str] = []  # each with a prior in data/priors/other
    scripts: dict[str, Script]
    sources: dict[str, Source]

    def folder(self, lang: str) -> Path:
        return self.root / "packs" / lang

    def source(self, name: str) -> Source:
        return self.sources["".join(name.partition(":")[:2])]

    def names(self, pattern: str) -> list[str]:
        kind, colon, rest = pattern.partition(":")
        if names := [name + rest for name in self.sources if fnmatchcase(name, kind + colon)]:
            return sorted(names)
        raise DeromanError(f"sources.toml has nothing like {pattern}")

    def word_sources(self, patterns: Mapping[str, float]) -> dict[str, float]:
        """Each source's weight. A later pattern overrules an earlier one."""
        weights = {name: w for pattern, w in patterns.items() for name in self.names(pattern)}
        for name, weight in weights.items():
            if weight and self.source(name).restricted:
                raise DeromanError(f"{name} is restricted: its words may not go into a pack")
        return {name: weight for name, weight in weights.items() if weight}


def read_recipe(root: Path) -> Recipe:
    """With each glob replaced by the names that it stands for."""
    try:
        fields, sources = (
            tomllib.loads((root / "data" / f"{name}.toml").read_text("utf-8"))
            for name in ("recipe", "sources")
        )
        recipe = Recipe(**fields, root=root, sources=sources)
        for script in recipe.scripts.values():
            for words in script.lexicons:
                words.text, words.lists, words.background = map(
                    recipe.word_sources, (words.text, words.lists, words.background)
                )
            for lang, pack in script.packs.items():
                script.settings_of(lang)  # refuses a misspelt name before any work is done
                for style in pack.styles.values():
                    style.romanized = [name for x in style.romanized for name in recipe.names(x)]
    except ValidationError as error:
        place, message = error.errors()[0]["loc"], error.errors()[0]["msg"]
        raise DeromanError(f"the recipe's {'.'.join(map(str, place))}: {message}") from error
    except (tomllib.TOMLDecodeError, KeyError) as error:
        raise DeromanError(f"the recipe in {root / 'data'}: {error.args[0]}") from error
    return recipe
