"""Any forum with a search page, described by a URL template and CSS selectors."""

from datetime import datetime
from urllib.parse import quote, unquote_plus, urljoin

from parsel import Selector, SelectorList
from protego import Protego
from scrapy import Request
from scrapy.http import Response, TextResponse

from deroman.crawler.checkpoints import Window
from deroman.crawler.errors import (
    CursorRefused,
    LostPlace,
    RequestFailed,
    SourceFailed,
    TryAgain,
    Unavailable,
)
from deroman.crawler.html_text import element_text
from deroman.crawler.job import Job, Outcome
from deroman.crawler.posts import Page, Post, fingerprint
from deroman.crawler.sources import SiteSource
from deroman.crawler.spiders.base import SourceSpider

ROBOT_NAME = "deroman"
NOT_FOUND = (404, 410)
NEXT_LINK = "a[rel~=next], link[rel~=next]"
TOO_SOON = "the page has changed, or the forum wants a lower `requests_per_second`"
UNPROVEN = "set `selectors.no_results` to tell an empty search from a refused one"


class SiteSpider(SourceSpider):
    name = "site"
    source: SiteSource

    def __init__(self, job: Job, outcome: Outcome) -> None:
        super().__init__(job, outcome)
        self._robots: Protego | None = None
        self._pages_read: set[tuple[str, Window, int]] = set()
        self._links_pages = False
        self._searched = False
        self._understood_a_page = False
        self._selectors_work = False

    async def prepare(self) -> None:
        # Scrapy's own middleware ignores Crawl-delay, and takes a failed robots.txt for consent.
        try:
            response = await self.fetch(Request(urljoin(self.source.url, "/robots.txt")))
        except RequestFailed as error:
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
            raise RequestFailed(f"robots.txt forbids {request.url}")

    def check(self, response: Response) -> None:
        if response.status not in NOT_FOUND:
            super().check(response)
        window = response.meta.get("window")
        if not window or self._elements(response) or self._says_empty(response):
            return
        # A search that comes too soon gets an ordinary page with a message, and a pause cures that.
        if window.promised:
            raise TryAgain(f"the next page shows no posts: {TOO_SOON}")
        if self.source.selectors.no_results and response.status not in NOT_FOUND:
            raise TryAgain(f"neither `post` nor `no_results` matches: {TOO_SOON}")

    async def read(self, listing: str, window: Window) -> Page:
        try:
            return await self._read(listing, window)
        except RequestFailed as error:
            if window.cursor and self.source.selectors.next:
                raise CursorRefused(str(error)) from error  # a link expires with its search
            raise

    async def _read(self, listing: str, window: Window) -> Page:
        request = Request(self._address(listing, window), meta={"window": window})
        response = await self.fetch(request)
        first = window.cursor is None
        self._searched |= first
        if not (posts := self._posts(response)):
            return self._empty_page(response, window)
        self._understood_a_page = True
        marks = tuple(fingerprint(post.id) for post in posts)
        rest = self._rest(response, listing, window, len(posts))
        if marks[-1] in window.known:
            rest = None
        # Many forums answer a page number past the end with the last page again.
        identity = (listing, window.restarted(), hash(marks))
        if rest and identity in self._pages_read:
            if rest.promised:
                raise Unavailable("a page that links to a next one was shown twice")
            rest = None
        self._pages_read.add(identity)
        return Page(posts, rest, newest=marks if first else ())

    async def conclude(self) -> None:
        if self._searched and not self._understood_a_page:
            raise SourceFailed(
                "no search showed a post: check `url` and `selectors.post`, and set "
                "`selectors.no_results` to tell an empty search from a changed page"
            )

    def _address(self, query: str, window: Window) -> str:
        if window.cursor and self.source.selectors.next:
            return urljoin(self.source.url, window.cursor)
        page = str(_page_number(window))
        url = self.source.url.replace("{page}", page).replace("{offset}", str(window.offset))
        return url.replace("{query}", quote(query, safe=""))

    def _rest(self, response: Response, query: str, window: Window, posts: int) -> Window | None:
        css = self.source.selectors.next
        cursor = link = _link(response, response, css or NEXT_LINK)
        if not css and query.lower() not in unquote_plus(link or "").lower():
            link = None  # it pages something else, such as a calendar
        # Where pages link to the next, one without that link is the last.
        self._links_pages |= bool(css or link or window.promised)
        if not css:
            numbered = "{page}" in self.source.url or "{offset}" in self.source.url
            more = numbered and (link or not self._links_pages)
            cursor = str(_page_number(window) + 1) if more else None
        rest = window.at(cursor=cursor, offset=window.offset + posts, promised=bool(link))
        return rest if cursor else None

    def _empty_page(self, response: Response, window: Window) -> Page:
        says_empty = self._says_empty(response)
        self._understood_a_page |= says_empty
        if window.cursor is None:
            if not says_empty:
                self.note(f"some searches showed no posts, and will be repeated: {UNPROVEN}")
            return Page([], window.at(), postponed=True)
        if not says_empty:
            # Once the forum is known to link its pages, reading again will find the last one.
            kind = LostPlace if self._links_pages else Unavailable
            raise kind(f"a page without posts may not be the end: {UNPROVEN}")
        if window.promised or self.source.selectors.next:
            raise Unavailable("the next page says that it has no results")
        return Page([], None)

    def _says_empty(self, response: Response) -> bool:
        css = self.source.selectors.no_results
        return bool(css and _is_html(response) and response.css(css))

    def _elements(self, response: Response) -> SelectorList[Selector]:
        if response.status in NOT_FOUND:
            return SelectorList()
        if not _is_html(response):
            raise RequestFailed("the search page is not HTML")
        return response.css(self.source.selectors.post)

    def _posts(self, response: Response) -> list[Post]:
        selectors = self.source.selectors
        elements = self._elements(response)
        # Once a selector has worked, a page without it is just a page of guests or pictures.
        if elements and not self._selectors_work:
            for name in ("text", "id", "author", "author_id", "time", "link"):
                if (css := getattr(selectors, name)) and not elements.css(css):
                    raise RequestFailed(f"the page has changed: `selectors.{name}` matches nothing")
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
        if author_id := _value(element, selectors.author_id):
            return Post(key, author_id, time, text, url, author_name=author)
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


def _page_number(window: Window) -> int:
    return int(window.cursor) if window.cursor and window.cursor.isdigit() else 1


def _is_html(response: Response) -> bool:
    return isinstance(response, TextResponse) and response.selector.type in ("html", "xml")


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
