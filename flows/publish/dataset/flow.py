"""The Prefect flow of an export."""

from collections.abc import Callable
from contextvars import ContextVar

from prefect import Flow
from prefect_dask.task_runners import DaskTaskRunner

from deroman.flows.runtime import workers
from deroman.flows.runtime.stages import Stages
from deroman.flows.services import Services

# A flow is pickled for every task, and the work holds a client, which cannot be.
_work: ContextVar[Callable[[], None]] = ContextVar("export")


def _export() -> None:
    """Filter and mask a store's posts, remove duplicates, and write a data set."""
    _work.get()()


def export_flow(stages: Stages, services: Services, work: Callable[[], None]) -> None:
    if services.scheduler:
        workers.check_workers(stages.client, services, stages.store)
    token = _work.set(work)
    try:
        runner = DaskTaskRunner(address=services.address)
        Flow(_export, "deroman-export", task_runner=runner, persist_result=False)()
    finally:
        _work.reset(token)
