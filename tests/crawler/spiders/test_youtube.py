import pytest

from deroman.crawler import loop
from tests.crawler.servers.base import RUSSIAN, Reply, entries
from tests.crawler.servers.youtube import youtube_error


def test_stores_plain_text_and_comments_without_an_author(youtube, crawl):
    youtube.posts = entries(1) + entries(1, first_id=2, author=None, age=9000)
    youtube.posts += entries(1, first_id=3, author=3, text="what are you doing this weekend")
    youtube.posts += entries(1, first_id=4, more={"isPublic": False})
    crawl(youtube, videos=[], channels=["UC1"])
    assert [(r["author"], r["handle"], r["author_name"], r["text"]) for r in crawl.rows] == [
        ("UCuser1", "user1", None, RUSSIAN),
        (None, None, "A guest", RUSSIAN),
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


@pytest.mark.parametrize(("status", "reason"), [(404, "videoNotFound"), (403, "forbidden")])
def test_a_missing_or_restricted_video_is_named_and_skipped(youtube, crawl, status, reason):
    youtube.posts = entries(2)
    youtube.mischief = lambda call: "gone" in call.line and youtube_error(status, reason)
    outcome = crawl(youtube, videos=["gone", "v1"])
    assert (outcome.failure, outcome.kept) == (None, 2)
    assert f"skipped video:gone: {reason}" in outcome.notes


@pytest.mark.parametrize(
    ("status", "reason", "requests"), [(403, "quotaExceeded", 2), (400, "processingFailure", 5)]
)
def test_errors_fail_the_run_after_the_retries_that_fit(youtube, crawl, status, reason, requests):
    youtube.posts = entries(150)
    youtube.fail(youtube_error(status, reason), after=1)
    outcome = crawl(youtube)
    assert reason in outcome.failure
    assert (outcome.kept, outcome.requests) == (100, requests)


def test_a_restricted_key_is_not_taken_for_a_restricted_video(youtube, crawl):
    youtube.fail(youtube_error(403, "forbidden", details=[{"reason": "API_KEY_SERVICE_BLOCKED"}]))
    outcome = crawl(youtube, channels=["UC1"])
    assert (outcome.failure, outcome.requests) == ("HTTP 403 forbidden: It did not work.", 1)


def test_a_page_token_that_never_works_again_is_dropped(youtube, crawl):
    youtube.posts = entries(250)
    youtube.mischief = lambda call: (
        "=page-" in call.line and youtube_error(400, "processingFailure")
    )
    assert crawl(youtube).failure.startswith("video:v1: processingFailure")
    youtube.token_prefix = "later"
    assert crawl(youtube).failure is None
    assert crawl.numbers == list(range(1, 251))


def test_a_page_that_always_fails_holds_up_no_new_comments(youtube, crawl):
    youtube.posts = entries(150)
    youtube.mischief = lambda call: (
        "=page-" in call.line and youtube_error(400, "processingFailure")
    )
    crawl(youtube)
    youtube.posts += entries(3, first_id=151, age=1, step=1)
    outcome = crawl(youtube)
    assert (outcome.kept, "processingFailure" in outcome.failure) == (3, True)


def test_a_page_that_leads_to_itself_is_a_failure(youtube, crawl):
    youtube.fail(Reply({"items": [], "nextPageToken": "same"}))
    outcome = crawl(youtube)
    assert (outcome.requests, "names itself" in outcome.failure) == (2, True)


def test_a_thread_that_fails_waits_while_others_are_read(youtube, crawl):
    youtube.posts, youtube.replies = entries(2), {1: entries(7, 3), 2: entries(7, 10)}
    youtube.mischief = lambda call: "parentId=c1" in call.line and Reply(status=500)
    outcome = crawl(youtube)
    assert (outcome.kept, outcome.failure) == (14, "video:v1: HTTP 500")
    assert crawl.status.failing == {"video:v1": "HTTP 500"}
    youtube.mend()
    assert crawl(youtube).kept == 2


def test_a_deleted_thread_is_given_up_in_the_end(youtube, crawl, monkeypatch):
    youtube.posts, youtube.replies = entries(1), {1: entries(7, 2)}
    youtube.mischief = lambda call: (
        "parentId" in call.query and youtube_error(404, "commentNotFound")
    )
    crawl(youtube)
    monkeypatch.setattr(loop, "MAX_THREAD_WAIT", -1)
    assert [crawl(youtube).requests for _ in range(2)] == [2, 1]
