"""The Prefect flow of a run."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar

from prefect import Flow, State
from prefect.artifacts import create_table_artifact
from prefect.states import Failed
from prefect_dask.task_runners import DaskTaskRunner

from deroman.flows.decode.planning import normalize
from deroman.flows.ingest.ingest import take_in
from deroman.flows.ingest.inputs import Survey
from deroman.flows.runtime import workers
from deroman.flows.runtime.stages import Stages
from deroman.flows.runtime.summary import Summary
from deroman.flows.services import Services

# A flow and its arguments are pickled for every task, so what it works on goes around them.
_work: ContextVar[Callable[[], Summary]] = ContextVar("work")


def _run() -> State[None] | None:
    """Read new posts, shard them by author, fit the corpus, adapt to each author and decode."""
    summary = _work.get()()
    lines = [*summary.lines(), *(f"Failed: {name}: {why}" for name, why in summary.failed.items())]
    create_table_artifact([{"summary": line} for line in lines], key="deroman-summary")
    return Failed(message=f"Failed: {', '.join(summary.failed)}") if summary.failed else None


def run_flow(
    stages: Stages,
    services: Services,
    survey: Survey,
    keep_days: Mapping[str, float],
    finish: Callable[[], None],
) -> None:
    store, remote = stages.store, bool(services.scheduler)
    finished = False

    def work() -> Summary:
        nonlocal finished
        if remote:
            workers.check_workers(stages.client, services, store)
        # An interrupted run is finished first: new posts would change its tasks, and void them.
        manifest = store.manifest()
        if manifest.unconverted() and not manifest.rebuilding:
            normalize(stages, remote)
        if survey.files:
            take_in(stages, survey, keep_days, remote)
        if store.manifest().unconverted():
            normalize(stages, remote)
        finish()
        finished = True
        return stages.summary

    token = _work.set(work)
    try:
        runner = DaskTaskRunner(address=services.address)
        state = Flow(_run, "deroman-run", task_runner=runner, persist_result=False)(
            return_state=True
        )
    finally:
        _work.reset(token)
    if not finished:
        state.result()  # raises what stopped the flow
