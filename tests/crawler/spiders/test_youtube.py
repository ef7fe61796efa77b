import pytest

from tests.crawler.servers.base import RUSSIAN, entries
from tests.crawler.servers.youtube import youtube_error


def test_stores_plain_text_and_comments_without_an_author(youtube, crawl):
    youtube.posts = entries(1) + entries(1, first_id=2, author=None, age=9000)
    youtube.posts += entries(1, first_id=3, author=3, text="what are you doing this weekend")
    youtube.posts += entries(1, first_id=4, more={"isPublic": False})
    crawl(youtube, videos=[], channels=["UC1"])
    assert [(row["author"], row["text"]) for row in crawl.rows] == [
        ("UCuser1", RUSSIAN),
        (None, RUSSIAN),
    ]
    assert crawl.rows[0]["url"] == "https://www.youtube.com/watch?v=v1&lc=c1"
    assert crawl.rows[0]["query"] == "channel:UC1"


def test_small_budgets_reach_every_comment_and_reply(youtube, crawl):
    youtube.posts = entries(350)
    youtube.replies = {3: entries(230, first_id=351), 340: entries(4, first_id=581)}
    assert crawl.until_done(youtube, requests_per_run=3) > 1
    assert crawl.numbers == list(range(1, 585))


def test_next_run_reads_past_a_pinned_comment_and_stops_at_old_ones(youtube, crawl):
    youtube.posts, youtube.pinned = entries(300), entries(1, first_id=301, age=10**7)
    crawl(youtube)
    youtube.posts += entries(150, first_id=302, age=1, step=1)
    assert crawl(youtube).requests == 2
    assert crawl.numbers == list(range(1, 452))


def test_an_expired_page_token_starts_the_listing_again(youtube, crawl):
    youtube.posts = entries(250)
    crawl(youtube, requests_per_run=1)
    youtube.token_prefix = "later"
    assert crawl(youtube).failure is None
    assert crawl.numbers == list(range(1, 251))


def test_own_queries_become_search_terms(youtube, crawl):
    youtube.posts = entries(1) + entries(1, first_id=2, text="ya tebya ochen' lyublyu")
    crawl(youtube, queries=["lyublyu"])
    assert crawl.numbers == [2]


def test_a_missing_video_is_named_and_skipped(youtube, crawl):
    youtube.posts = entries(2)
    outcome = crawl(youtube, videos=["gone", "v1"])
    assert (outcome.failure, outcome.kept) == (None, 2)
    assert "skipped video:gone: videoNotFound" in outcome.notes


@pytest.mark.parametrize(
    ("status", "reason", "requests"), [(403, "quotaExceeded", 2), (400, "processingFailure", 5)]
)
def test_errors_end_the_source_after_the_retries_that_fit(youtube, crawl, status, reason, requests):
    youtube.posts = entries(150)
    youtube.fail(youtube_error(status, reason), after=1)
    outcome = crawl(youtube)
    assert reason in outcome.failure
    assert (outcome.kept, outcome.requests) == (100, requests)
