"""Seeded servers that fail, pause and reorder at random. Over enough runs each post comes once."""

import errno
import random
import time
from types import SimpleNamespace

import pytest

from deroman.crawler import budget, runner
from deroman.crawler.spiders import base
from tests.crawler.servers.base import RUSSIAN, Entry, Reply
from tests.crawler.servers.forum import FLOOD_CONTROL, SELECTORS
from tests.crawler.servers.mastodon import iso
from tests.crawler.servers.vk import vk_error
from tests.crawler.servers.youtube import youtube_error

FAULT_RATE = 0.15
RUNS_WITH_NEW_POSTS = 6
MAX_RUNS = 200
TIMEOUT = 0.5
TEXTS = {"privet": RUSSIAN, "lyublyu": "ya tebya ochen' lyublyu i zhdu doma"}
EMPTY = {"items": [], "count": 0, "total_count": 0}

ANY_SERVICE = [
    *(Reply("", status) for status in (400, 401, 403, 404, 408, 429, 500, 502, 503)),
    Reply("x" * 99, cut=True),
    Reply("not gzip", headers={"Content-Encoding": "gzip"}),
    Reply("<html>Back soon</html>"),
    Reply({"changed": True}),
    Reply(status=302, headers={"Location": "http://127.0.0.1:port/"}),
    Reply(status=429, headers={"Retry-After": 0}),
    Reply(status=503, headers={"Retry-After": 3_000}),
]
OWN_FAULTS = {
    "vk": [
        *map(vk_error, (1, 5, 6, 9, 10, 14, 15, 17, 29, 30, 37, 100)),
        *[Reply({"response": EMPTY})] * 3,
    ],
    "mastodon": [Reply({"error": "Bad syntax"}, 422), *[Reply({"statuses": []})] * 8],
    "youtube": [
        *(youtube_error(403, why) for why in ("forbidden", "commentsDisabled", "quotaExceeded")),
        *(youtube_error(400, why) for why in ("processingFailure", "invalidPageToken", "unknown")),
        youtube_error(403, "rateLimitExceeded"),
        youtube_error(404, "videoNotFound"),
    ],
    "forum": [FLOOD_CONTROL] * 8,
}
PAGE = {"vk": 200, "mastodon": 40, "youtube": 100, "forum": 10}


class Chaos:
    """Plays a service's bad days, on a clock that jumps between runs."""

    def __init__(self, kind, service, seed):
        self.kind, self.service = kind, service
        self.draw = random.Random(seed)
        self.now = int(time.time())
        self.posted = 0
        self.burst = [Reply(status=400)]
        self.post(self.draw.randint(6, 9) * PAGE[kind], over=30 * 86_400)
        if kind == "youtube":
            service.pinned = [self.entry(self.now - 10**7)]
            for post in self.draw.sample(service.posts, 3):
                replies = range(self.draw.choice([3, 8, 130]))
                service.replies[post.id] = [self.entry(post.time) for _ in replies]

    def entry(self, moment):
        self.posted += 1
        text = self.draw.choice(list(TEXTS.values()))
        return Entry(self.posted, moment, self.draw.randint(1, 9), text)

    def post(self, count, over):
        """Posts from the last `over` seconds, many of which share their second."""
        moments = [self.now - self.draw.randrange(over) for _ in range(count // 3 + 1)]
        posts = [self.entry(self.draw.choice(moments)) for _ in range(count)]
        self.service.posts = self.service.posts + posts
        if self.kind == "mastodon":
            for post in self.draw.sample(posts, count // 4):
                self.service.claimed[post.id] = post.time - self.draw.choice([10**8, 9_000, -200])

    def next_run(self, new_posts):
        pause = self.draw.choice([1_800, 7_200, 90_000])
        self.now += pause
        if new_posts:  # an API's index may show a post some minutes late
            late = 0 if self.kind == "forum" else 300
            self.post(self.draw.randrange(2 * PAGE[self.kind]), over=pause + late)
        if self.draw.random() < 0.2:
            self.service.token_prefix = self.service.session = f"at{self.now}"

    def __call__(self, call):
        if not self.burst and self.draw.random() < FAULT_RATE:
            faults = self.draw.choice([ANY_SERVICE, OWN_FAULTS[self.kind]])
            self.burst = [self.draw.choice(faults)] * self.draw.choice([1, 1, 2, 5])
        if self.burst:
            return self.burst.pop()
        reply = self.service.answer(call)
        luck = self.draw.random()
        if luck < 0.005:
            time.sleep(TIMEOUT + 0.1)
        elif luck < 0.05:
            limit = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": iso(time.time())}
            return Reply(reply.body, reply.status, limit)
        elif luck < 0.5:
            self.reorder(call, reply.body)
        return reply

    def reorder(self, call, body):
        if call.path.endswith("newsfeed.search"):
            self.draw.shuffle(body["response"]["items"])
        elif call.path.endswith("/comments") and "items" in body:
            self.draw.shuffle(body["items"])
        elif call.path.endswith("commentThreads") and body.get("items"):
            body["items"].append(self.service.thread(self.service.pinned[0], call.query))


def settings(kind, service, seed):
    """Two listings. Forums take turns at each way of paging."""
    chosen = {"queries": list(TEXTS)}
    if kind == "youtube":
        chosen = {"channels": ["UC1"]}
    elif kind == "forum":
        service.links_pages, service.repeats_last_page = seed % 5 < 2, seed % 5 == 4
        more = {1: {"next": "a[rel=next]"}, 3: {"no_results": ".none"}}.get(seed % 5, {})
        chosen["selectors"] = SELECTORS | more
    return chosen


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))]
)
@pytest.mark.parametrize("kind", PAGE)
def test_each_post_arrives_exactly_once(kind, seed, crawl, request, monkeypatch):
    service = request.getfixturevalue(kind)
    service.mischief = chaos = Chaos(kind, service, seed)
    clock = SimpleNamespace(time=lambda: chaos.now, monotonic=time.monotonic)
    monkeypatch.setattr(base, "time", clock)
    monkeypatch.setattr(budget, "time", clock)
    chosen, add_posts, draw = settings(kind, service, seed), crawl.add_posts, random.Random(seed)

    def add_posts_unless_the_disk_is_full(posts):
        if draw.random() < 0.1:
            raise OSError(errno.ENOSPC, "No space left on device")
        add_posts(posts)

    failures = []
    with monkeypatch.context() as patch:
        patch.setattr(crawl, "add_posts", add_posts_unless_the_disk_is_full)
        patch.setitem(runner.SETTINGS, "DOWNLOAD_TIMEOUT", TIMEOUT)
        for run in range(MAX_RUNS):
            chaos.next_run(new_posts=run < RUNS_WITH_NEW_POSTS)
            failures.append(crawl(service, requests_per_run=draw.randint(2, 16), **chosen).failure)
            if run >= RUNS_WITH_NEW_POSTS and len(crawl.rows) >= chaos.posted:
                break
    assert crawl.numbers == list(range(1, chaos.posted + 1))
    assert any(failures)

    service.mend()
    chaos.now += 86_400  # past any pause
    outcome = crawl(service, **chosen)
    assert (outcome.failure, outcome.kept) == (None, 0)
    assert kind == "forum" or not crawl.status.failing
