"""A forum with a search page of ten posts."""

from tests.crawler.servers.base import Reply, Service
from tests.crawler.servers.mastodon import iso

SELECTORS = {
    "post": "div.post",
    "text": ".content",
    "id": "::attr(id)",
    "author": ".username",
    "time": "time",
    "link": "a.permalink",
}
# As phpBB answers a search that comes too soon: an ordinary page.
FLOOD_CONTROL = Reply("<div id=message><p>Sorry but you cannot use search at this time.</p></div>")


class Forum(Service):
    def __init__(self):
        super().__init__()
        self.robots = Reply(status=404)
        self.repeats_last_page = False
        self.links_pages = True
        self.session = "first"

    def settings(self):
        url = f"{self.url}/search?q={{query}}&page={{page}}"
        return {"kind": "site", "url": url, "selectors": SELECTORS}

    def answer(self, call):
        if call.path == "/robots.txt":
            return self.robots
        if call.query.get("session", self.session) != self.session:
            return Reply("<html><p>This search has expired.</p></html>")
        found = self.newest_first(call.query["q"])
        start = int(call.query.get("start", (int(call.query.get("page", 1)) - 1) * 10))
        if self.repeats_last_page:
            start = min(start, (len(found) - 1) // 10 * 10)
        body = "".join(map(self.post, found[start : start + 10])) or "<p class=none>No results</p>"
        if self.links_pages and start + 10 < len(found):
            link = f"?q={call.query['q']}&amp;start={start + 10}&amp;session={self.session}"
            body += f'<a rel="next" href="{link}">More</a>'
        return Reply(f"<html><body>{body}</body></html>")

    def post(self, post):
        time = post.more.get("time", f'<time datetime="{iso(post.time)}">a while ago</time>')
        return f"""<div class="post" id="p{post.id}">
            <a class="username" href="/u/{post.author}">user{post.author}</a> {time}
            <a class="permalink" href="/posts/{post.id}">#</a>
            <div class="content">{post.text}</div></div>"""
