"""Running a config again and again, as a Prefect deployment."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from deroman.crawler.posts import fingerprint
from deroman.flows.crawling.config import load_config
from deroman.flows.services.prefect_client import calling_prefect, check_server
from deroman.flows.services.prefect_server import start_server
from deroman.flows.status.timetable import expect_runs
from deroman.flows.store import Store
from deroman.models.errors import DeromanError


def serve_schedule(
    path: Path, store: str | None = None, workers: int | None = None, scheduler: str | None = None
) -> None:
    """Return only when interrupted."""
    config, path = load_config(path), path.absolute()
    if not config.schedule:
        raise DeromanError(f'{path}: schedule: this key is missing; "0 * * * *" runs every hour')
    # Two configs must share neither a deployment nor a history.
    name = f"{path.stem}-{fingerprint(str(path)) & 0xFFFFFF:06x}"
    is_own = not os.environ.get("PREFECT_API_URL")
    with (
        _own_server(name) if is_own else nullcontext(lambda: None) as check,
        calling_prefect(check),
    ):
        from deroman.flows.crawling.deployment import serve

        check_server(is_starting=is_own)
        expect_runs(Store(store or config.store), config.schedule, config.timezone)
        parameters = {"path": str(path), "store": store, "workers": workers, "scheduler": scheduler}
        serve(config, name, parameters)


@contextmanager
def _own_server(name: str) -> Iterator[Callable[[], None]]:
    """Point this process and its runs at a server with a UI, and give the check on that server.

    Prefect reads its settings when first imported, which must not have happened yet.
    """
    home = Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser().absolute()
    history = home / "deroman" / name
    history.mkdir(0o700, parents=True, exist_ok=True)
    password = history / "password"
    if not password.exists() or not password.read_text().strip():
        password.touch(0o600)
        password.write_text(f"deroman:{secrets.token_urlsafe()}\n")
    os.environ["PREFECT_API_AUTH_STRING"] = password.read_text().strip()
    server, url = start_server(os.environ["PREFECT_API_AUTH_STRING"], history)
    with closing(server):
        os.environ["PREFECT_API_URL"] = url
        print(f"Prefect UI: {url.removesuffix('/api')} (password in {password})", flush=True)
        yield server.check
