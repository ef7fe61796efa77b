"""Starting, reaching and stopping the two services."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from deroman.flows.services.quiet import NO_TELEMETRY, quieten_prefect
from deroman.models.errors import DeromanError

if TYPE_CHECKING:
    from distributed import Client

PATIENCE_SECONDS = 60
SERVER_START_SECONDS = 300


class Services:
    """Nothing starts before `start`, so a run with nothing to do pays for neither service."""

    def __init__(self, stack: ExitStack, workers: int | None, scheduler: str | None) -> None:
        self._stack = stack
        self._workers = workers
        self._client: Client | None = None
        self.scheduler = scheduler
        self.own_prefect = not os.environ.get("PREFECT_API_URL")
        self.api_url = os.environ.get("PREFECT_API_URL", "")

    def start(self, input_bytes: int | None = None) -> "Client":
        """Have both services up, and Prefect's settings point at the server.

        Unless the number of workers was given, a small input starts fewer than there are cores.
        """
        if self._client is None:
            quieten_prefect()
            # The server is the slowest to start, so everything else happens meanwhile.
            if self.own_prefect:
                self.api_url = self._stack.enter_context(_private_server())
            client, warming = (
                (self._connect(), []) if self.scheduler else self._start_cluster(input_bytes)
            )
            self._use_server()
            list(warming)
            self._client = client
        return self._client

    @property
    def address(self) -> str:
        """The Dask scheduler's."""
        scheduler = self.start().scheduler
        assert scheduler
        return str(scheduler.address)

    def _start_cluster(self, input_bytes: int | None) -> tuple["Client", Iterable[object]]:
        """Also gives what to iterate over until the workers are warm."""
        from distributed import as_completed

        from deroman.flows.services.own_cluster import own_cluster, warm_up, workers_for

        client = self._stack.enter_context(own_cluster(self._workers or workers_for(input_bytes)))
        warming = [
            client.submit(warm_up, workers=[one], allow_other_workers=True, pure=False)
            for one in client.nthreads()
        ]
        return client, as_completed(warming, loop=client.loop)

    def _connect(self) -> "Client":
        from distributed import Client

        try:
            client: Client = Client(self.scheduler, set_as_default=False, timeout=10)
        except (OSError, ValueError) as error:
            raise DeromanError(
                f"cannot reach the Dask scheduler at {self.scheduler}: {error}"
            ) from error
        self._stack.enter_context(client)
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise DeromanError(f"the Dask scheduler at {self.scheduler} has no workers") from None
        return client

    def _use_server(self) -> None:
        from prefect.client.orchestration import get_client
        from prefect.events.worker import EventsWorker
        from prefect.settings import (
            PREFECT_API_URL,
            PREFECT_LOGGING_TO_API_ENABLED,
            temporary_settings,
        )

        settings: dict[Any, Any] = {PREFECT_API_URL: self.api_url}
        if self.own_prefect:  # nobody will read this server's logs
            settings[PREFECT_LOGGING_TO_API_ENABLED] = False
        self._stack.enter_context(temporary_settings(settings))
        # Events that were still waiting at exit would be sent to a server that has gone.
        self._stack.callback(EventsWorker.drain_all, timeout=PATIENCE_SECONDS)
        patience = SERVER_START_SECONDS if self.own_prefect else PATIENCE_SECONDS
        with get_client({"timeout": patience}, sync_client=True) as client:
            if error := client.api_healthcheck():
                raise DeromanError(f"cannot reach the Prefect server at {self.api_url}: {error}")


@contextmanager
def services(workers: int | None = None, scheduler: str | None = None) -> Iterator[Services]:
    """Provide Prefect and Dask, and stop whatever was started for that."""
    if workers is not None and scheduler:
        raise DeromanError("--workers sizes a local cluster, so it cannot go with --scheduler")
    with ExitStack() as stack:
        yield Services(stack, workers, scheduler)


@contextmanager
def _private_server() -> Iterator[str]:
    inherited = {name: v for name, v in os.environ.items() if not name.startswith("PREFECT_")}
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "deroman.flows.services.private_server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=inherited | NO_TELEMETRY,
            start_new_session=True,  # Ctrl-C is for the run, which then reports its end here
        ) as server,
    ):
        assert server.stdout
        if not (port := server.stdout.readline().strip()):
            log.seek(0)
            raise DeromanError(f"Prefect's server did not start: {log.read().decode()}")
        yield f"http://127.0.0.1:{int(port)}/api"
