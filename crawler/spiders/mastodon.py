"""Mastodon: one server's full-text search, and its accounts' timelines."""

import re
from urllib.parse import quote, urlsplit

from pydantic import AwareDatetime, BaseModel, RootModel
from scrapy.http import Response

from deroman.crawler.checkpoints import Window
from deroman.crawler.errors import LostPlace, RequestFailed, SourceFailed, Unavailable
from deroman.crawler.html_text import html_text
from deroman.crawler.job import Job, Outcome
from deroman.crawler.posts import Page, Post, fingerprint
from deroman.crawler.sources import MastodonSource
from deroman.crawler.spiders.api import ApiSpider, PostText, error_in, parse

PAGE = 40
# Each page repeats the end of the last. That shows that the index is still up, and that no post
# has slipped between the two as others were deleted.
PAGE_OVERLAP = 5
# Well under the index's depth cap, which is reported to be 10,000.
DEPTH = 2_000
# The server filters after paging, so one empty page is not yet the end.
EMPTY_PAGES = 2
# The server compares `max_id` with the time that a post claims, which may be ahead of its arrival.
CLOCK_SKEW = 300
COMMON_WORD = "the"
OPT_OUT_TAG = re.compile(r"#no(bots?|index|search)\b", re.IGNORECASE)

# Ids have held their time since late 2017.
FIRST_SNOWFLAKE = 1_500_000_000


class Account(BaseModel):
    id: str
    uri: str | None = None
    acct: str
    display_name: PostText = ""
    bot: bool = False
    note: PostText = ""
    indexable: bool | None = None
    discoverable: bool | None = None
    noindex: bool | None = None

    @property
    def opted_out(self) -> bool:
        if self.noindex or False in (self.indexable, self.discoverable):
            return True
        return "#" in self.note and bool(OPT_OUT_TAG.search(html_text(self.note)))


class Status(BaseModel):
    id: str
    uri: str
    url: str | None = None
    created_at: AwareDatetime
    account: Account
    content: PostText
    spoiler_text: PostText = ""
    visibility: str
    reblog: object = None

    @property
    def time(self) -> int:
        return int(self.created_at.timestamp())


class SearchReply(BaseModel):
    statuses: list[Status]


class Timeline(RootModel[list[Status]]):
    pass


class MastodonSpider(ApiSpider):
    name = "mastodon"
    source: MastodonSource
    overlap = 3_600  # posts from other servers arrive late

    def __init__(self, job: Job, outcome: Outcome) -> None:
        super().__init__(job, outcome)
        # The `max_id` and offset of each window's next page. Offsets go stale between runs.
        self._searches: dict[tuple[str, Window], tuple[str | None, int]] = {}
        self._answered_query = COMMON_WORD
        self._in_doubt = False

    def check(self, response: Response) -> None:
        if response.status == 200:
            return
        detail = str(error_in(response) or "")
        on_timeline = "/accounts/" in response.url
        if on_timeline and response.status == 403 and "scope" in detail:
            self.follows_authors = False
            raise RequestFailed("the token lacks the scope read:statuses")
        if on_timeline and response.status in (403, 404, 410):
            raise Unavailable(detail)
        advice = " (check the token)" if response.status in (401, 403) else ""
        if response.status == 401 and not on_timeline:
            raise SourceFailed(f"HTTP 401 {detail}{advice}")
        raise self.http_error(response.status, detail + advice)

    async def read(self, listing: str, window: Window) -> Page:
        # No lower bound is sent: an older post proves the end, which an empty page cannot.
        max_id, offset = self._searches.pop((listing, window), (window.cursor, window.offset))
        statuses = await self._search(listing, max_id, offset)
        posts, gap = self._posts(statuses), None
        if not statuses:
            if max_id or offset:
                raise LostPlace("the search came back empty where it has shown posts before")
            if not (statuses := await self._search(listing, None, offset := PAGE)):
                return Page([], window.at(), postponed=True)
            # The first page was filtered out whole, or the index was down just then.
            posts, since = self._posts(statuses), max(window.since, _arrival(statuses[0].id) or 0)
            gap = Window(since=since, until=window.until) if since <= window.until else None
        elif len(statuses) < PAGE and fingerprint(statuses[-1].id) in window.known:
            for _ in range(EMPTY_PAGES):
                if statuses := await self._search(listing, max_id, offset := offset + PAGE):
                    break
            else:
                self._doubt(False)
                return Page(posts, None)
            posts += self._posts(statuses)
        return Page(posts, self._rest(listing, window, statuses, max_id, offset), gap=gap)

    def _rest(
        self, query: str, window: Window, statuses: list[Status], max_id: str | None, offset: int
    ) -> Window | None:
        # Results are in order of arrival, whatever times they claim.
        arrival = _arrival(statuses[-1].id)
        if (arrival or max(status.time for status in statuses)) < window.since:
            return None
        cursor = window.cursor
        if arrival and arrival + 2 * CLOCK_SKEW < (_arrival(cursor or "") or window.until):
            cursor = str((arrival + CLOCK_SKEW) * 1000 << 16)
        offset += max(len(statuses) - PAGE_OVERLAP, 0)
        known = (fingerprint(statuses[-1].id),)
        rest = window.at(cursor=cursor, offset=offset if cursor == max_id else 0, known=known)
        if offset < DEPTH:
            self._searches[query, rest] = (max_id, offset)
        return rest

    async def read_author(self, account: str) -> list[Post]:
        path = f"/api/v1/accounts/{quote(account, safe='')}/statuses"
        response = await self.fetch(self.request(path, limit=PAGE, exclude_reblogs="true"))
        return self._posts(parse(Timeline, response).root)

    async def conclude(self) -> None:
        self.budget.reserved = 0
        if self._in_doubt and not await self._search(self._answered_query):
            raise SourceFailed(
                f"search finds nothing, not even {self._answered_query!r}: the server's full-text "
                "search is off or down, or the token is not a user's"
            )

    def _doubt(self, in_doubt: bool) -> None:
        """Keep a request back, to see at the end whether the search works at all."""
        self._in_doubt, self.budget.reserved = in_doubt, int(in_doubt)

    async def _search(self, query: str, max_id: str | None = None, offset: int = 0) -> list[Status]:
        request = self.request(
            "/api/v2/search",
            q=f"{query} in:public",
            type="statuses",
            limit=PAGE,
            offset=offset or None,
            max_id=max_id,
        )
        request.meta["intervals"] = 3 if max_id else 1  # paging by id has a third of the rate
        statuses = parse(SearchReply, await self.fetch(request)).statuses
        if statuses and not max_id and not offset:
            self._answered_query = query
        self._doubt(not statuses)
        return statuses

    def _posts(self, statuses: list[Status]) -> list[Post]:
        return [
            self._post(status)
            for status in statuses
            if status.visibility == "public"
            and not (status.reblog or status.account.bot or status.account.opted_out)
        ]

    def _post(self, status: Status) -> Post:
        # A server leaves its own name off its accounts. With it, all servers agree on the author.
        account, acct = status.account, status.account.acct
        handle = acct if "@" in acct else f"{acct}@{urlsplit(status.uri).hostname}"
        # Servers add "RE: address" to a post that quotes another, for apps that show no quotes.
        content = html_text(status.content, leave_out=".quote-inline")
        return Post(
            id=status.uri,
            author=account.uri or handle,
            time=status.time,
            text="\n".join(filter(None, [status.spoiler_text, content])),
            url=status.url or status.uri,
            account=account.id if self.source.follow_authors else None,
            author_name=account.display_name or None,
            handle=handle,
        )


def _arrival(status_id: str) -> int | None:
    """When the server took a post in, if its id tells, as Mastodon's snowflakes do."""
    seconds = (int(status_id) >> 16) // 1000 if status_id.isdecimal() else 0
    return seconds if seconds >= FIRST_SNOWFLAKE else None
