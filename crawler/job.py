"""What a spider is given, and what it gives back."""

from dataclasses import dataclass, field

from deroman.crawler.item_pipeline import Detector
from deroman.crawler.sources import CrawledSource
from deroman.crawler.state_store import StateStore


@dataclass(frozen=True)
class Job:
    source: CrawledSource
    queries: list[str]
    state: StateStore
    detect: Detector


@dataclass
class Outcome:
    """How one source's crawl went."""

    label: str
    requests: int = 0
    found: int = 0
    kept: int = 0
    failure: str | None = "the crawl was cut short"
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = f"kept {self.kept:,} of {self.found:,} posts in {self.requests:,} requests"
        return "; ".join([f"{self.label}: {counts}", *self.notes])
