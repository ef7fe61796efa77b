"""What all spiders share: requests within a budget, retries, and how a crawl ends.

A subclass says how to read a page. `CrawlLoop` says which page, and keeps the checkpoints.
"""

import re
import time
from collections.abc import AsyncIterator
from typing import Any, ClassVar

from scrapy import Request, Spider, exceptions
from scrapy.http import Response

from deroman.crawler.budget import Budget
from deroman.crawler.checkpoints import Window
from deroman.crawler.errors import BudgetSpent, RequestFailed, TryAgain
from deroman.crawler.failures import Failures
from deroman.crawler.item_pipeline import ItemPipeline
from deroman.crawler.job import Job, Outcome
from deroman.crawler.loop import CrawlLoop
from deroman.crawler.posts import Page, Post

RETRIES = 3
MAX_REPLY_BYTES = 16 * 2**20
PASSING_FAULTS = (
    exceptions.CannotResolveHostError,
    exceptions.DecompressionError,
    exceptions.DownloadConnectionRefusedError,
    exceptions.DownloadFailedError,
    exceptions.DownloadTimeoutError,
    exceptions.ResponseDataLossError,
)


class SourceSpider(Spider):
    overlap: ClassVar[int] = 600
    """Seconds before the end of the last run at which the next one ends its reading."""
    page_cost: ClassVar[int] = 1

    def __init__(self, job: Job, outcome: Outcome) -> None:
        super().__init__()
        self.source = source = job.source
        self.queries = job.queries
        self.outcome = outcome
        self.budget = Budget(source, job.state)
        self.pipeline = ItemPipeline(job.state, job.detect)
        self.now = int(time.time())
        days = [days for days in (source.history_days, source.keep_days) if days]
        self.horizon = max(self.now - min(days) * 86_400, 1) if days else 1
        self.follows_authors = True
        self.may_retry = True

    # What a kind of source fills in.

    def listings(self) -> list[str]:
        return self.queries

    async def prepare(self) -> None:
        """Runs before the first page."""

    async def read(self, listing: str, window: Window) -> Page:
        raise NotImplementedError

    async def read_author(self, account: str) -> list[Post]:
        """An author's latest posts. Asked only of spiders whose posts name an account."""
        raise NotImplementedError

    async def read_thread(self, thread: str, window: Window) -> Page:
        """A page of replies. Asked only of spiders whose pages name threads."""
        raise NotImplementedError

    async def screen(self, posts: list[Post]) -> list[Post]:
        """Apply the opt-outs that cost a request, to posts that would otherwise be kept."""
        return posts

    async def conclude(self) -> None:
        """Runs after the last page, to fail a crawl whose silence was a fault."""

    def authorize(self, request: Request) -> None:
        """Add credentials to a request for the configured host, or refuse it."""

    def check(self, response: Response) -> None:
        """Raise if a reply is an error."""
        if response.status != 200:
            raise self.http_error(response.status)

    # What it can use.

    def http_error(self, status: int, detail: str = "") -> RequestFailed:
        kind = TryAgain if status in (408, 429) or status >= 500 else RequestFailed
        return kind(f"HTTP {status} {detail}".strip())

    def printable(self, message: str) -> str:
        """A message that may quote the service, made fit for a terminal and a log."""
        return "".join(filter(str.isprintable, " ".join(message.split())))[:400]

    def note(self, message: str) -> None:
        if (message := self.printable(message)) not in self.outcome.notes:
            self.outcome.notes.append(message)

    async def fetch(self, request: Request) -> Response:
        for attempt in range(RETRIES if self.may_retry else 0):
            try:
                return await self._fetch_once(request)
            except TryAgain as error:
                try:
                    self.budget.require(1)
                except BudgetSpent:
                    raise error from None  # running out must not hide the fault
                self.budget.rest(4 * 2**attempt)
        return await self._fetch_once(request)

    async def _fetch_once(self, request: Request) -> Response:
        try:
            response = await request.copy()
        except (*PASSING_FAULTS, exceptions.UnsupportedURLSchemeError) as error:
            # An address can hold an author's id or a proxy's password, and causes are stored.
            cause = re.sub(r"\w+://\S+", "…", str(error))
            raise TryAgain(f"the connection failed: {cause}") from error
        except exceptions.DownloadCancelledError as error:
            raise RequestFailed(f"a reply was over {MAX_REPLY_BYTES >> 20} MB") from error
        except exceptions.IgnoreRequest as error:
            raise RequestFailed(str(error)) from error
        self.check(response)
        return response

    async def start(self) -> AsyncIterator[Any]:
        failures = Failures(self.printable)
        # Scrapy would log an exception and still call the crawl finished.
        try:
            try:
                await CrawlLoop(self, failures).run()
            finally:
                self.pipeline.save()
        except Exception as error:
            failures.fatal = failures.cause(error)
        failures.report(self.outcome)
        self.outcome.requests = self.budget.spent
        self.outcome.found, self.outcome.kept = self.pipeline.found, self.pipeline.stored
        return
        yield
