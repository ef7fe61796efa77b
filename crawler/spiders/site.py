"""Any forum with a search page, described by a URL template and CSS selectors."""

from datetime import datetime
from urllib.parse import quote, urljoin

from parsel import Selector
from protego import Protego
from scrapy import Request
from scrapy.http import Response, TextResponse

from deroman.crawler.checkpoints import Window
from deroman.crawler.errors import SourceFailed
from deroman.crawler.html_text import element_text
from deroman.crawler.job import Job, Outcome
from deroman.crawler.posts import Page, Post, fingerprint
from deroman.crawler.sources import SiteSource
from deroman.crawler.spiders.base import SourceSpider

ROBOT_NAME = "deroman"
NOT_FOUND = (404, 410)


class SiteSpider(SourceSpider):
    name = "site"
    source: SiteSource

    def __init__(self, job: Job, outcome: Outcome) -> None:
        super().__init__(job, outcome)
        self._robots: Protego | None = None
        self._pages_read: set[tuple[str, int, int]] = set()
        self._searched = False
        self._understood_a_page = False
        self._selectors_work = False

    async def prepare(self) -> None:
        # Scrapy's own middleware ignores Crawl-delay, and takes a failed robots.txt for consent.
        try:
            response = await self.fetch(Request(urljoin(self.source.url, "/robots.txt")))
        except SourceFailed as error:
            raise SourceFailed(f"robots.txt could not be read: {error}") from error
        rules = response.body.decode("utf-8-sig", "replace") if response.status == 200 else ""
        self._robots = Protego.parse(rules)
        delays = [self.budget.interval, self._robots.crawl_delay(ROBOT_NAME) or 0]
        if (rate := self._robots.request_rate(ROBOT_NAME)) and rate.requests:
            delays.append(rate.seconds / rate.requests)
        self.budget.interval = max(delays)
        self.budget.rest(1)

    def authorize(self, request: Request) -> None:
        if self._robots and not self._robots.can_fetch(request.url, ROBOT_NAME):
            raise SourceFailed(f"robots.txt forbids {request.url}")

    def check(self, response: Response) -> None:
        if response.status not in NOT_FOUND:
            super().check(response)

    async def read(self, listing: str, window: Window) -> Page:
        response = await self.fetch(Request(self._address(listing, window)))
        first = window.cursor is None
        self._searched |= first
        posts = [] if response.status in NOT_FOUND else self._posts(response)
        if not posts:
            return self._empty_page(response, listing, window)
        self._understood_a_page = True
        marks = tuple(fingerprint(post.id) for post in posts)
        # Many forums answer a page number past the end with the last page again.
        identity = (listing, window.since, hash(marks))
        ended = marks[-1] in window.known or identity in self._pages_read
        self._pages_read.add(identity)
        rest = None if ended else self._rest(response, window, len(posts))
        return Page(posts, rest, newest=marks if first and window.until == self.now else ())

    async def conclude(self) -> None:
        if self._searched and not self._understood_a_page:
            raise SourceFailed(
                "no search showed a post: check `url` and `selectors.post`, and set "
                "`selectors.no_results` to tell an empty search from a changed page"
            )

    def _is_reading(self, listing: str, window: Window) -> bool:
        return any(page[:2] == (listing, window.since) for page in self._pages_read)

    def _address(self, query: str, window: Window) -> str:
        if window.cursor and self.source.selectors.next:
            return urljoin(self.source.url, window.cursor)
        page = window.cursor if window.cursor and window.cursor.isdigit() else "1"
        url = self.source.url.replace("{page}", page).replace("{offset}", str(window.offset))
        return url.replace("{query}", quote(query, safe=""))

    def _rest(self, response: Response, window: Window, posts: int) -> Window | None:
        if css := self.source.selectors.next:
            cursor = _link(response, response, css)
        elif "{page}" in self.source.url or "{offset}" in self.source.url:
            cursor = str(int(window.cursor) + 1 if window.cursor and window.cursor.isdigit() else 2)
        else:
            cursor = None
        return window.at(cursor=cursor, offset=window.offset + posts) if cursor else None

    def _empty_page(self, response: Response, listing: str, window: Window) -> Page:
        selectors = self.source.selectors
        if window.cursor and selectors.next:
            if self._is_reading(listing, window):
                raise SourceFailed(f"the `next` link leads to no posts: {response.url}")
            # A link kept from an earlier run has expired with its search.
            return Page([], window.at(cursor=None, offset=0))
        if selectors.no_results and response.status not in NOT_FOUND:
            if not response.css(selectors.no_results):
                raise SourceFailed("the page has changed: neither `post` nor `no_results` matches")
            self._understood_a_page = True
        return Page([], None, barren=window.cursor is None)

    def _posts(self, response: Response) -> list[Post]:
        if not isinstance(response, TextResponse) or response.selector.type not in ("html", "xml"):
            raise SourceFailed("the search page is not HTML")
        selectors = self.source.selectors
        elements = response.css(selectors.post)
        # Once a selector has worked, a page without it is just a page of guests or pictures.
        if elements and not self._selectors_work:
            for name in ("text", "id", "author", "time", "link"):
                if (css := getattr(selectors, name)) and not elements.css(css):
                    raise SourceFailed(f"the page has changed: `selectors.{name}` matches nothing")
            self._selectors_work = True
        return [self._post(response, element) for element in elements]

    def _post(self, response: Response, element: Selector) -> Post:
        selectors = self.source.selectors
        parts = (element_text(part, selectors.leave_out) for part in element.css(selectors.text))
        text = "\n".join(filter(None, parts))
        author = _value(element, selectors.author)
        time = self._time(element)
        # Not the link, which often holds the query or a session, or is shared by a whole thread.
        key = _value(element, selectors.id) or f"{fingerprint(repr((author, time, text))):x}"
        url = _link(response, element, selectors.link) or response.url
        return Post(key, author, time, text, url)

    def _time(self, element: Selector) -> int | None:
        if not (text := _value(element, self.source.selectors.time, attribute="datetime")):
            return None
        try:
            if self.source.time_format:
                moment = datetime.strptime(text, self.source.time_format)
            else:
                moment = datetime.fromisoformat(text)
        except ValueError:
            self.note("some times were left empty: they do not fit `time_format`")
            return None
        return int(moment.replace(tzinfo=moment.tzinfo or self.source.timezone).timestamp())


def _value(element: Selector, css: str | None, attribute: str = "") -> str | None:
    """The first match's attribute if it has that, or else its text."""
    if not css or not (matches := element.css(css)):
        return None
    first = matches[0]
    value = None if isinstance(first.root, str) else first.attrib.get(attribute)
    return (value or element_text(first)).strip() or None


def _link(response: Response, element: Selector | Response, css: str | None) -> str | None:
    """The first match's target. A greyed-out "Next" has none."""
    links = element.css(css) if css else []
    targets = (
        link.root if isinstance(link.root, str) else link.attrib.get("href") for link in links
    )
    return next((response.urljoin(target.strip()) for target in targets if target), None)
