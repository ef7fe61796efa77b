"""Running a flow's stages, each of which is one Prefect task for each job, on Dask workers."""

import time
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Any

from distributed import KilledWorker
from distributed.comm.core import CommClosedError
from prefect import Flow, Task
from prefect_dask.task_runners import DaskTaskRunner

from deroman.flows.runtime import workers
from deroman.flows.runtime.client_only import ClientOnly
from deroman.flows.runtime.resumable import Job, Result, Resumable
from deroman.flows.runtime.summary import Summary
from deroman.flows.services.prefect_client import calling_prefect
from deroman.flows.services.services import PATIENCE_SECONDS, Services
from deroman.flows.store import Store
from deroman.flows.store.layout import MANIFEST, WORK
from deroman.models.errors import DeromanError
from deroman.normalize.progress import Progress


class Stages(ClientOnly):
    def __init__(self, store: Store, services: Services, summary: Summary) -> None:
        self.store, self.summary, self._services = store, summary, services
        self.client = services.start()
        self.is_remote = bool(services.scheduler)

    def run_flow(self, flow: Flow[..., None], *arguments: object) -> None:
        """Call a flow with this object and the arguments, its tasks going to the cluster."""
        if self.is_remote:
            workers.check_workers(self.client, self._services, self.store)
            if max(self.client.nthreads().values(), default=1) > 1:
                self.summary.notes.append(
                    "A worker does one task at a time: start one for each core, with --nthreads 1."
                )
        assert self.client.scheduler
        connection = {"security": self.client.security}
        runner = DaskTaskRunner(address=self.client.scheduler.address, client_kwargs=connection)
        with calling_prefect(self._services.check):
            flow.with_options(task_runner=runner)(self, *arguments)

    def map(
        self,
        task: Task[[Resumable[Job]], Result],
        jobs: Sequence[Job],
        label: str | None = None,
        on_client: bool = False,
    ) -> list[Result]:
        """Like `task.map(jobs).result()`, but jobs that an interrupted run finished are skipped."""
        started, stage = time.monotonic(), task.fn.__name__
        if label:
            task = task.with_options(name=label)
        manifest, found = self.store.read_bytes(MANIFEST), self.store.sizes(WORK)
        calls = dict(enumerate(Resumable(self.store, stage, job, manifest) for job in jobs))
        finished = [number for number, call in calls.items() if call.result_file in found]
        results = {number: calls.pop(number).stored_result(task.fn) for number in finished}
        self.summary.resumed_tasks += len(results)
        finishing = (
            ((n, task(call)) for n, call in calls.items())
            if on_client
            else self._submit(task, calls)
        )
        progress = Progress(task.name, len(jobs), "task", len(results), announce=True)
        with closing(finishing), progress:
            for number, result in finishing:
                results[number] = result
                progress.advance()
        seconds = self.summary.stage_seconds
        seconds[stage] = seconds.get(stage, 0) + time.monotonic() - started
        return [results[number] for number in range(len(jobs))]

    def _submit(
        self, task: Task[[Resumable[Job]], Result], calls: dict[int, Resumable[Job]]
    ) -> Generator[tuple[int, Result], None, None]:
        finished: SimpleQueue[int] = SimpleQueue()
        waiting: dict[int, Any] = {}
        try:
            for number, call in calls.items():
                waiting[number] = task.submit(call)
                waiting[number].wrapped_future.add_done_callback(
                    lambda _, n=number: finished.put(n)
                )
            while waiting:
                number = self._next(finished)
                result = waiting[number].result()
                # Dask would compute a result that we still held again, if its worker died.
                waiting.pop(number).wrapped_future.release()
                yield number, result
        except KilledWorker as error:
            raise _stopped(f"workers keep dying in {task.name}, perhaps out of memory") from error
        except (CancelledError, CommClosedError) as error:
            raise _stopped("the connection to the Dask scheduler was lost") from error
        finally:
            if waiting and self.client.status == "running":
                with suppress(OSError):
                    self.client.cancel([future.wrapped_future for future in waiting.values()])

    def _next(self, finished: SimpleQueue[int]) -> int:
        """Wait as long as it takes, unless the cluster stays without workers."""
        had_workers = time.monotonic()
        while True:
            with suppress(Empty):
                return finished.get(timeout=2)
            self._services.check()
            if not self.is_remote or self.client.nthreads():
                had_workers = time.monotonic()
            elif time.monotonic() - had_workers > PATIENCE_SECONDS:
                raise _stopped("the Dask cluster has no workers left")


def _stopped(cause: str) -> DeromanError:
    return DeromanError(f"{cause}; the next run will continue from here")
