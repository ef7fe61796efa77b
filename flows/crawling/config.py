"""The config file of `run --config`, `crawl` and `schedule`."""

import glob
import re
import tomllib
from dataclasses import fields
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import (
    AfterValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from deroman.crawler.sources import AnyCrawledSource, CrawledSource, Settings, SourceConfig, Text
from deroman.models.errors import DeromanError
from deroman.models.registry import resolve
from deroman.normalize.candidates.user_words import read_words
from deroman.normalize.formats.locations import Location, list_files
from deroman.normalize.formats.options import FORMATS, ReadOptions
from deroman.normalize.options import Options

PLAINER = {"extra_forbidden": "there is no such key", "missing": "this key is missing"}
_ESCAPED = re.compile(r"\[([*?\[])\]")


def _beside_config(place: str, info: ValidationInfo) -> str:
    """A schedule has no working directory to speak of, so paths start at the config's folder."""
    assert info.context
    return place if "://" in place else str((info.context / Path(place).expanduser()).resolve())


def _language(name: str, info: ValidationInfo) -> str:
    folder = _beside_config(name, info)
    lang = folder if "/" in name else name
    try:
        resolve(lang)
    except DeromanError as error:
        raise ValueError(str(error)) from error
    return lang


Place = Annotated[Text, AfterValidator(_beside_config)]
Languages = Annotated[tuple[Annotated[Text, AfterValidator(_language)], ...], Field(min_length=1)]


class FilesSource(SourceConfig):
    kind: Literal["files"]
    glob: Text
    languages: Languages | None = None
    format: str | None = None
    text_column: str | None = None
    author_column: str | None = None
    header: bool = True
    encoding: str | None = None
    timezone: str | None = None
    date_order: str | None = None

    @field_validator("glob")
    @classmethod
    def _starts_beside_config(cls, pattern: str, info: ValidationInfo) -> str:
        if "://" in pattern:
            return pattern
        return str(glob.escape(str(info.context)) / Path(pattern).expanduser())

    @field_validator("format")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in FORMATS:
            raise ValueError(f"must be one of {', '.join(FORMATS)}")
        return name

    @field_validator("encoding", "timezone", "date_order")
    @classmethod
    def _is_usable(cls, value: Any, info: ValidationInfo) -> Any:
        try:
            ReadOptions(**{str(info.field_name): value})
        except DeromanError as error:
            raise ValueError(str(error)) from error
        return value

    def read_options(self) -> ReadOptions:
        return ReadOptions(**{key.name: getattr(self, key.name) for key in fields(ReadOptions)})

    def files(self) -> list[Location]:
        """None at all is no fault, but a folder that is not there is."""
        if "://" in self.glob:
            try:
                return [file.location for file in list_files(self.glob)]
            except DeromanError as error:
                if error.__cause__:
                    raise
                return []  # an object store has no empty folders
        parts = Path(self.glob).parent.parts
        fixed = takewhile(lambda part: not glob.has_magic(_ESCAPED.sub("", part)), parts)
        if not (folder := Path(*(_ESCAPED.sub(r"\1", part) for part in fixed))).is_dir():
            raise DeromanError(f"there is no folder {folder}")
        # Unlike pathlib's, this glob skips hidden files, as which copies in progress are written.
        matches = map(Path, glob.glob(self.glob, recursive=True))  # noqa: PTH207
        return [*sorted(path for path in matches if path.is_file())]


class Config(Settings):
    store: Place = Field("data", validate_default=True)
    languages: Languages = ("auto",)
    adapt: bool = True
    words: Place | None = None
    arabic_punctuation: bool = False
    analyze: bool = False
    schedule: Text | None = None
    timezone: ZoneInfo = ZoneInfo("UTC")
    sources: Annotated[
        list[Annotated[AnyCrawledSource | FilesSource, Field(discriminator="kind")]],
        Field(min_length=1),
    ]

    @field_validator("words")
    @classmethod
    def _is_readable(cls, path: str) -> str:
        try:
            read_words(Path(path))
        except (DeromanError, OSError) as error:
            raise ValueError(str(error)) from error
        return path

    @field_validator("schedule")
    @classmethod
    def _is_cron(cls, line: str) -> str:
        try:
            if len(line.split()) != 5:
                raise CronSimError("it needs five fields")
            next(CronSim(line, datetime.now(UTC)))
        except (CronSimError, StopIteration) as error:
            raise ValueError(f'is not a cron line such as "0 * * * *": {error}') from error
        return line

    @model_validator(mode="after")
    def _sources_agree(self) -> Self:
        for number, entry in enumerate(self.sources):
            for earlier in self.sources[:number]:
                key = f"sources[{number + 1}]"
                if earlier.label == entry.label:
                    raise ValueError(f"{key}.name: {entry.label!r} is taken; give it another")
                if earlier.source == entry.source and earlier.keep_days != entry.keep_days:
                    raise ValueError(f"{key}.keep_days: differs within source {entry.source!r}")
        return self

    @property
    def crawled(self) -> list[CrawledSource]:
        return [entry for entry in self.sources if isinstance(entry, CrawledSource)]

    def options(self, languages: tuple[str, ...] | None = None) -> Options:
        words = read_words(Path(self.words) if self.words else None)
        lang = ",".join(languages or self.languages)
        return Options(lang, self.adapt, words, self.arabic_punctuation, self.analyze)


def load_config(path: Path) -> Config:
    """Read and check all of it, so that a mistake shows before any request is made."""
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Config.model_validate(content, context=path.absolute().parent)
    except ValidationError as error:
        raise DeromanError(f"{path}: {'; '.join(map(_describe, error.errors()))}") from None
    except UnicodeDecodeError:
        raise DeromanError(f"{path} is not UTF-8, as TOML must be") from None
    except tomllib.TOMLDecodeError as error:
        raise DeromanError(f"{path} is not valid TOML: {error}") from None


def _describe(error: ErrorDetails) -> str:
    """The key as the user wrote it, counting from 1, and its fault. Never its value."""
    place = list(error["loc"])
    if place[:1] == ["sources"]:
        place[2:3] = ["kind"] if error["type"].startswith("union_tag") else []
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place)
    fault = PLAINER.get(error["type"], error["msg"].removeprefix("Value error, "))
    if error["type"].startswith("union_tag"):
        fault = "must be vk, mastodon, youtube, site or files"
    elif error["type"] == "tuple_type":
        fault = 'must be a list, such as ["a", "b"]'
    return f"{key[1:]}: {fault}" if key else fault
