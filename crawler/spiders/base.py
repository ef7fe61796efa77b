"""What all spiders share: retries, the order of work, and how a crawl ends.

A spider reads one page at a time and awaits its requests, since each page decides where the next
request is best spent. A subclass says how to read a page; the checkpoints come free.
"""

import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, ClassVar

from scrapy import Request, Spider, exceptions
from scrapy.http import Response

from deroman.crawler.budget import Budget
from deroman.crawler.checkpoints import Window
from deroman.crawler.errors import BudgetSpent, SourceFailed, TryAgain, Unavailable
from deroman.crawler.item_pipeline import ItemPipeline
from deroman.crawler.job import Job, Outcome
from deroman.crawler.posts import Page, Post
from deroman.crawler.query_scheduler import QueryScheduler
from deroman.models.errors import DeromanError
from deroman.normalize.progress import Progress

RETRIES = 3
MAX_REPLY_BYTES = 16 * 2**20
FOLLOW_UP_EVERY = 4
MAX_WAITING_AUTHORS = 1_000
PASSING_FAULTS = (
    exceptions.CannotResolveHostError,
    exceptions.DecompressionError,
    exceptions.DownloadConnectionRefusedError,
    exceptions.DownloadFailedError,
    exceptions.DownloadTimeoutError,
    exceptions.ResponseDataLossError,
)


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1").strip()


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
        self._extended: set[str] = set()
        self._authors: dict[str, str] = {}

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

    def http_error(self, status: int, detail: str = "") -> SourceFailed:
        kind = TryAgain if status in (408, 429) or status >= 500 else SourceFailed
        return kind(f"HTTP {status} {detail}".strip())

    def printable(self, message: str) -> str:
        """A message that may quote the service, made fit for a terminal and a log."""
        return "".join(filter(str.isprintable, " ".join(message.split())))[:400]

    def note(self, message: str) -> None:
        if (message := self.printable(message)) not in self.outcome.notes:
            self.outcome.notes.append(message)

    async def fetch(self, request: Request) -> Response:
        for attempt in range(RETRIES):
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
        except PASSING_FAULTS as error:
            raise TryAgain(f"the connection failed: {error}") from error
        except exceptions.DownloadCancelledError as error:
            raise SourceFailed(f"a reply was over {MAX_REPLY_BYTES >> 20} MB") from error
        except exceptions.IgnoreRequest as error:
            raise SourceFailed(str(error)) from error
        self.check(response)
        return response

    # The crawl.

    async def start(self) -> AsyncIterator[Any]:
        # Scrapy would log an exception and still call the crawl finished.
        try:
            try:
                await self._crawl()
            finally:
                self.pipeline.save()
            self.outcome.failure = None
        except (DeromanError, OSError) as error:
            self.outcome.failure = self.printable(str(error))
        except Exception as error:
            self.outcome.failure = self.printable(f"the spider crashed: {error!r}")
        self.outcome.requests = self.budget.spent
        self.outcome.found, self.outcome.kept = self.pipeline.found, self.pipeline.stored
        return
        yield

    async def _crawl(self) -> None:
        checkpoint = self.pipeline.checkpoint
        scheduler = QueryScheduler(self.listings(), checkpoint.listings)
        turn = 0
        progress = Progress(self.source.label, self.source.requests_per_run, "request")
        try:
            await self.prepare()
            while scheduler or self._authors or checkpoint.threads:
                self.budget.require(self.page_cost)
                turn += 1
                follow_up = not scheduler or turn % FOLLOW_UP_EVERY == 0
                if follow_up and self._authors:
                    await self._author_turn()
                elif follow_up and checkpoint.threads:
                    await self._thread_turn()
                else:
                    await self._listing_turn(scheduler)
                self.pipeline.save_if_due()
                progress.advance(self.budget.spent - progress.done)
        except BudgetSpent as spent:
            self.note(str(spent))
        finally:
            progress.close()
        with suppress(BudgetSpent):
            await self.conclude()

    async def _listing_turn(self, scheduler: QueryScheduler) -> None:
        name, listing = scheduler.choose()
        self.pipeline.checkpoint.listings[name] = listing
        if name not in self._extended:
            self._extended.add(name)
            listing.extend(self.horizon, self.now, self.overlap)
        spent, untried = self.budget.spent, not listing.requests
        try:
            page = await self.read(name, listing.unread[-1])
        except Unavailable as error:
            self.note(f"skipped {name}: {error}")
            page = Page([], None, barren=True)
        kept = await self._keep(page.posts, name)
        for thread in page.threads:
            self.pipeline.checkpoint.threads[f"{name} {thread}"] = Window(since=0, until=self.now)
        if not page.barren:
            listing.advance(page.rest)
        listing.newest = page.newest or listing.newest
        listing.record(len(kept), self.budget.spent - spent, time.time())
        if untried:
            scheduler.tried(listing)
        if page.barren or not listing.unread:
            scheduler.close(name)
        for post in kept:
            room = len(self._authors) < MAX_WAITING_AUTHORS
            if room and post.account and f"author {post.account}" not in self.pipeline.seen:
                self._authors.setdefault(post.account, name)

    async def _author_turn(self) -> None:
        # Waiting authors are not saved: the crawl state names nobody. Their next post recalls them.
        account = next(iter(self._authors))
        query = self._authors.pop(account)
        with suppress(Unavailable):
            await self._keep(await self.read_author(account), query, via="author")
        self.pipeline.seen.add(f"author {account}")

    async def _thread_turn(self) -> None:
        threads = self.pipeline.checkpoint.threads
        key, window = next(iter(threads.items()))
        listing, _, thread = key.rpartition(" ")
        try:
            page = await self.read_thread(thread, window)
        except Unavailable:
            page = Page([], None)
        await self._keep(page.posts, listing, via="thread")
        if page.rest:
            threads[key] = page.rest
        else:
            del threads[key]

    async def _keep(self, posts: list[Post], query: str, **how: str) -> list[Post]:
        kept = await self.screen(self.pipeline.choose(posts, self.horizon, query))
        self.pipeline.keep(kept, {"query": query} | how)
        return kept
