"""What a source remembers between runs: how far each listing was read, and what it paid."""

from datetime import date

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
    promised: bool = False
    """The page before showed that there is more, so an empty page is not the end."""
    error: str | None = None
    """Why the last attempt to read it came to nothing."""

    def at(self, **changes: object) -> "Window":
        return self.model_copy(update={"error": None} | changes)

    def restarted(self) -> "Window":
        return self.at(cursor=None, offset=0, promised=False)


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
        last = self.unread[-1] if self.unread else None
        if not self.until:
            self.since, self.unread = horizon, [Window(since=horizon, until=now)]
        elif last and last.until == self.until and not (last.cursor or last.offset):
            self.unread[-1] = last.at(until=now, error=last.error)
        elif now - self.until < overlap and sum(not window.error for window in self.unread) > 1:
            now = self.until  # runs that fall behind would otherwise read nothing but the overlap
        else:
            self.unread.append(Window(since=self.until - overlap, until=now, known=self.newest))
        if horizon < self.since:
            self.unread.insert(0, Window(since=horizon, until=self.since))
        self.since, self.until = horizon, now
        self.unread = [
            window.at(since=max(window.since, horizon), error=window.error)
            for window in self.unread
            if window.until >= horizon
        ]

    def advance(self, window: Window, *rest: Window | None) -> None:
        """Replace a window by what is left of it, oldest first."""
        place = self.unread.index(window)
        self.unread[place : place + 1] = filter(None, rest)

    def record(self, kept: int, requests: int, now: float) -> None:
        weight = RECENCY if self.requests else 1.0
        if requests:
            self.expected += weight * (kept / requests - self.expected)
        self.requests += requests
        self.kept += kept
        self.visited = now


class Checkpoint(BaseModel):
    listings: dict[str, Listing] = Field(default_factory=dict)
    threads: dict[str, Window] = Field(default_factory=dict)
    """Threads whose replies are still to be read, by the listing that led to them and their id."""
    turns: int = 0
    searches: int = 0
    """Turns, and those that went to listings, over all runs: short runs must take turns too."""


class Usage(BaseModel):
    day: date = date.min
    requests: int = 0
    requests_per_day: int | None = None
    paused_until: float = 0.0
