"""The flow of `deroman crawl`: choose the queries, run the spiders."""

from prefect import flow, task

from deroman.crawler import runner
from deroman.crawler.job import Job, Outcome
from deroman.flows.crawling.jobs import Crawl, failures
from deroman.flows.runtime.artifacts import conclude
from deroman.flows.services.environment import users_proxies


@task(name="choose queries", persist_result=False)
def choose_queries(sources: Crawl) -> list[Job]:
    """Give each source the words to search for, and the state that its last crawl left."""
    return sources.jobs()


@task(name="run spiders", persist_result=False)
def run_spiders(jobs: list[Job]) -> list[Outcome]:
    """Collect new posts into the store's inbox, from different hosts side by side."""
    with users_proxies():
        return runner.run_spiders(jobs)


@flow(name="deroman-crawl", validate_parameters=False, persist_result=False)
def crawl(sources: Crawl) -> None:
    """Collect what is new at each source. One that fails does not stop the others."""
    sources.outcomes = run_spiders(choose_queries(sources))
    conclude("deroman-crawl", map(str, sources.outcomes), failures(sources.outcomes))
