import time
from datetime import UTC, datetime

import pytest

from tests.crawler.servers.base import ENGLISH, RUSSIAN, TOKEN, Entry, Reply, entries
from tests.crawler.servers.vk import vk_error

DAY = 86_400
SEARCH = "newsfeed.search"


def test_stores_romanized_posts_with_their_origin(vk, crawl):
    then = int(time.time()) - 30 * DAY
    vk.posts = [Entry(7, then, author=42), Entry(8, then, author=43, text=ENGLISH)]
    outcome = crawl(vk)
    assert (outcome.failure, outcome.kept) == (None, 1)
    [row] = crawl.rows
    assert (row["id"], row["author"], row["text"]) == ("42_7", "42", RUSSIAN)
    assert (row["author_name"], row["handle"]) == ("Name N42", "user42")
    assert row["created_at"] == datetime.fromtimestamp(then, UTC)
    assert (row["url"], row["query"]) == ("https://vk.ru/wall42_7", "privet")


def test_pages_past_the_depth_cap_without_losing_a_shared_second(vk, crawl):
    vk.posts = entries(2500, step=1 / 7)
    assert crawl(vk, follow_authors=False).failure is None
    assert crawl.numbers == list(range(1, 2501))


def test_gets_past_a_second_with_more_posts_than_the_cap(vk, crawl):
    vk.posts = entries(1100, step=0) + entries(3, first_id=2000, age=DAY)
    assert crawl(vk, follow_authors=False).failure is None
    assert crawl.numbers[-3:] == [2000, 2001, 2002]


def test_short_and_empty_pages_are_not_the_end(vk, crawl):
    vk.posts, vk.hidden = entries(1300), {*range(150, 401), *range(801, 1001)}
    crawl(vk, follow_authors=False)
    assert crawl.numbers == sorted(set(range(1, 1301)) - vk.hidden)


def test_next_run_starts_where_the_last_ended(vk, crawl):
    vk.posts = entries(450)
    crawl(vk, follow_authors=False)
    vk.posts += entries(2, first_id=900, age=5)
    outcome = crawl(vk, follow_authors=False)
    assert (outcome.found, outcome.kept, outcome.requests) == (2, 2, 2)
    assert int(vk.calls_to(SEARCH)[-1].query["start_time"]) > time.time() - 3600


def test_small_budgets_add_up_while_new_posts_arrive(vk, crawl):
    vk.posts = entries(1500)
    crawl(vk, requests_per_run=4, follow_authors=False)
    vk.posts += entries(300, first_id=1501, age=1, step=1)
    assert crawl.until_done(vk, requests_per_run=5, follow_authors=False) > 1
    assert crawl.numbers == list(range(1, 1801))


def test_history_can_be_lengthened_and_stops_at_keep_days(vk, crawl):
    vk.posts = entries(10, step=DAY)
    crawl(vk, history_days=3)
    assert crawl.numbers == [1, 2, 3]
    crawl(vk, history_days=30, keep_days=6)
    assert crawl.numbers == [1, 2, 3, 4, 5, 6]


def test_honours_opt_outs_and_skips_reposts(vk, crawl):
    vk.posts = [entries(1, first_id=n, author=n)[0] for n in range(1, 10)]
    vk.posts += entries(1, first_id=10, author=-10) + entries(1, first_id=11, author=-11)
    vk.profiles = {2: {"is_closed": True}, 3: {"is_no_index": True}, 4: {"deactivated": "banned"}}
    vk.posts += entries(1, first_id=12, author=12)
    vk.profiles |= {-10: {"is_closed": 1}, 12: {"hidden": 1}}
    vk.posts[4].more = {"friends_only": 1}
    vk.posts[5].more = {"copy_history": [{"id": 1}]}
    vk.posts[6].more = {"marked_as_ads": 1}
    vk.posts[7].more = {"owner_id": 3}
    crawl(vk)
    assert crawl.numbers == [1, 9, 11]


def test_follows_each_kept_author_once_and_names_none_in_its_state(vk, crawl):
    other = "ya tebya ochen' lyublyu i zhdu doma"
    vk.posts = entries(1, author=987654) + entries(3, first_id=2, author=987654, text=other)
    vk.posts += entries(1, first_id=9, author=5, text=ENGLISH)
    crawl(vk)
    assert [row.get("via") for row in crawl.rows] == [None, "author", "author", "author"]
    vk.posts += entries(1, first_id=20, author=987654, age=1)
    assert crawl(vk).kept == 1
    assert [call.query["domain"] for call in vk.calls_to("wall.get")] == ["987654"]
    assert not any(b"987654" in content for content in crawl.files.values())


@pytest.mark.parametrize("fault", [*map(vk_error, (30, 37, 10, 113)), Reply("", 500), Reply("?")])
def test_any_error_on_a_wall_skips_only_that_author(vk, crawl, fault):
    vk.posts = entries(1100) + entries(1, first_id=1101, author=2, age=10**6)
    vk.posts += entries(1, first_id=1102, author=2, text="ya tebya ochen' lyublyu i zhdu doma")
    vk.mischief = lambda call: call.query.get("domain") == "1" and fault
    assert crawl(vk).failure is None
    assert crawl.numbers == list(range(1, 1103))


def test_a_spent_quota_of_walls_leaves_the_search_running(vk, crawl):
    vk.posts = entries(1100) + entries(1, first_id=1101, author=2)
    vk.mischief = lambda call: call.path.endswith("wall.get") and vk_error(29)
    outcome = crawl(vk)
    assert (outcome.failure, outcome.kept, len(vk.calls_to("wall.get"))) == (None, 1101, 1)
    assert "skipped authors' timelines: VK error 29" in str(outcome)


@pytest.mark.parametrize("after", [0, 2])
def test_a_search_that_is_empty_for_a_while_loses_nothing(vk, crawl, after):
    vk.posts = entries(300)
    vk.fail(Reply({"response": {"items": [], "count": 0, "total_count": 0}}), after=after)
    outcomes = [crawl(vk, follow_authors=False) for _ in range(2)]
    assert all(("came back empty" in str(outcome)) == bool(after) for outcome in outcomes)
    vk.mend()
    crawl(vk, follow_authors=False)
    assert crawl.numbers == list(range(1, 301))


@pytest.mark.parametrize(
    "fault", [vk_error(6), vk_error(10), Reply("", 502), Reply("x" * 99, cut=True)]
)
def test_passing_faults_are_retried(vk, crawl, fault):
    vk.posts = entries(300)
    vk.fail(fault, after=2, times=3)
    assert crawl(vk).failure is None
    assert crawl.numbers == list(range(1, 301))


@pytest.mark.parametrize(
    ("fault", "cause", "attempts"),
    [
        (vk_error(29), "VK error 29", 1),
        (vk_error(5, f"invalid token {TOKEN}\x1b[2J"), "invalid token [token][2J (check", 1),
        (vk_error(14), "VK error 14", 1),
        (vk_error(10), "VK error 10", 4),
        (Reply("x" * 99, cut=True), "the connection failed", 4),
        (Reply({"response": {"posts": []}}), "the reply has changed: response.items", 1),
        (Reply({"response": {"items": [{"body": "a"}, {"body": "b"}]}}), "has changed", 1),
        (Reply("<html>Maintenance</html>"), "not JSON", 1),
    ],
)
def test_a_fault_is_named_and_loses_nothing(vk, crawl, fault, cause, attempts):
    vk.posts = entries(300)
    vk.fail(fault, after=2)
    outcome = crawl(vk, follow_authors=False)
    assert cause in outcome.failure
    assert (outcome.kept, outcome.requests) == (200, 2 + attempts)
    vk.mend()
    assert crawl(vk).failure is None
    assert crawl.numbers == list(range(1, 301))


def test_posts_whose_opt_outs_could_not_be_checked_wait_for_the_next_run(vk, crawl):
    vk.posts = entries(5)
    vk.fail(vk_error(29), after=1)
    assert crawl(vk).kept == 0
    vk.mend()
    assert crawl(vk).kept == 5


def test_half_an_emoji_does_not_block_a_page(vk, crawl):
    vk.posts = entries(1, text=f"{RUSSIAN} \ud83d")
    assert crawl(vk).failure is None
    assert crawl.rows[0]["text"] == f"{RUSSIAN} ?"
