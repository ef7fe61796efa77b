from datetime import UTC, datetime
from itertools import pairwise

import pytest

from tests.crawler.servers.base import RUSSIAN, Reply, Service, entries
from tests.crawler.servers.forum import SELECTORS

BY_LINK = {"selectors": SELECTORS | {"next": "a[rel=next]"}}


def test_stores_a_post_without_what_it_quotes(forum, crawl):
    forum.posts = entries(1, text=f"<blockquote>chuzhie slova</blockquote><b>{RUSSIAN}</b>")
    assert crawl(forum).failure is None
    [row] = crawl.rows
    assert (row["id"], row["author"], row["text"]) == ("p1", "user1", RUSSIAN)
    assert row["created_at"].timestamp() == forum.posts[0].time
    assert row["url"] == f"{forum.url}/posts/1"


@pytest.mark.parametrize("paging", ["page", "offset", "link", "last page repeats"])
def test_small_budgets_add_up_and_then_only_new_posts_are_read(forum, crawl, paging):
    forum.posts, forum.repeats_last_page = entries(75), paging == "last page repeats"
    by_offset = {"url": f"{forum.url}/search?q={{query}}&start={{offset}}"}
    settings = {"offset": by_offset, "link": BY_LINK}.get(paging, {})
    assert crawl.until_done(forum, requests_per_run=5, **settings) > 1
    forum.posts += entries(12, first_id=76, age=1, step=1)
    assert crawl(forum, **settings).requests == 3
    assert crawl.numbers == list(range(1, 88))


def test_an_expired_link_starts_the_search_again(forum, crawl):
    forum.posts = entries(35)
    crawl(forum, requests_per_run=3, **BY_LINK)
    forum.session = "second"
    assert crawl(forum, **BY_LINK).failure is None
    assert crawl.numbers == list(range(1, 36))


def test_two_selectors_are_enough(forum, crawl):
    forum.posts = entries(1) + entries(1, first_id=2, text=f"{RUSSIAN} i hochu spat'")
    selectors = {"post": "div.post", "text": ".content"}
    assert [crawl(forum, selectors=selectors).kept for _ in range(2)] == [2, 0]


def test_local_times_and_an_old_encoding(forum, crawl):
    forum.posts = entries(1, text=f"{RUSSIAN} №5", more={"time": "<time>31.12.2020 15:00</time>"})
    forum.posts += entries(1, first_id=2, age=9000, more={"time": "<time>Вчера</time>"})

    def in_cp1251(call):
        headers = {"Content-Type": "text/html; charset=windows-1251"}
        return Reply(forum.answer(call).body.encode("cp1251"), headers=headers)

    forum.mischief = in_cp1251
    outcome = crawl(forum, time_format="%d.%m.%Y %H:%M", timezone="Europe/Moscow")
    assert [row["created_at"] for row in crawl.rows] == [
        datetime(2020, 12, 31, 12, tzinfo=UTC),
        None,
    ]
    assert crawl.rows[0]["text"].endswith("№5")
    assert "time_format" in str(outcome)


def test_a_query_stays_one_parameter(forum, crawl):
    crawl(forum, queries=["a&page=9#{page}"])
    assert forum.calls[1].query == {"q": "a&page=9#{page}", "page": "1"}


@pytest.mark.parametrize(
    ("robots", "cause"),
    [
        (Reply("User-agent: deroman\nDisallow: /search"), "robots.txt forbids"),
        (Reply("\ufeffUser-agent: *\nDisallow: /"), "robots.txt forbids"),
        (Reply(status=503), "robots.txt could not be read: HTTP 503"),
    ],
)
def test_no_search_without_the_consent_of_robots_txt(forum, crawl, robots, cause):
    forum.robots = robots
    assert cause in crawl(forum).failure
    assert not forum.calls_to("/search")


def test_keeps_the_crawl_delay(forum, crawl):
    forum.posts, forum.robots = entries(5), Reply("User-agent: *\nCrawl-delay: 0.2")
    crawl(forum)
    assert min(b.time - a.time for a, b in pairwise(forum.calls)) >= 0.2


def test_a_next_link_to_another_host_is_not_followed(forum, crawl):
    with Service() as elsewhere:
        page = forum.post(entries(1)[0]) + f'<a rel="next" href="{elsewhere.url}/more">More</a>'
        forum.fail(Reply(page), after=1)
        outcome = crawl(forum, **BY_LINK)
    assert "not the configured host" in outcome.failure
    assert (outcome.kept, elsewhere.calls) == (1, [])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"post": "article"}, "no search showed a post"),
        ({"post": "article", "no_results": ".none"}, "neither `post` nor `no_results`"),
        ({"text": ".body"}, "`selectors.text` matches nothing"),
        ({"author": ".poster"}, "`selectors.author` matches nothing"),
    ],
)
def test_a_changed_page_is_a_failure_and_loses_nothing(forum, crawl, changes, cause):
    forum.posts = entries(3)
    assert cause in crawl(forum, selectors=SELECTORS | changes).failure
    assert crawl(forum).kept == 3


def test_a_search_that_says_it_is_empty_is_no_failure(forum, crawl):
    assert crawl(forum, selectors=SELECTORS | {"no_results": ".none"}).failure is None
