"""What a source remembers between runs: how far each listing was read, and what it paid."""

from pydantic import BaseModel, Field

# The weight of the latest page in a listing's expected yield.
RECENCY = 0.5


class Window(BaseModel, frozen=True):
    """An unread stretch of a newest-first listing. Times are Unix seconds, both inclusive."""

    since: int
    until: int
    cursor: str | None = None
    """Where a later run takes it up, if time alone cannot say."""
    known: tuple[int, ...] = ()
    """Fingerprints of the posts at which it ends, for listings that have no reliable times."""
    offset: int = 0
    """How many results lie before the next page."""

    def at(self, **changes: int | str | None) -> "Window":
        return self.model_copy(update=changes)


class Listing(BaseModel):
    """The results of one query, or the comments of one video, channel or thread."""

    since: int = 0
    until: int = 0
    unread: list[Window] = Field(default_factory=list)
    """What is left of the time from `since` to `until`, oldest first."""
    newest: tuple[int, ...] = ()
    """Fingerprints of its first page, when that was last read."""
    requests: int = 0
    kept: int = 0
    expected: float = 0.0
    """New posts kept per request, lately."""
    visited: float = 0.0

    def extend(self, horizon: int, now: int, overlap: int) -> None:
        """Add the time since the last run, reaching back a little for posts indexed late."""
        if not self.until:
            self.since, self.unread = horizon, [Window(since=horizon, until=now)]
        elif self.unread and self.unread[-1].until == self.until and not self.unread[-1].cursor:
            self.unread[-1] = self.unread[-1].at(until=now)
        else:
            self.unread.append(Window(since=self.until - overlap, until=now, known=self.newest))
        if horizon < self.since:
            self.unread.insert(0, Window(since=horizon, until=self.since))
            self.since = horizon
        self.until = now

    def advance(self, rest: Window | None) -> None:
        """Replace the window that was being read by what is left of it."""
        self.unread[-1:] = [rest] if rest else []

    def record(self, kept: int, requests: int, now: float) -> None:
        weight = RECENCY if self.requests else 1.0
        self.expected += weight * (kept / max(requests, 1) - self.expected)
        self.requests += requests
        self.kept += kept
        self.visited = now


class Checkpoint(BaseModel):
    listings: dict[str, Listing] = Field(default_factory=dict)
    threads: dict[str, Window] = Field(default_factory=dict)
    """Threads whose replies are still to be read, by the listing that led to them and their id."""
