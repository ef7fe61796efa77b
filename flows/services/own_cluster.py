"""A Dask cluster for one run: one-thread workers on loopback."""

import gc
import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from multiprocessing import resource_tracker

import dask.config
import pyarrow as pa
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from distributed.gc import disable_gc_diagnosis
from distributed.system import MEMORY_LIMIT

from deroman.normalize.converter import converter_for
from deroman.normalize.options import Options

WORKER_BYTES = 1_500_000_000
INPUT_BYTES_PER_WORKER = 1_000_000

_SETTINGS: dict[str, object] = {
    # With Dask's value, every large temporary array is fetched anew from the system.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


def workers_for(input_bytes: int | None) -> int:
    """One a core, as far as the memory allows and the input has work for them."""
    most = max(1, min(CPU_COUNT, MEMORY_LIMIT // WORKER_BYTES))
    return most if input_bytes is None else min(most, 1 + input_bytes // INPUT_BYTES_PER_WORKER)


@contextmanager
def own_cluster(workers: int) -> Iterator[Client]:
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_SETTINGS))
        with _ctrl_c_postponed():
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                # Tasks bound their own memory. Dask could only pause a worker, for ever.
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(cluster)
            client = stack.enter_context(Client(cluster, set_as_default=False))
            disable_gc_diagnosis()  # a Ctrl-C that lands in its callback is lost
        yield client


@contextmanager
def _ctrl_c_postponed() -> Iterator[None]:
    """Dask cannot close a half-started cluster quietly.

    Its threads and workers inherit the blocked signal, so later only the run answers Ctrl-C.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # starting it would lift the block
    pressed = threading.Event()
    handler = signal.signal(signal.SIGINT, lambda *_: pressed.set())
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if pressed.is_set():
        signal.raise_signal(signal.SIGINT)


def warm_up() -> None:
    """Load a worker's modules and kernels, which would otherwise wait for the Prefect server."""
    gc.disable()
    for module in ("prefect.task_engine", "prefect_dask", "deroman.flows.normalize"):
        import_module(module)
    gc.freeze()
    gc.enable()
    converter_for(Options("ru"), threads=1).count(pa.array(["privet"]), None)
