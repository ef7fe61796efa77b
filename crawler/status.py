"""A source's budget and failing listings, read from its state without importing Scrapy."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from deroman.crawler.checkpoints import Checkpoint, Usage
from deroman.crawler.state_store import CHECKPOINT, USAGE


@dataclass(frozen=True)
class SourceStatus:
    requests_today: int
    requests_per_day: int | None
    paused_until: datetime | None
    """The end of a pause that the service asked for, if that is still ahead."""
    failing: dict[str, str]
    """Each query, video or channel with a stretch that could not be read, and the cause."""


def read_status(read: Callable[[str], bytes | None]) -> SourceStatus:
    """`read` gives one of the source's state files, or None if there is none."""
    usage = Usage.model_validate_json(read(USAGE) or "{}")
    checkpoint = Checkpoint.model_validate_json(read(CHECKPOINT) or "{}")
    windows = [(key.rpartition(" ")[0], window) for key, window in checkpoint.threads.items()]
    windows += [(name, w) for name, listing in checkpoint.listings.items() for w in listing.unread]
    now, paused_until = datetime.now(UTC), datetime.fromtimestamp(usage.paused_until, UTC)
    return SourceStatus(
        usage.requests if usage.day == now.date() else 0,
        usage.requests_per_day,
        paused_until if paused_until > now else None,
        {name: window.error for name, window in windows if window.error},
    )
