"""Mastodon: one server's full-text search, and its accounts' timelines."""

import re
from urllib.parse import quote, urlsplit

from pydantic import AwareDatetime, BaseModel, RootModel
from scrapy.http import Response

from deroman.crawler.checkpoints import Window
from deroman.crawler.errors import SourceFailed, Unavailable
from deroman.crawler.html_text import html_text
from deroman.crawler.job import Job, Outcome
from deroman.crawler.posts import Page, Post
from deroman.crawler.sources import MastodonSource
from deroman.crawler.spiders.api import ApiSpider, PostText, error_in, parse

PAGE = 40
# Well under the index's depth cap, which is reported to be 10,000.
DEPTH = 2_000
# The server filters after paging, so one empty page is not yet the end.
EMPTY_PAGES = 2
COMMON_WORD = "the"
OPT_OUT_TAG = re.compile(r"#no(bots?|index|search)\b", re.IGNORECASE)


class Account(BaseModel):
    id: str
    acct: str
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
        # The `max_id` and offset of each query's next page. Offsets go stale between runs.
        self._searches: dict[str, tuple[str | None, int]] = {}
        self._answered_query = COMMON_WORD
        self._in_doubt = False
        self._may_read_timelines = True

    def check(self, response: Response) -> None:
        if response.status == 200:
            return
        detail = str(error_in(response) or "")
        if "/accounts/" in response.url and response.status in (403, 404, 410):
            if "scope" in detail:
                self._may_read_timelines = False
                self.note("authors were not followed: the token lacks the scope read:statuses")
            raise Unavailable(detail)
        advice = " (check the token)" if response.status in (401, 403) else ""
        raise self.http_error(response.status, detail + advice)

    async def read(self, listing: str, window: Window) -> Page:
        # No lower bound is sent: an older post proves the end, which an empty page cannot.
        max_id, start = self._searches.pop(listing, (window.cursor, 0))
        for offset in range(start, start + EMPTY_PAGES * PAGE, PAGE):
            if statuses := await self._search(listing, max_id, offset):
                break
        else:
            # An index that has just gone down is empty too, so see that it still has the start.
            ended = (start or max_id) and await self._search(listing)
            return Page([], None, barren=not ended)
        oldest = statuses[-1].time
        if oldest < window.since:
            return Page(self._posts(statuses), None)
        # The server turns `max_id` into a whole second, so resume from a later one than the last.
        later = [status.id for status in statuses if status.time > oldest]
        cursor = later[-1] if later else window.cursor
        if offset + PAGE < DEPTH or cursor == max_id:
            self._searches[listing] = (max_id, offset + PAGE)
        return Page(self._posts(statuses), window.at(cursor=cursor))

    async def read_author(self, account: str) -> list[Post]:
        if not self._may_read_timelines:
            return []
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
        self._in_doubt = not statuses
        self.budget.reserved = int(self._in_doubt)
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
        acct = status.account.acct
        author = acct if "@" in acct else f"{acct}@{urlsplit(status.uri).hostname}"
        text = "\n".join(filter(None, [status.spoiler_text, html_text(status.content)]))
        account = status.account.id if self.source.follow_authors else None
        return Post(status.uri, author, status.time, text, status.url or status.uri, account)
