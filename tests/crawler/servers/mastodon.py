"""Mastodon as its documentation and source describe it."""

from datetime import UTC, datetime

from tests.crawler.servers.base import TOKEN, Reply, Service


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


class Mastodon(Service):
    def __init__(self):
        super().__init__()
        self.accounts = {}
        self.hidden = set()
        self.claimed = {}
        """By id, the `created_at` of posts that did not arrive at once. Their `time` is arrival."""
        self.depth = 10_000
        self.index_is_up = True

    def settings(self):
        return {"kind": "mastodon", "base_url": self.url, "token_env": "TEST_TOKEN"}

    def answer(self, call):
        if call.headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply({"error": "The access token is invalid"}, 401)
        limit = min(int(call.query.get("limit", 20)), 40)
        if call.path == "/api/v2/search":
            statuses = self.search(call.query, limit) if self.index_is_up else []
            return Reply({"accounts": [], "statuses": statuses, "hashtags": []})
        author = int(call.path.split("/")[-2])
        return Reply([self.status(p) for p in self.newest_first() if p.author == author][:limit])

    def search(self, query, limit):
        found = self.newest_first(query["q"].removesuffix(" in:public"))
        if "max_id" in query:  # it becomes a bound in whole seconds, on the time that posts claim
            before = (int(query["max_id"]) >> 16) // 1000
            found = [post for post in found if self.claimed_time(post) < before]
        offset = int(query.get("offset", 0)) if "type" in query else 0
        page = found[: self.depth][offset : offset + limit]
        return [self.status(post) for post in page if post.id not in self.hidden]

    def claimed_time(self, post):
        return self.claimed.get(post.id, post.time)

    def status(self, post):
        account = {"id": str(post.author), "acct": f"user{post.author}", "bot": False, "note": ""}
        account |= {"indexable": True, "discoverable": None, "noindex": False}
        account |= {"uri": f"https://social.example/ap/users/{post.author}"}
        account |= {"display_name": f"Name {post.author}"}
        return {
            "id": str(post.time * 1000 << 16 | 0xFFFF - post.id),
            "uri": f"https://social.example/statuses/{post.id}",
            "url": f"https://social.example/@user{post.author}/{post.id}",
            "created_at": iso(self.claimed_time(post)),
            "account": account | self.accounts.get(post.author, {}),
            "content": f"<p>{post.text}</p>",
            "spoiler_text": "",
            "visibility": "public",
            "reblog": None,
            "mentions": [],
        } | post.more
