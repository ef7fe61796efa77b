"""Running a config again and again, as a Prefect deployment."""

import os
from contextlib import nullcontext
from pathlib import Path

from deroman.flows.crawling.config import load_config
from deroman.flows.crawling.server import own_server
from deroman.flows.services.quiet import quieten_prefect
from deroman.models.errors import DeromanError


def serve_schedule(
    path: Path, store: str | None = None, workers: int | None = None, scheduler: str | None = None
) -> None:
    """Return only when interrupted."""
    config = load_config(path)
    if not config.schedule:
        raise DeromanError(f'{path}: schedule: this key is missing; "0 * * * *" runs every hour')
    quieten_prefect()
    server = os.environ.get("PREFECT_API_URL")
    with nullcontext() if server else own_server() as ui:
        from deroman.flows.crawling.deployment import serve

        if ui:
            print(f"Prefect UI: {ui}", flush=True)
        parameters = {"path": str(path.absolute()), "store": store}
        serve(config, parameters | {"workers": workers, "scheduler": scheduler})
