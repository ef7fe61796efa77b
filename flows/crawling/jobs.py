"""Crawling a config's sources into a store's inbox."""

import os
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from deroman.crawler.job import Job, Outcome
from deroman.crawler.queries import search_words
from deroman.crawler.runner import run_spiders
from deroman.flows.crawling.config import Config
from deroman.flows.crawling.state import CrawlState
from deroman.flows.runtime.client_only import ClientOnly
from deroman.flows.runtime.summary import SourcesFailed
from deroman.flows.services.prefect_client import calling_prefect
from deroman.flows.status.records import recorded
from deroman.flows.store import Store, blocklist
from deroman.normalize.engine import engine_for


class Crawl(ClientOnly):
    """A config's crawled sources. Hold the store's lock while they are crawled."""

    def __init__(self, config: Config, store: Store) -> None:
        self._config, self.store = config, store
        self.outcomes: list[Outcome] = []

    def jobs(self) -> list[Job]:
        options = self._config.options()
        engine = engine_for(options)
        forgotten = self.store.manifest().forgotten

        def detect(source: str, posts: pa.Table) -> pa.Array:
            # Dropped here, a forgotten author's post does not even wait in the inbox.
            posts = posts.append_column("source", pa.repeat(source, len(posts)))
            unwanted = blocklist.is_forgotten(posts, forgotten)
            return pc.if_else(unwanted, None, engine.languages(posts["text"], posts["author"]))

        return [
            Job(
                entry,
                search_words(entry.queries, entry.generated_queries, options.lang),
                CrawlState(self.store, entry.source, entry.label),
                partial(detect, entry.source),
            )
            for entry in self._config.crawled
        ]


def crawl(config: Config, store: Store) -> list[Outcome]:
    """Collect what is new at each crawled source. A failed source does not stop the others."""
    with store.lock(), recorded(store, "crawl") as recorder:
        outcomes = _run(Crawl(config, store))
        for entry, outcome in zip(config.crawled, outcomes, strict=True):
            recorder.tried(entry.label, outcome.failure, entry.source)
        recorder.run.failed |= failures(outcomes)
        recorder.run.counts["crawled"] = sum(outcome.kept for outcome in outcomes)
    return outcomes


def _run(sources: Crawl) -> list[Outcome]:
    """A crawl needs no workers, so it goes through Prefect only where a server would show it."""
    if not os.environ.get("PREFECT_API_URL"):
        return run_spiders(sources.jobs())
    with calling_prefect(), suppress(SourcesFailed):
        from deroman.flows.crawl import crawl as crawl_flow

        crawl_flow(sources)
    return sources.outcomes


def failures(outcomes: list[Outcome]) -> dict[str, str]:
    return {outcome.label: outcome.failure for outcome in outcomes if outcome.failure}
