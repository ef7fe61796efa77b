"""The Prefect deployment that a schedule serves."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger
from prefect.schedules import Cron

from deroman.flows.crawling.config import Config
from deroman.flows.crawling.pipeline import run_config
from deroman.models.errors import DeromanError


@flow(name="deroman-pipeline")
def scheduled_run(
    path: str, store: str | None = None, workers: int | None = None, scheduler: str | None = None
) -> None:
    """Crawl, then normalize what is new. The config is read anew each time."""
    print(f"Run of {datetime.now(UTC):%Y-%m-%d %H:%M} UTC", flush=True)
    try:
        summary = run_config(Path(path), store, workers, scheduler)
        get_run_logger().info("%s", summary)
        print(summary, flush=True)
        if summary.failed:
            raise DeromanError("; ".join(f"{name}: {why}" for name, why in summary.failed.items()))
    except Exception as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        raise


def serve(config: Config, name: str, parameters: dict[str, Any]) -> None:
    assert config.schedule
    print(f'Running at "{config.schedule}" ({config.timezone}). Ctrl-C stops.', flush=True)
    scheduled_run.serve(
        name=name,
        schedule=Cron(config.schedule, timezone=config.timezone.key),
        parameters=parameters,
        limit=1,
        print_starting_message=False,
    )
