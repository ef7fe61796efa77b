"""Running the spiders of several sources, as often as one process likes."""

import asyncio
import logging
from collections import defaultdict
from importlib.metadata import version
from typing import Any

from pydantic import ValidationError
from scrapy.crawler import AsyncCrawlerRunner

from deroman.crawler.job import Job, Outcome
from deroman.crawler.middlewares import Cookies, OwnHostOnly, Politeness
from deroman.crawler.spiders.base import MAX_REPLY_BYTES
from deroman.crawler.spiders.mastodon import MastodonSpider
from deroman.crawler.spiders.site import SiteSpider
from deroman.crawler.spiders.vk import VkSpider
from deroman.crawler.spiders.youtube import YouTubeSpider

SPIDERS = {spider.name: spider for spider in (VkSpider, MastodonSpider, YouTubeSpider, SiteSpider)}

SETTINGS: dict[str, Any] = {
    "USER_AGENT": f"deroman/{version('deroman')} (collects romanized text for language research)",
    # Twisted's reactor starts once in a process; asyncio's loop as often as needed.
    "TWISTED_REACTOR_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_MAXSIZE": MAX_REPLY_BYTES,
    "DOWNLOAD_TIMEOUT": 60,
    "REDIRECT_MAX_TIMES": 5,
    "METAREFRESH_ENABLED": False,
    # The spiders retry, since only they can tell an error inside an HTTP 200.
    "RETRY_ENABLED": False,
    "COOKIES_ENABLED": False,
    "DOWNLOADER_MIDDLEWARES": {OwnHostOnly: 40, Cookies: 700, Politeness: 950},
    "LOG_INSTALL_ROOT_HANDLER": False,
}


def run_spiders(jobs: list[Job]) -> list[Outcome]:
    """Crawl different hosts side by side. A source that fails leaves the others running."""
    logging.getLogger("scrapy").setLevel(logging.ERROR)  # outcomes carry what users need
    outcomes = [Outcome(job.source.label) for job in jobs]
    by_host = defaultdict(list)
    for job, outcome in zip(jobs, outcomes, strict=True):
        by_host[job.source.host].append((job, outcome))

    async def crawl_all() -> None:
        await asyncio.gather(*map(_crawl_in_turn, by_host.values()))

    asyncio.run(crawl_all())
    return outcomes


async def _crawl_in_turn(jobs: list[tuple[Job, Outcome]]) -> None:
    for job, outcome in jobs:
        try:
            await AsyncCrawlerRunner(SETTINGS).crawl(SPIDERS[job.source.kind], job, outcome)
        except ValidationError:
            outcome.failure = f"its state is damaged; delete {job.state.place} to crawl afresh"
        except Exception as error:
            outcome.failure = f"the spider could not start: {error}"
