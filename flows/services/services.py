"""Starting, reaching and stopping the two services."""

import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from deroman.flows.services.own_worker import warm_up
from deroman.flows.services.quiet import NO_TELEMETRY, quieten_prefect
from deroman.models.errors import DeromanError

if TYPE_CHECKING:
    from distributed import Client

WORKER_BYTES = 1_500_000_000
INPUT_BYTES_PER_WORKER = 1_000_000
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
            client = self._connect() if self.scheduler else self._start_cluster(input_bytes)
            own_workers = [] if self.scheduler else client.nthreads()
            warming = [client.submit(warm_up, workers=[one], pure=False) for one in own_workers]
            self._use_server()
            client.gather(warming)
            self._client = client
        return self._client

    @property
    def address(self) -> str:
        """The Dask scheduler's."""
        scheduler = self.start().scheduler
        assert scheduler
        return scheduler.address

    def _start_cluster(self, input_bytes: int | None) -> "Client":
        import dask.config
        from dask.system import CPU_COUNT
        from distributed import Client, LocalCluster
        from distributed.system import MEMORY_LIMIT

        workers = max(1, min(CPU_COUNT, MEMORY_LIMIT // WORKER_BYTES))
        if input_bytes is not None:
            workers = min(workers, 1 + input_bytes // INPUT_BYTES_PER_WORKER)
        settings = {
            "distributed.worker.profile.enabled": False,
            "distributed.admin.system-monitor.gil.enabled": False,
            "distributed.scheduler.http.routes": [],
            "distributed.worker.http.routes": [],
        }
        self._stack.enter_context(dask.config.set(settings))
        cluster = LocalCluster(
            n_workers=self._workers or workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            # Tasks bound their own memory. Dask could only pause a worker, for ever.
            memory_limit=0,
            silence_logs=logging.CRITICAL,
            preload=["deroman.flows.services.own_worker"],
        )
        self._stack.enter_context(cluster)
        client: Client = self._stack.enter_context(Client(cluster, set_as_default=False))
        return client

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
