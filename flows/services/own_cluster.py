"""A Dask cluster for one run: one-thread workers on loopback, behind a key made for it."""

import gc
import logging
import os
from collections.abc import Callable
from contextlib import ExitStack, closing, nullcontext
from importlib import import_module
from typing import Any

import dask.config
import pyarrow as pa
from dask.system import CPU_COUNT
from distributed import Client, Security, SpecCluster
from distributed.gc import disable_gc_diagnosis
from distributed.system import MEMORY_LIMIT

from deroman.flows.services.nodes import Scheduler, Worker
from deroman.flows.services.supervisor import Supervisor
from deroman.normalize.engine import engine_for
from deroman.normalize.options import Options
from deroman.normalize.progress import shown
from deroman.normalize.warm_up import compiling_in_parallel

WORKER_BYTES = 1_500_000_000
INPUT_BYTES_PER_WORKER = 1_000_000

_SETTINGS: dict[str, object] = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


def workers_for(input_bytes: int | None) -> int:
    """One a core, as far as the memory allows and the input has work for them."""
    most = max(1, min(CPU_COUNT, MEMORY_LIMIT // WORKER_BYTES))
    return most if input_bytes is None else min(most, 1 + input_bytes // INPUT_BYTES_PER_WORKER)


def start_cluster(stack: ExitStack, count: int) -> tuple[Client, list[Supervisor]]:
    """The workers are still starting when this returns. The stack ends all of it."""
    stack.enter_context(dask.config.set(_SETTINGS))
    _silence_dask(stack)
    security = Security.temporary()
    listening = {"host": "127.0.0.1", "port": 0, "protocol": "tls", "security": security}
    scheduler = {"cls": Scheduler, "options": listening}
    cluster = SpecCluster(scheduler=scheduler, security=security)
    stack.enter_context(cluster)
    client = stack.enter_context(Client(cluster, set_as_default=False))
    disable_gc_diagnosis()  # a Ctrl-C that lands in its callback is lost
    settings = {
        "scheduler": cluster.scheduler_address,
        "is_alone": count == 1,
        **security.get_tls_config_for_role("worker"),
    }
    env = os.environ | _ONE_THREAD
    return client, [
        stack.enter_context(closing(Supervisor("a Dask worker", __name__, env, **settings)))
        for _ in range(count)
    ]


def _silence_dask(stack: ExitStack) -> None:
    for logger in map(logging.getLogger, ("distributed", "distributed.client")):
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)


async def main(settings: dict[str, Any], started: Callable[..., None]) -> None:
    """One worker. Its modules and kernels load first, while the Prefect server starts."""
    dask.config.set(_SETTINGS)
    _silence_dask(ExitStack())
    for module in ("prefect.task_engine", "prefect_dask", "deroman.flows.normalize"):
        import_module(module)
    gc.freeze()
    gc.enable()
    security = Security(
        tls_ca_file=settings["ca_file"],
        tls_worker_cert=settings["cert"],
        tls_worker_key=settings["key"],
    )
    with shown():
        with compiling_in_parallel() if settings["is_alone"] else nullcontext():
            engine_for(Options("ru"), threads=1).convert(pa.array(["privet"])).counts  # noqa: B018
        async with Worker(
            settings["scheduler"],
            host="127.0.0.1",
            security=security,
            nthreads=1,
            local_directory=settings["scratch"],
            memory_limit=0,  # tasks bound their own memory; Dask could only pause them, for ever
        ) as worker:
            started()
            await worker.finished()
