"""YouTube: the comments and replies of given videos and channels."""

from typing import Generic, TypeVar
from urllib.parse import urlencode

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from scrapy import Request
from scrapy.http import Response

from deroman.crawler.checkpoints import Window
from deroman.crawler.errors import CursorRefused, SourceFailed, TryAgain, Unavailable
from deroman.crawler.posts import Page, Post
from deroman.crawler.sources import YouTubeSource
from deroman.crawler.spiders.api import ApiSpider, PostText, error_in, parse

FILTERS = {"video": "videoId", "channel": "allThreadsRelatedToChannelId"}
PASSING_REASONS = {"rateLimitExceeded", "userRateLimitExceeded"}
CLOSED_REASONS = {"forbidden", "commentsDisabled"}
MISSING_REASONS = {"videoNotFound", "channelNotFound", "commentNotFound"}
SOURCE_REASONS = {"quotaExceeded", "dailyLimitExceeded", "keyInvalid", "accessNotConfigured"}
# How many old threads in a row end a page that is past its window.
OLD_THREADS = 5

Item = TypeVar("Item")


class ProcessingFailure(TryAgain, CursorRefused):
    """YouTube's answer both to a passing fault and to a page token that it cannot use."""


class Resource(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class ChannelId(Resource):
    value: str | None = None


class CommentSnippet(Resource):
    text_display: PostText
    published_at: AwareDatetime
    author_channel_id: ChannelId = ChannelId()
    author_display_name: PostText = ""


class Comment(Resource):
    id: str
    snippet: CommentSnippet

    def post(self, video: str | None) -> Post:
        url = f"https://www.youtube.com/watch?{urlencode({'v': video, 'lc': self.id})}"
        snippet = self.snippet
        time = int(snippet.published_at.timestamp())
        author = snippet.author_channel_id.value
        post = Post(self.id, author, time, snippet.text_display, url if video else None)
        if snippet.author_display_name.startswith("@"):
            post.handle = snippet.author_display_name[1:]
        else:
            post.author_name = snippet.author_display_name or None
        return post


class ThreadSnippet(Resource):
    top_level_comment: Comment
    video_id: str | None = None
    total_reply_count: int = 0
    is_public: bool = True


class Replies(Resource):
    comments: list[Comment] = Field(default_factory=list)


class Thread(Resource):
    snippet: ThreadSnippet
    replies: Replies = Replies()


class ListReply(Resource, Generic[Item]):
    items: list[Item]
    next_page_token: str | None = None

    def rest(self, window: Window) -> Window | None:
        if self.next_page_token and self.next_page_token == window.cursor:
            raise CursorRefused("a page names itself as the next one")
        return window.at(cursor=self.next_page_token) if self.next_page_token else None


class YouTubeSpider(ApiSpider):
    name = "youtube"
    source: YouTubeSource

    def authorize(self, request: Request) -> None:
        request.headers["X-Goog-Api-Key"] = self.source.token

    def check(self, response: Response) -> None:
        if not isinstance(error := error_in(response), dict):
            return super().check(response)
        reason = next((str(entry.get("reason")) for entry in error.get("errors", [])), "")
        detail = f"{reason}: {error.get('message', '')}"
        # A restricted key is `forbidden` as a restricted video is; only the details tell.
        if reason in SOURCE_REASONS or "API_KEY_" in str(error.get("details")):
            raise SourceFailed(f"HTTP {response.status} {detail}")
        if reason in CLOSED_REASONS | MISSING_REASONS:
            raise Unavailable(reason)
        if reason == "invalidPageToken":
            raise CursorRefused(detail)
        if reason == "processingFailure":
            raise ProcessingFailure(detail)
        if reason in PASSING_REASONS:
            raise TryAgain(detail)
        raise self.http_error(response.status, detail)

    def listings(self) -> list[str]:
        # Reading every comment costs one request a hundred; searching, one for each word.
        places = [f"video:{video}" for video in self.source.videos]
        places += [f"channel:{channel}" for channel in self.source.channels]
        return [f"{place} {query}".strip() for query in self.queries or [""] for place in places]

    async def read(self, listing: str, window: Window) -> Page:
        place, _, query = listing.partition(" ")
        kind, _, identifier = place.partition(":")
        response = await self._list(
            "commentThreads",
            window,
            part="snippet,replies",
            order="time",
            searchTerms=query or None,
            **{FILTERS[kind]: identifier},
        )
        reply = parse(ListReply[Thread], response)
        page = Page([], reply.rest(window))
        for thread in reply.items:
            top, video = thread.snippet.top_level_comment, thread.snippet.video_id
            if not thread.snippet.is_public:
                continue
            page.posts += [comment.post(video) for comment in (top, *thread.replies.comments)]
            unseen_replies = thread.snippet.total_reply_count > len(thread.replies.comments)
            if unseen_replies and _time(thread) >= window.since:
                page.threads.append(f"{video or ''}/{top.id}")
        # One old comment proves nothing: a pinned one, for example, is out of order.
        latest = max(map(_time, reply.items[-OLD_THREADS:]), default=0)
        if len(reply.items) >= OLD_THREADS and latest < window.since:
            page.rest = None
        return page

    async def read_thread(self, thread: str, window: Window) -> Page:
        video, _, parent = thread.partition("/")
        response = await self._list("comments", window, part="snippet", parentId=parent)
        reply = parse(ListReply[Comment], response)
        return Page([comment.post(video) for comment in reply.items], reply.rest(window))

    async def _list(self, resource: str, window: Window, **filters: str | None) -> Response:
        path, token = f"/youtube/v3/{resource}", window.cursor
        return await self.fetch(
            self.request(path, maxResults=100, textFormat="plainText", pageToken=token, **filters)
        )


def _time(thread: Thread) -> float:
    return thread.snippet.top_level_comment.snippet.published_at.timestamp()
