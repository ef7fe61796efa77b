"""Crawling a config's sources into a store's inbox."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from deroman.crawler.job import Job, Outcome
from deroman.crawler.queries import search_words
from deroman.crawler.runner import run_spiders
from deroman.flows.crawling.config import Config
from deroman.flows.crawling.state import StoreShelf
from deroman.flows.store import Store, identity
from deroman.normalize.converter import converter_for


def crawl(config: Config, store: Store) -> list[Outcome]:
    """Collect what is new at each crawled source. A failed source does not stop the others."""
    options = config.options()
    converter = converter_for(options)

    def detect(source: str, texts: pa.Array, authors: pa.Array) -> pa.Array:
        # Dropped here, a forgotten author's post does not even wait in the inbox.
        posts = pa.table({"source": pa.repeat(source, len(authors)), "author": authors})
        unwanted = identity.is_forgotten(posts, forgotten)
        return pc.if_else(unwanted, None, converter.languages(texts, authors))

    with store.lock():
        forgotten = store.manifest().forgotten
        jobs = [
            Job(
                entry,
                search_words(entry.queries, entry.generated_queries, options.lang),
                StoreShelf(store, entry.source, entry.label),
                partial(detect, entry.source),
            )
            for entry in config.crawled
        ]
        return run_spiders(jobs)


def failures(outcomes: list[Outcome]) -> dict[str, str]:
    return {outcome.label: outcome.failure for outcome in outcomes if outcome.failure}
