"""No listing holds up the others, whatever its error."""

import pytest

from deroman.crawler.loop import MAX_FAILURES_IN_A_ROW
from deroman.crawler.query_scheduler import EXPLORE_EVERY
from deroman.crawler.spiders.base import RETRIES
from deroman.crawler.state_store import USAGE
from tests.crawler.servers.base import Reply, entries
from tests.crawler.servers.forum import SELECTORS

FAULTS = [
    Reply(status=400),
    Reply(status=500),
    Reply("x" * 99, cut=True),
    Reply({"changed": True}),
    Reply(status=302, headers={"Location": "http://127.0.0.1:port/"}),
]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("kind", ["vk", "mastodon", "youtube", "forum"])
def test_a_failing_listing_is_named_and_the_others_are_read(request, crawl, kind, fault):
    service = request.getfixturevalue(kind)
    service.posts = entries(3) + entries(1, first_id=4, text="ya tebya ochen' lyublyu")
    service.mischief = lambda call: "lyublyu" in call.line and fault
    settings = {"queries": ["lyublyu", "privet"]}
    if kind in ("vk", "mastodon"):
        settings["follow_authors"] = False
    if kind == "forum":
        settings["selectors"] = SELECTORS | {"no_results": ".none"}
    outcome = crawl(service, **settings)
    [(name, cause)] = crawl.status.failing.items()
    assert name.endswith("lyublyu")
    assert (outcome.kept, outcome.failure) == (3, f"{name}: {cause}")
    service.mend()
    outcome = crawl(service, **settings)
    assert (outcome.kept, outcome.failure, crawl.status.failing) == (1, None, {})


@pytest.mark.parametrize(
    "fault", [Reply(status=500), Reply(status=503, headers={"Retry-After": 3_600})]
)
def test_a_listing_that_paid_best_and_now_ends_each_run_takes_turns(youtube, crawl, fault):
    youtube.posts = entries(300)
    crawl(youtube, requests_per_run=1)
    youtube.mischief = lambda call: "videoId" in call.query and fault
    youtube.posts += entries(1, first_id=301, age=1)
    for _ in range(EXPLORE_EVERY):
        crawl(youtube, channels=["UC1"], requests_per_run=1)
        crawl.files.pop(USAGE)  # the pause is over
    assert 301 in crawl.numbers


def test_an_outage_costs_little_and_the_next_run_starts_elsewhere(youtube, crawl):
    youtube.posts = entries(2)
    youtube.mischief = lambda call: "broken" in call.line and Reply(status=500)
    videos = [*(f"broken{n}" for n in range(30)), "v1"]
    outcome = crawl(youtube, videos=videos)
    assert outcome.requests == MAX_FAILURES_IN_A_ROW + RETRIES
    assert outcome.failure == "video:broken0 and 19 more: HTTP 500"
    assert crawl(youtube, videos=videos).kept == 2
