from datetime import UTC, datetime
from itertools import pairwise

import pytest

from tests.crawler.servers.base import RUSSIAN, Reply, Service, entries
from tests.crawler.servers.forum import FLOOD_CONTROL, SELECTORS

BY_LINK = {"selectors": SELECTORS | {"next": "a[rel=next]"}}


def test_stores_a_post_without_what_it_quotes(forum, crawl):
    forum.posts = entries(1, text=f"<blockquote>chuzhie slova</blockquote><b>{RUSSIAN}</b>")
    assert crawl(forum).failure is None
    [row] = crawl.rows
    assert (row["id"], row["author"], row["text"]) == ("p1", "user1", RUSSIAN)
    assert row["created_at"].timestamp() == forum.posts[0].time
    assert row["url"] == f"{forum.url}/posts/1"


def test_leave_out_names_the_parts_to_drop(forum, crawl):
    forum.posts = entries(1, text=f"<blockquote>{RUSSIAN}</blockquote><i class=sig>podpis</i>")
    crawl(forum, selectors=SELECTORS | {"leave_out": ".sig"})
    assert [row["text"] for row in crawl.rows] == [RUSSIAN]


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


def test_an_account_id_is_the_author_and_changes_no_post_id(forum, crawl):
    forum.posts = entries(1)
    selectors = {"post": "div.post", "text": ".content", "author": ".username"}
    crawl(forum, selectors=selectors)
    crawl.files.clear()
    crawl(forum, selectors=selectors | {"author_id": ".username::attr(href)"})
    by_name, by_id = crawl.rows
    assert (by_id["author"], by_id["author_name"]) == ("/u/1", by_name["author"])
    assert by_id["id"] == by_name["id"]


def test_flood_control_is_waited_out(forum, crawl):
    forum.posts = entries(100)
    forum.fail(FLOOD_CONTROL, after=2, times=3)
    outcome = crawl(forum)
    assert (outcome.failure, outcome.kept, outcome.notes) == (None, 100, [])


@pytest.mark.parametrize("refusal", [FLOOD_CONTROL, Reply(status=404)])
@pytest.mark.parametrize(
    ("links_pages", "selectors"),
    [
        (True, {}),
        (True, {"next": "a[rel=next]"}),
        (True, {"no_results": "#message"}),
        (False, {}),
        (False, {"no_results": ".none"}),
    ],
)
def test_a_forum_that_allows_one_search_a_run_is_read_whole(
    forum, crawl, links_pages, selectors, refusal
):
    forum.posts, forum.links_pages = entries(35), links_pages
    for _ in range(7):
        forum.fail(refusal, after=2)
        outcome = crawl(forum, selectors=SELECTORS | selectors)
        if len(crawl.rows) == 10:
            assert "privet: " in f"{outcome.failure} {outcome}"
            assert crawl.status.failing.keys() == {"privet"}
    assert crawl.numbers == list(range(1, 36))


def test_a_refused_page_that_was_linked_to_fails_the_run(forum, crawl):
    forum.posts = entries(100)
    forum.fail(FLOOD_CONTROL, after=2)
    assert "lower `requests_per_second`" in crawl(forum).failure


def test_an_end_that_nothing_proves_is_noted_and_costs_a_request_a_run(forum, crawl):
    forum.posts, forum.links_pages = entries(25), False
    outcomes = [crawl(forum) for _ in range(3)]
    assert [(o.failure, o.requests) for o in outcomes] == [(None, 5), (None, 3), (None, 3)]
    assert "set `selectors.no_results`" in str(outcomes[2])
    proven = {"selectors": SELECTORS | {"no_results": ".none"}}
    assert [crawl(forum, **proven).requests for _ in range(2)] == [3, 2]
    assert crawl.status.failing == {}


def test_a_page_shown_twice_is_not_the_end_while_it_links_on(forum, crawl):
    forum.posts = entries(30)
    forum.mischief = lambda call: call.query.get("page") == "2" and forum.answer(forum.calls[1])
    assert "shown twice" in str(crawl(forum))
    forum.mend()
    crawl(forum)
    assert crawl.numbers == list(range(1, 31))


def test_robots_txt_may_forbid_one_query(forum, crawl):
    forum.posts, forum.robots = entries(3), Reply("User-agent: *\nDisallow: /search?q=poka")
    outcome = crawl(forum, queries=["poka", "privet"])
    assert (outcome.kept, outcome.failure.startswith("poka: robots.txt forbids")) == (3, True)


def test_a_single_page_is_the_end_once_the_forum_is_seen_to_link_its_pages(forum, crawl):
    forum.posts = entries(15) + entries(1, first_id=16, text="ya tebya ochen' lyublyu")
    crawl(forum, queries=["lyublyu"])
    assert crawl.status.failing.keys() == {"lyublyu"}
    crawl(forum, queries=["privet", "lyublyu"])
    assert (crawl.status.failing, len(crawl.rows)) == ({}, 16)


def test_a_next_link_of_something_else_says_nothing_about_the_search(forum, crawl):
    forum.posts, forum.links_pages = entries(25), False
    forum.posts[0].text += '<a rel="next" href="/calendar?month=2"></a>'
    outcome = crawl(forum)
    assert (outcome.failure, outcome.kept) == (None, 25)
