"""The order of a source's work, in which no listing, thread or author can hold up the others.

Pages are read one at a time, since each decides where the next request is best spent.
"""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from deroman.crawler.checkpoints import Listing, Window
from deroman.crawler.errors import BudgetSpent, CursorRefused, Unavailable
from deroman.crawler.failures import ENDS_THE_CRAWL, Failures
from deroman.crawler.posts import Page, Post
from deroman.crawler.query_scheduler import QueryScheduler
from deroman.normalize.progress import Progress

if TYPE_CHECKING:
    from deroman.crawler.spiders.base import SourceSpider

FOLLOW_UP_EVERY = 4
MAX_WAITING_AUTHORS = 1_000
# By then the service is at fault, not the listings. The next run starts with other ones.
MAX_FAILURES_IN_A_ROW = 20
# For how many seconds a thread that is closed to us is asked for again.
MAX_THREAD_WAIT = 7 * 86_400

Reader = Callable[[Window], Awaitable[Page]]


class CrawlLoop:
    def __init__(self, spider: "SourceSpider", failures: Failures) -> None:
        self._spider, self._failures = spider, failures
        self._budget, self._pipeline = spider.budget, spider.pipeline
        self._checkpoint = spider.pipeline.checkpoint
        self._scheduler = QueryScheduler(spider.listings(), self._checkpoint)
        self._authors: dict[str, str] = {}
        self._extended: set[str] = set()
        # Windows by their listing or thread: those that this run made, and those left to the next.
        self._fresh: set[tuple[str, Window | None]] = set()
        self._postponed: set[tuple[str, Window | None]] = set()

    async def run(self) -> None:
        spider, source = self._spider, self._spider.source
        # What the config no longer lists keeps its place, but no longer counts as failing.
        for name in self._checkpoint.listings.keys() - spider.listings():
            listing = self._checkpoint.listings[name]
            listing.unread = [window.at(error=None) for window in listing.unread]
        try:
            await spider.prepare()
            with Progress(source.label, source.requests_per_run, "request") as progress:
                while turn := self._next_turn():
                    await turn()
                    self._pipeline.save_if_due()
                    progress.advance(self._budget.spent - progress.done)
        except BudgetSpent as spent:
            spider.note(str(spent))
        if not self._failures:
            with suppress(BudgetSpent):
                await spider.conclude()

    def _next_turn(self) -> Callable[[], Awaitable[None]] | None:
        follow_up = self._follow_up()
        if not (follow_up or self._scheduler):
            return None
        if self._failures.in_a_row >= MAX_FAILURES_IN_A_ROW:
            self._spider.note(f"stopped after {MAX_FAILURES_IN_A_ROW} failures in a row")
            return None
        self._budget.require(self._spider.page_cost)
        # Retries are for a new fault. Spent on a known one, they would eat the others' budget.
        self._spider.may_retry = not self._failures.in_a_row
        self._checkpoint.turns += 1
        if follow_up and (not self._scheduler or self._checkpoint.turns % FOLLOW_UP_EVERY == 0):
            return follow_up
        return self._listing_turn

    def _follow_up(self) -> Callable[[], Awaitable[None]] | None:
        if self._authors and self._spider.follows_authors:
            return self._author_turn
        waiting = (it for it in self._checkpoint.threads.items() if it not in self._postponed)
        return partial(self._thread_turn, *thread) if (thread := next(waiting, None)) else None

    async def _listing_turn(self) -> None:
        spider = self._spider
        name, listing = self._scheduler.choose()
        self._checkpoint.listings[name] = listing
        if name not in self._extended:
            self._extended.add(name)
            listing.extend(spider.horizon, spider.now, spider.overlap)
        # The newest, unless one failed last time: a forum may allow only one search in a while.
        window = max(reversed(self._open(name, listing)), key=lambda window: bool(window.error))
        spent, untried, kept = self._budget.spent, not listing.requests, list[Post]()
        try:
            page, kept = await self._attempt(name, name, window, partial(spider.read, name))
        finally:
            # Also if it ends the crawl, or it would come first again in the next one.
            listing.record(len(kept), self._budget.spent - spent, time.time())
        listing.advance(window, page.rest, page.gap)
        self._postponed.add((name, page.gap))
        listing.newest = page.newest or listing.newest
        if untried:
            self._scheduler.tried(listing)
        if not self._open(name, listing):
            self._scheduler.close(name)
        for thread in page.threads:
            replies = Window(since=0, until=spider.now)
            self._checkpoint.threads.setdefault(f"{name} {thread}", replies)
        for post in kept:
            room = len(self._authors) < MAX_WAITING_AUTHORS
            if room and post.account and f"author {post.account}" not in self._pipeline.seen:
                self._authors.setdefault(post.account, name)

    def _open(self, name: str, listing: Listing) -> list[Window]:
        return [window for window in listing.unread if (name, window) not in self._postponed]

    async def _thread_turn(self, key: str, window: Window) -> None:
        threads = self._checkpoint.threads
        threads[key] = threads.pop(key)  # to the back of the queue, however its turn ends
        name, _, thread = key.rpartition(" ")
        read = partial(self._spider.read_thread, thread)
        page, _ = await self._attempt(key, name, window, read, via="thread")
        closed = page.postponed and not self._failures.in_a_row  # unread, and yet no failure
        if not page.rest or (closed and window.until < self._spider.now - MAX_THREAD_WAIT):
            del threads[key]
        else:
            threads[key] = page.rest

    async def _author_turn(self) -> None:
        # Waiting authors are not saved: the crawl state names nobody. Their next post recalls them.
        account = next(iter(self._authors))
        query = self._authors.pop(account)
        try:
            with suppress(Unavailable):
                await self._keep(await self._spider.read_author(account), query, via="author")
        except ENDS_THE_CRAWL:
            raise
        except Exception as error:
            self._failures.add("authors' timelines", error, optional=True)
        else:
            self._failures.in_a_row = 0
            self._pipeline.seen.add(f"author {account}")

    async def _attempt(
        self, key: str, name: str, window: Window, read: Reader, **how: str
    ) -> tuple[Page, list[Post]]:
        """A window's next page, and what was kept of it. A failure leaves the window unread."""
        self._spider.may_retry &= not window.error
        try:
            page = await self._read(key, window, read)
            kept = await self._keep(page.posts, name, **how)
        except ENDS_THE_CRAWL:
            raise
        except Exception as error:
            self._failures.add(name, error)
            page, kept = Page([], window.at(error=self._failures.cause(error)), postponed=True), []
        else:
            self._failures.in_a_row = 0
        (self._postponed if page.postponed else self._fresh).add((key, page.rest))
        return page, kept

    async def _read(self, key: str, window: Window, read: Reader) -> Page:
        try:
            return await read(window)
        except CursorRefused:
            # An earlier run's cursor may have expired. It is given up only if the start answers.
            if (window.cursor or window.offset) and (key, window) not in self._fresh:
                with suppress(BudgetSpent):
                    if not (page := await read(window.restarted())).postponed:
                        return page
            raise

    async def _keep(self, posts: list[Post], query: str, **how: str) -> list[Post]:
        kept = await self._spider.screen(self._pipeline.choose(posts, self._spider.horizon, query))
        self._pipeline.keep(kept, {"query": query} | how)
        return kept
