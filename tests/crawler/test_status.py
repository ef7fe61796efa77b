import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

from deroman.crawler.state_store import USAGE
from deroman.crawler.status import SourceStatus
from tests.crawler.servers.base import Reply


def test_tells_the_budget_the_pause_and_what_fails(youtube, crawl):
    assert crawl.status == SourceStatus(0, None, None, {})
    youtube.fail(Reply(status=503, headers={"Retry-After": 3_600}), after=1)
    crawl(youtube, videos=["gone", "v1"], requests_per_day=50)
    status = crawl.status
    assert (status.requests_today, status.requests_per_day) == (2, 50)
    assert status.paused_until > datetime.now(UTC) + timedelta(minutes=30)
    assert status.failing == {"video:gone": "videoNotFound"}
    long_ago = {"day": "2020-01-01", "paused_until": 1.6e9}
    crawl.files[USAGE] = json.dumps(json.loads(crawl.files[USAGE]) | long_ago)
    assert (crawl.status.requests_today, crawl.status.paused_until) == (0, None)


def test_a_video_that_leaves_the_config_stops_failing(youtube, crawl):
    crawl(youtube, videos=["gone", "v1"])
    crawl(youtube)
    assert crawl.status.failing == {}


def test_needs_neither_scrapy_nor_the_models():
    code = "import sys, deroman.crawler.status; print({'scrapy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
