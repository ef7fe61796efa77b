"""`deroman schedule`"""

from pathlib import Path

import click

from deroman.cli.crawl import config_option, store_option


@click.command()
@config_option
@store_option
@click.option("--workers", type=click.IntRange(min=1), metavar="N", help="As for `deroman run`.")
@click.option("--scheduler", metavar="ADDRESS", help="As for `deroman run`.")
def schedule(path: Path, store: str | None, workers: int | None, scheduler: str | None) -> None:
    """Crawl and convert at the times of the config's cron line.

    This serves a Prefect deployment until it is stopped. Without PREFECT_API_URL it starts a
    Prefect server on loopback and prints the address of its UI.

    \b
    Example:
      deroman schedule --config examples/pipeline.toml
    """
    from deroman.flows.crawling.schedule import serve_schedule

    serve_schedule(path, store, workers, scheduler)
