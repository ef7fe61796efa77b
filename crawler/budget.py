"""How many requests a source may make, and when."""

import asyncio
import math
import time
from datetime import UTC, datetime

from deroman.crawler.checkpoints import Usage
from deroman.crawler.errors import BudgetSpent, SourceFailed
from deroman.crawler.sources import CrawledSource
from deroman.crawler.state_store import USAGE, StateStore

# Mastodon's longest rate window is 15 minutes. A longer wait is left to a later run.
MAX_WAIT = 16 * 60
MAX_PAUSE = 7 * 86_400


class Budget:
    """Counts each request in the store before it is sent, so that a killed run cannot overspend."""

    def __init__(self, source: CrawledSource, state: StateStore) -> None:
        self.spent = 0
        self.reserved = 0
        """Requests held back for the end of the run."""
        self.interval = 1 / source.requests_per_second
        self._source = source
        self._state = state
        self._usage = Usage.model_validate_json(state.read(USAGE) or "{}")
        self._usage.requests_per_day = source.requests_per_day
        self._ready_at = 0.0

    def require(self, requests: int) -> None:
        today = datetime.now(UTC).date()
        if self._usage.day != today:
            self._usage.day, self._usage.requests = today, 0
        requests += self.reserved
        if self._usage.requests + requests > self._source.requests_per_day:
            raise BudgetSpent("today's budget is spent")
        if self.spent + requests > self._source.requests_per_run:
            raise BudgetSpent("this run's budget is spent")

    async def spend(self) -> None:
        """Wait until a request is allowed, and count it."""
        self.require(1)
        wait = max(self._ready_at - time.monotonic(), self._usage.paused_until - time.time())
        if wait > MAX_WAIT:
            raise SourceFailed(f"the service asks for a pause of {math.ceil(wait / 60)} minutes")
        if wait > 0:
            await asyncio.sleep(wait)
        self.spent += 1
        self._usage.requests += 1
        self._save()

    def rest(self, intervals: float) -> None:
        """Leave at least this many of the source's intervals before the next request."""
        self._ready_at = max(self._ready_at, time.monotonic() + intervals * self.interval)

    def pause(self, seconds: float) -> None:
        """Obey the service's own wish for a pause, in later runs too."""
        until = time.time() + min(seconds, MAX_PAUSE)
        self._usage.paused_until = max(self._usage.paused_until, until)
        self._save()

    def _save(self) -> None:
        self._state.write(USAGE, self._usage.model_dump_json().encode())
