"""The settings of each kind of crawled source, as written in a config's `[[sources]]`."""

import os
import re
from ipaddress import ip_address
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from cssselect import SelectorError
from parsel import css2xpath
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an address that starts with https://")
    if "@" in parts.netloc or "{" in parts.netloc:
        raise ValueError("must name one host, with no user name or password")
    return url


def _api_address(url: str) -> str:
    parts = urlsplit(_web_address(url))
    if parts.scheme == "http" and not is_loopback(url):
        raise ValueError("must start with https://, or the token would travel unencrypted")
    if parts.query or parts.fragment:
        raise ValueError("must not have a part after ? or #")
    return url.rstrip("/")


def _selector(css: str) -> str:
    try:
        css2xpath(css)
    except SelectorError as error:
        raise ValueError(f"is not a CSS selector: {error}") from error
    return css


def _youtube_id(text: str) -> str:
    if not re.fullmatch(r"[\w-]+", text):
        raise ValueError("must be an id, not an address or a @handle")
    return text


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Count = Annotated[int, Field(gt=0, strict=True)]
Days = Annotated[int, Field(gt=0, le=36_500, strict=True)]
Rate = Annotated[float, Field(gt=0, strict=True)]
Size = Annotated[int, Field(ge=0, le=5_000, strict=True)]
ApiAddress = Annotated[str, AfterValidator(_api_address)]
Css = Annotated[Text, AfterValidator(_selector)]
YouTubeId = Annotated[str, AfterValidator(_youtube_id)]


class Settings(BaseModel):
    """A table of the config. A misspelt key is an error, not a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class SourceConfig(Settings):
    kind: str
    name: Text | None = None
    keep_days: Days | None = None

    @property
    def source(self) -> str:
        """What the `source` column calls its posts."""
        return self.name or self.kind

    @property
    def label(self) -> str:
        """What messages and crawl state call this entry. No two entries share one."""
        return self.source


class CrawledSource(SourceConfig):
    queries: tuple[Text, ...] = ()
    generated_queries: Size = 500
    history_days: Days | None = None
    requests_per_run: Count = 200
    requests_per_day: Count = 5_000
    requests_per_second: Rate = 1.0

    @model_validator(mode="after")
    def _has_something_to_read(self) -> Self:
        if not self.queries and not self.generated_queries:
            raise ValueError(
                "has nothing to search for: no `queries`, and `generated_queries` is 0"
            )
        return self

    @property
    def address(self) -> str:
        """A URL on the only host that this source may talk to."""
        raise NotImplementedError

    @property
    def host(self) -> str:
        return urlsplit(self.address).hostname or ""


class ApiSource(CrawledSource):
    base_url: ApiAddress
    token_env: str

    @field_validator("token_env")
    @classmethod
    def _holds_a_token(cls, name: str) -> str:
        # A token pasted here by mistake must not be repeated in the message.
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("must be the name of an environment variable, in capitals")
        token = os.environ.get(name, "").strip()
        if not token:
            raise ValueError(f"the environment variable {name} is not set")
        if not re.fullmatch(r"[!-~]+", token):
            raise ValueError(f"{name} holds spaces or other characters that no token has")
        return name

    @property
    def address(self) -> str:
        return self.base_url

    @property
    def token(self) -> str:
        """Read when needed, so that no stored or logged setting holds it."""
        return os.environ[self.token_env].strip()


class VkSource(ApiSource):
    kind: Literal["vk"]
    base_url: ApiAddress = "https://api.vk.ru"
    follow_authors: bool = True
    history_days: Days | None = 365
    # A page takes two requests: the search, and the check of its authors' opt-outs.
    requests_per_run: Annotated[Count, Field(ge=2)] = 200
    requests_per_day: Annotated[Count, Field(ge=2)] = 300
    requests_per_second: Rate = 3.0


class MastodonSource(ApiSource):
    kind: Literal["mastodon"]
    follow_authors: bool = True

    @property
    def label(self) -> str:
        # Servers share a source, so that a post which several of them carry is stored once.
        return f"{self.source}@{self.host}"


class YouTubeSource(ApiSource):
    kind: Literal["youtube"]
    base_url: ApiAddress = "https://youtube.googleapis.com"
    channels: tuple[YouTubeId, ...] = ()
    videos: tuple[YouTubeId, ...] = ()
    generated_queries: Size = 0
    requests_per_second: Rate = 5.0

    @model_validator(mode="after")
    def _has_something_to_read(self) -> Self:
        if not self.channels and not self.videos:
            raise ValueError("needs `channels` or `videos`: YouTube has no search of all comments")
        return self


class Selectors(Settings):
    """`post`, `next` and `no_results` are sought in the page, and the rest inside each post."""

    post: Css
    text: Css
    id: Css | None = None
    author: Css | None = None
    author_id: Css | None = None
    time: Css | None = None
    link: Css | None = None
    next: Css | None = None
    no_results: Css | None = None
    leave_out: Css = "blockquote"

    @field_validator("post", "leave_out")
    @classmethod
    def _selects_elements(cls, css: str) -> str:
        if "::" in css:
            raise ValueError("must select elements, not ::text or ::attr()")
        return css


class SiteSource(CrawledSource):
    kind: Literal["site"]
    url: Annotated[str, AfterValidator(_web_address)]
    selectors: Selectors
    time_format: Text | None = None
    timezone: ZoneInfo = ZoneInfo("UTC")
    requests_per_second: Rate = 0.5

    @field_validator("url")
    @classmethod
    def _is_a_template(cls, url: str) -> str:
        fields = set(re.findall(r"\{(.*?)\}", url))
        if "query" not in fields or fields - {"query", "page", "offset"}:
            raise ValueError("must hold {query}, and may hold {page} or {offset}")
        return url

    @property
    def address(self) -> str:
        return self.url

    @property
    def source(self) -> str:
        return self.name or self.host


AnyCrawledSource = VkSource | MastodonSource | YouTubeSource | SiteSource
