import json

from deroman.crawler.state_store import USAGE
from tests.crawler.servers.base import Reply, entries


def test_the_daily_budget_spans_runs_and_renews(youtube, crawl):
    youtube.posts = entries(1000)
    outcomes = [crawl(youtube, requests_per_run=3, requests_per_day=5) for _ in range(3)]
    assert [(o.requests, o.failure) for o in outcomes] == [(3, None), (2, None), (0, None)]
    assert outcomes[2].notes == ["today's budget is spent"]
    crawl.files[USAGE] = json.dumps(json.loads(crawl.files[USAGE]) | {"day": "2020-01-01"})
    assert crawl(youtube, requests_per_run=3, requests_per_day=5).requests == 3
    assert len(youtube.calls) == 8


def test_a_request_is_counted_before_it_is_sent(youtube, crawl):
    counted = []
    youtube.mischief = lambda call: counted.append(json.loads(crawl.files[USAGE])["requests"])
    crawl(youtube)
    assert counted == [1]


def test_a_budget_spent_on_retries_is_a_failure(youtube, crawl):
    youtube.fail(Reply(status=500))
    outcome = crawl(youtube, requests_per_run=2)
    assert (outcome.failure, outcome.requests) == ("video:v1: HTTP 500", 2)
