"""VK: `newsfeed.search` for posts, `wall.get` for authors, `users.get` for their opt-outs."""

from dataclasses import dataclass
from urllib.parse import urlencode

from pydantic import BaseModel, Field
from scrapy.http import Response

from deroman.crawler.checkpoints import Window
from deroman.crawler.errors import RequestFailed, SourceFailed, TryAgain, Unavailable
from deroman.crawler.job import Job, Outcome
from deroman.crawler.posts import Page, Post
from deroman.crawler.sources import VkSource
from deroman.crawler.spiders.api import ApiSpider, PostText, error_in, parse

VERSION = "5.199"
PAGE = 200
DEPTH = 1_000
MAX_CHECKED_USERS = 100_000
PASSING_ERRORS = {1, 6, 10}
CLOSED_WALL_ERRORS = {15, 18, 19, 30, 37, 203}
QUOTA_ERROR = 29
SOURCE_ERRORS = {
    5: "check the token: a user's lasts only an hour",
    9: "VK asks for fewer requests",
    14: "VK asks for a captcha",
    17: "VK asks the token's owner to confirm their account",
    28: "check the token",
    QUOTA_ERROR: "VK's quota is spent",
}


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
    hidden: int = 0
    deactivated: str | None = None
    first_name: PostText = ""
    last_name: PostText = ""
    name: PostText = ""
    screen_name: str | None = None

    @property
    def full_name(self) -> str | None:
        """A community has `name`, and a person the other two."""
        return self.name or f"{self.first_name} {self.last_name}".strip() or None

    @property
    def opted_out(self) -> bool:
        return bool(self.is_closed or self.is_no_index or self.hidden or self.deactivated)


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
        self._searches: dict[tuple[str, Window], Search] = {}
        self._user_allows: dict[int, bool] = {}

    def check(self, response: Response) -> None:
        super().check(response)
        # Errors come with HTTP 200. Their `request_params` may repeat the token.
        if not isinstance(error := error_in(response), dict):
            return
        code = error.get("error_code", 0)
        message = f"VK error {code}: {error.get('error_msg', '')}"
        on_wall = "/wall.get" in response.url
        if on_wall and code in CLOSED_WALL_ERRORS:
            raise Unavailable(message)
        if on_wall and code == QUOTA_ERROR:  # each method has a quota of its own
            self.follows_authors = False
        elif code in SOURCE_ERRORS:
            raise SourceFailed(f"{message} ({SOURCE_ERRORS[code]})")
        raise (TryAgain if code in PASSING_ERRORS else RequestFailed)(message)

    async def read(self, listing: str, window: Window) -> Page:
        search = self._searches.pop((listing, window), None) or Search(window.until)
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
            raise RequestFailed("the reply has changed: no post has id, owner_id, date and text")
        if not (results.items or results.next_from or search.start_from):
            if window.promised:
                raise Unavailable("the search came back empty where it has shown posts before")
            # Asking again is free for the newest stretch, which the next run extends.
            return Page([], window.at() if window.until == self.now else None, postponed=True)
        oldest = min([window.until, *(item.date for item in results.items if item.date)])
        promised = window.promised or bool(results.items)
        depth = search.depth + PAGE
        if results.next_from and depth < DEPTH:
            rest = window.at(until=oldest, promised=promised)
            self._searches[listing, rest] = Search(search.until, results.next_from, depth)
            return Page(self._posts(results), rest)
        # Past the depth cap, a new search ends at the oldest second seen, which it reads again.
        # So does one after an empty last page, which `next_from` had promised to be more.
        until = min(oldest, search.until - 1)
        cut_off = depth >= DEPTH or results.total_count > depth or len(results.items) >= PAGE
        more = (cut_off if results.items else oldest < search.until) and until >= window.since
        rest = window.at(until=until, promised=until == oldest)
        return Page(self._posts(results), rest if more else None)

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
                raise RequestFailed("the reply has changed: users.get knows none of the authors")
            allows |= dict.fromkeys(unknown, False)
            allows |= {profile.id: not profile.opted_out for profile in profiles}
        return [post for post in posts if all(allows[user] for user in _users(post))]

    async def _results(self, method: str, **parameters: str | int | None) -> Results:
        request = self.request(
            f"/method/{method}", v=VERSION, extended=1, fields="screen_name", **parameters
        )
        return parse(PostsReply, await self.fetch(request)).response

    def _posts(self, results: Results) -> list[Post]:
        owners = {profile.id: profile for profile in results.profiles}
        owners |= {-group.id: group for group in results.groups}
        closed = {owner for owner, profile in owners.items() if profile.opted_out}
        posts = []
        for item in results.items:
            author = item.from_id or item.owner_id or 0
            if item.complete and item.public_original and not closed & {author, item.owner_id}:
                key = f"{item.owner_id}_{item.id}"
                account = str(author) if self.source.follow_authors else None
                url = f"https://vk.ru/wall{key}"
                post = Post(key, str(author), item.date, item.text or "", url, account)
                if profile := owners.get(author):
                    post.author_name, post.handle = profile.full_name, profile.screen_name
                posts.append(post)
        return posts


def _users(post: Post) -> list[int]:
    """The post's author and the owner of its wall, unless they are communities."""
    owners = int(post.author or 0), int(post.id.partition("_")[0])
    return [owner for owner in owners if owner > 0]
