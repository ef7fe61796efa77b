"""VK: `newsfeed.search` for posts, `wall.get` for authors, `users.get` for their opt-outs."""

from dataclasses import dataclass
from urllib.parse import urlencode

from pydantic import BaseModel, Field
from scrapy.http import Response

from deroman.crawler.checkpoints import Window
from deroman.crawler.errors import SourceFailed, TryAgain, Unavailable
from deroman.crawler.job import Job, Outcome
from deroman.crawler.posts import Page, Post
from deroman.crawler.sources import VkSource
from deroman.crawler.spiders.api import ApiSpider, PostText, error_in, parse

VERSION = "5.199"
PAGE = 200
DEPTH = 1_000
MAX_CHECKED_USERS = 100_000
PASSING_ERRORS = {1, 6, 10}
CLOSED_WALL_ERRORS = {15, 18, 19, 30, 203}
ADVICE = {5: "check the token", 28: "check the token", 29: "VK's quota is spent"}


class Item(BaseModel):
    id: int | None = None
    owner_id: int | None = None
    from_id: int | None = None
    date: int | None = None
    text: PostText | None = None
    post_type: str = "post"
    copy_history: list[object] = Field(default_factory=list)
    marked_as_ads: bool = False
    friends_only: bool = False

    @property
    def complete(self) -> bool:
        return None not in (self.id, self.owner_id, self.date, self.text)

    @property
    def public_original(self) -> bool:
        unwanted = self.copy_history or self.marked_as_ads or self.friends_only
        return not unwanted and self.post_type not in ("copy", "postpone", "suggest", "post_ads")


class Profile(BaseModel):
    id: int
    is_closed: int = 0
    is_no_index: bool = False
    deactivated: str | None = None

    @property
    def opted_out(self) -> bool:
        return bool(self.is_closed or self.is_no_index or self.deactivated)


class Results(BaseModel):
    items: list[Item]
    profiles: list[Profile] = Field(default_factory=list)
    groups: list[Profile] = Field(default_factory=list)
    total_count: int = 0
    next_from: str | None = None


class PostsReply(BaseModel):
    response: Results


class UsersReply(BaseModel):
    response: list[Profile]


@dataclass
class Search:
    """One run of pages under fixed time bounds. VK's cursor is not trusted beyond the run."""

    until: int
    start_from: str | None = None
    depth: int = 0


class VkSpider(ApiSpider):
    name = "vk"
    source: VkSource
    page_cost = 2

    def __init__(self, job: Job, outcome: Outcome) -> None:
        super().__init__(job, outcome)
        self._searches: dict[str, Search] = {}
        self._user_allows: dict[int, bool] = {}

    def check(self, response: Response) -> None:
        super().check(response)
        # Errors come with HTTP 200. Their `request_params` may repeat the token.
        if isinstance(error := error_in(response), dict):
            code = error.get("error_code", 0)
            advice = f" ({ADVICE[code]})" if code in ADVICE else ""
            message = f"VK error {code}: {error.get('error_msg', '')}{advice}"
            if code in CLOSED_WALL_ERRORS and "/wall.get" in response.url:
                raise Unavailable(message)
            raise (TryAgain if code in PASSING_ERRORS else SourceFailed)(message)

    async def read(self, listing: str, window: Window) -> Page:
        search = self._searches.pop(listing, None) or Search(window.until)
        results = await self._results(
            "newsfeed.search",
            q=listing,
            count=PAGE,
            start_time=window.since,
            end_time=search.until,
            start_from=search.start_from,
        )
        # Any one field is optional, but a page on which no post has them all is another shape.
        if results.items and not any(item.complete for item in results.items):
            raise SourceFailed("the reply has changed: no post has id, owner_id, date and text")
        oldest = min([window.until, *(item.date for item in results.items if item.date)])
        depth = search.depth + PAGE
        if results.next_from and depth < DEPTH:
            self._searches[listing] = Search(search.until, results.next_from, depth)
            return Page(self._posts(results), window.at(until=oldest))
        # Past the depth cap, a new search ends at the oldest second seen, which it reads again.
        until = min(oldest, search.until - 1)
        cut_off = depth >= DEPTH or results.total_count > depth or len(results.items) >= PAGE
        capped = cut_off and (results.items or oldest < search.until)
        rest = window.at(until=until) if capped and until >= window.since else None
        return Page(self._posts(results), rest)

    async def read_author(self, account: str) -> list[Post]:
        results = await self._results("wall.get", domain=account, filter="owner", count=100)
        return self._posts(results)

    async def screen(self, posts: list[Post]) -> list[Post]:
        """Search does not tell who hides from search engines, so ask."""
        allows = self._user_allows
        if len(allows) > MAX_CHECKED_USERS:
            allows.clear()
        if unknown := sorted({user for post in posts for user in _users(post)} - allows.keys()):
            form = {"user_ids": ",".join(map(str, unknown)), "fields": "is_no_index", "v": VERSION}
            request = self.request("/method/users.get").replace(method="POST", body=urlencode(form))
            request.headers["Content-Type"] = "application/x-www-form-urlencoded"
            profiles = parse(UsersReply, await self.fetch(request)).response
            if not profiles:
                raise SourceFailed("the reply has changed: users.get knows none of the authors")
            allows |= dict.fromkeys(unknown, False)
            allows |= {profile.id: not profile.opted_out for profile in profiles}
        return [post for post in posts if all(allows[user] for user in _users(post))]

    async def _results(self, method: str, **parameters: str | int | None) -> Results:
        request = self.request(f"/method/{method}", v=VERSION, extended=1, **parameters)
        return parse(PostsReply, await self.fetch(request)).response

    def _posts(self, results: Results) -> list[Post]:
        closed = {profile.id for profile in results.profiles if profile.opted_out}
        closed |= {-group.id for group in results.groups if group.opted_out}
        posts = []
        for item in results.items:
            author = item.from_id or item.owner_id
            if item.complete and item.public_original and not closed & {author, item.owner_id}:
                key = f"{item.owner_id}_{item.id}"
                account = str(author) if self.source.follow_authors else None
                url = f"https://vk.ru/wall{key}"
                posts.append(Post(key, str(author), item.date, item.text or "", url, account))
        return posts


def _users(post: Post) -> list[int]:
    """The post's author and the owner of its wall, unless they are communities."""
    owners = int(post.author or 0), int(post.id.partition("_")[0])
    return [owner for owner in owners if owner > 0]
