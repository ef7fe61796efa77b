"""What Dask loads into each worker of a run's own cluster."""

import gc
import signal
from importlib import import_module


def dask_setup(worker: object) -> None:
    # Ctrl-C reaches the whole process group. The run answers it, and stops its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def warm_up() -> None:
    """Do the slow imports, which would otherwise wait until the Prefect server is up."""
    gc.disable()
    for module in ("prefect.task_engine", "prefect_dask", "deroman.flows.pipeline"):
        import_module(module)
    gc.freeze()
    gc.enable()
