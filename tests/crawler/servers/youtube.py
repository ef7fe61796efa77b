"""YouTube's comment API as its discovery document describes it."""

from html import escape

from tests.crawler.servers.base import TOKEN, Reply, Service
from tests.crawler.servers.mastodon import iso


def youtube_error(status, reason, **more):
    error = {"code": status, "message": "It did not work.", "errors": [{"reason": reason}]}
    return Reply({"error": error | more}, status)


class YouTube(Service):
    """One channel, `UC1`, with one video, `v1`."""

    def __init__(self):
        super().__init__()
        self.replies = {}
        self.pinned = []
        self.token_prefix = "page"

    def settings(self):
        api = {"kind": "youtube", "base_url": self.url, "token_env": "TEST_TOKEN"}
        return api | {"videos": ["v1"], "queries": []}

    def answer(self, call):
        query = call.query
        if call.headers["X-Goog-Api-Key"] != TOKEN:
            return youtube_error(400, "keyInvalid")
        if call.path == "/youtube/v3/comments":
            return self.page(self.replies[int(query["parentId"][1:])], self.comment, query)
        if query.get("videoId") != "v1" and query.get("allThreadsRelatedToChannelId") != "UC1":
            return youtube_error(404, "videoNotFound")
        posts = self.pinned + self.newest_first(query.get("searchTerms", ""))
        return self.page(posts, self.thread, query)

    def page(self, posts, resource, query):
        prefix, start = query.get("pageToken", f"{self.token_prefix}-0").split("-")
        if prefix != self.token_prefix:
            return youtube_error(400, "invalidPageToken")
        end = int(start) + min(int(query.get("maxResults", 20)), 100)
        items = [resource(post, query) for post in posts[int(start) : end]]
        more = {"nextPageToken": f"{prefix}-{end}"} if end < len(posts) else {}
        return Reply({"items": items, "pageInfo": {"totalResults": len(items)}} | more)

    def comment(self, post, query):
        text = post.text if query.get("textFormat") == "plainText" else escape(post.text)
        author = {"authorChannelId": {"value": f"UCuser{post.author}"}} if post.author else {}
        author["authorDisplayName"] = f"@user{post.author}" if post.author else "A guest"
        snippet = {"textDisplay": text, "publishedAt": iso(post.time)} | author
        return {"id": f"c{post.id}", "snippet": snippet}

    def thread(self, post, query):
        replies = self.replies.get(post.id, [])
        snippet = {"videoId": "v1", "isPublic": True, "totalReplyCount": len(replies)}
        snippet |= {"topLevelComment": self.comment(post, query)} | post.more
        thread = {"id": f"c{post.id}", "snippet": snippet}
        if replies and "replies" in query["part"]:
            thread["replies"] = {"comments": [self.comment(r, query) for r in replies[:5]]}
        return thread
