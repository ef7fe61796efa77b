"""Starting, reaching and stopping the two services."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from deroman.flows.services.environment import quieten_prefect
from deroman.flows.services.prefect_client import (
    ANSWER_SECONDS,
    calling_prefect,
    check_server,
    send_events,
)
from deroman.flows.services.prefect_server import start_server
from deroman.flows.services.supervisor import Supervisor
from deroman.models.errors import DeromanError

if TYPE_CHECKING:
    from distributed import Client

PATIENCE_SECONDS = 60


class Services:
    """Nothing starts before `start`, so a run with nothing to do pays for neither service."""

    def __init__(self, stack: ExitStack, workers: int | None, scheduler: str | None) -> None:
        self._stack = stack
        self._workers = workers
        self._client: Client | None = None
        self._supervisors: list[Supervisor] = []
        self.scheduler = scheduler
        self.api_url = os.environ.get("PREFECT_API_URL", "")

    def start(self, input_bytes: int | None = None) -> "Client":
        """Have both services up, and Prefect's settings point at the server.

        Unless the number of workers was given, a small input starts fewer than there are cores.
        """
        if self._client is None:
            quieten_prefect()
            # The server is the slowest to start, so everything else happens meanwhile.
            password = None if self.api_url else secrets.token_urlsafe()
            if password:
                server, self.api_url = start_server(password)
                self._stack.callback(server.close)
                self._supervisors.append(server)
            client = self._connect() if self.scheduler else self._start_cluster(input_bytes)
            self._use_server(password)
            for supervisor in self._supervisors:
                supervisor.wait_until_started()
            if not password and not self.scheduler:
                self._stack.callback(client.run, send_events, on_error="ignore")
            self._client = client
        return self._client

    def check(self) -> None:
        """Raise if a service of our own has died and cannot be started again."""
        for supervisor in self._supervisors:
            supervisor.check()

    def _start_cluster(self, input_bytes: int | None) -> "Client":
        from deroman.flows.services.own_cluster import start_cluster, workers_for

        client, workers = start_cluster(self._stack, self._workers or workers_for(input_bytes))
        self._supervisors += workers
        return client

    def _connect(self) -> "Client":
        from distributed import Client

        try:
            client: Client = Client(self.scheduler, set_as_default=False, timeout=10)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            needs_key = str(self.scheduler).startswith("tls:") and not isinstance(error, OSError)
            cause = "Dask's settings name no TLS key for it" if needs_key else error
            raise DeromanError(
                f"cannot reach the Dask scheduler at {self.scheduler}: {cause}"
            ) from error
        self._stack.enter_context(client)
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise DeromanError(f"the Dask scheduler at {self.scheduler} has no workers") from None
        return client

    def _use_server(self, own_password: str | None) -> None:
        from prefect import settings
        from prefect.events.worker import EventsWorker

        changed: dict[Any, Any] = {settings.PREFECT_API_URL: self.api_url}
        if own_password:
            changed[settings.PREFECT_API_AUTH_STRING] = own_password
            changed[settings.PREFECT_LOGGING_TO_API_ENABLED] = False  # nobody would read them
            changed[settings.PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED] = False
        self._stack.enter_context(settings.temporary_settings(changed))
        # Events that were still waiting at exit would be sent to a server that has gone.
        self._stack.callback(EventsWorker.drain_all, timeout=ANSWER_SECONDS)
        with calling_prefect(self.check):
            check_server(is_starting=bool(own_password))


@contextmanager
def services(workers: int | None = None, scheduler: str | None = None) -> Iterator[Services]:
    """Provide Prefect and Dask, and stop whatever was started for that."""
    if workers is not None and scheduler:
        raise DeromanError("--workers sizes a local cluster, so it cannot go with --scheduler")
    with ExitStack() as stack:
        yield Services(stack, workers, scheduler)
