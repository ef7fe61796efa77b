"""What a user can choose about an export."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.contents import is_from, is_hidden
from deroman.models.arrays.columns import Mask, as_mask, whole
from deroman.models.errors import DeromanError

SPLITS = ("train", "validation", "test")
UNNAMED_CHAT = "from a chat that was not named"


@dataclass(frozen=True)
class Choices:
    langs: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    chats: tuple[str, ...] = ()
    """Sources whose chat messages may be published, beside those in `sources`."""
    since: date | None = None
    until: date | None = None
    min_words: int | None = None
    max_words: int | None = None
    min_confidence: float | None = None
    shares: tuple[int, int, int] = (80, 10, 10)
    format: str = "parquet"
    review: int = 0
    authors: bool = False
    """Whether to write the table of authors."""
    keep: tuple[str, ...] = ()
    """Columns of the input to carry through."""
    license: str | None = None
    source_licenses: tuple[tuple[str, str], ...] = ()
    source_citations: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        if sum(self.shares) != 100 or min(self.shares) < 0:
            raise DeromanError("the shares of the three splits must add up to 100")
        if self.since and self.until and self.since > self.until:
            raise DeromanError("--since is after --until")
        if self.min_words and self.max_words and self.min_words > self.max_words:
            raise DeromanError("--min-words is above --max-words")

    @property
    def named(self) -> tuple[str, ...]:
        return (*self.sources, *self.chats)

    @property
    def credited(self) -> list[str]:
        return [source for source, _ in (*self.source_licenses, *self.source_citations)]

    def filters(self, posts: pa.Table) -> Iterator[tuple[str, Mask]]:
        """Each filter in use: what it removes, in words, and the posts that pass it."""
        lang, days = whole(posts["lang"]), whole(posts["date"])
        if self.sources:
            yield "from another source", is_from(posts, self.sources)
        yield UNNAMED_CHAT, ~is_hidden(posts, self.named)
        yield "not romanized", as_mask(lang.is_valid())
        if self.langs:
            yield f"not in {', '.join(self.langs)}", as_mask(pc.is_in(lang, pa.array(self.langs)))
        if self.since or self.until:
            yield "without a date", as_mask(days.is_valid())
        if self.since:
            yield f"before {self.since}", as_mask(pc.greater_equal(days, self.since))
        if self.until:
            yield f"after {self.until}", as_mask(pc.less_equal(days, self.until))
        if self.min_words or self.max_words:
            words = pc.count_substring_regex(whole(posts["text"]), r"[^\s\pZ]+")
        if self.min_words:
            yield f"under {self.min_words} words", as_mask(pc.greater_equal(words, self.min_words))
        if self.max_words:
            yield f"over {self.max_words} words", as_mask(pc.less_equal(words, self.max_words))
        if self.min_confidence:
            sure = pc.greater_equal(whole(posts["confidence"]), np.float32(self.min_confidence))
            yield f"confidence under {self.min_confidence:g}", as_mask(sure)
