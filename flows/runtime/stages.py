"""Running a stage's jobs as Prefect tasks on Dask workers, and remembering the finished ones."""

import sys
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from functools import partial
from hashlib import blake2b
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any, TypeVar, get_type_hints

from distributed import Client, KilledWorker, get_worker
from distributed.comm.core import CommClosedError
from prefect import Task
from prefect.cache_policies import NO_CACHE
from pydantic import TypeAdapter
from tqdm import tqdm

from deroman.flows.runtime.packs import WrongWorker
from deroman.flows.runtime.summary import Summary
from deroman.flows.services.services import PATIENCE_SECONDS
from deroman.flows.store import Store
from deroman.flows.store.layout import MANIFEST, WORK
from deroman.models.errors import DeromanError

Job = TypeVar("Job")
Result = TypeVar("Result")

_DONE = "done.json"
_VERSION = version("deroman")


class Stages:
    """Use inside a flow whose task runner is on the same cluster as the client."""

    def __init__(self, store: Store, client: Client, summary: Summary, progress: bool) -> None:
        self.store = store
        self.client = client
        self.summary = summary
        self._progress = progress

    def run(
        self,
        name: str,
        step: Callable[[Store, str, Job], Result],
        jobs: Sequence[Job],
        on_client: bool = False,
    ) -> list[Result]:
        """Each job's result, in the jobs' order.

        A job writes into a folder named after itself and the store's state, and last of all its
        result. So the next run finds exactly those results that it would compute again.
        """
        started = time.monotonic()
        state = _VERSION.encode() + self.store.read_bytes(MANIFEST)
        folders = [f"{WORK}/{step.__name__}-{_digest(state, repr(job).encode())}" for job in jobs]
        found = self.store.sizes(WORK)
        results = {f: self.store.read_bytes(n) for f in folders if (n := f"{f}/{_DONE}") in found}
        self.summary.resumed_tasks += len(results)
        calls = {
            folder: partial(_perform, _VERSION, step, self.store, folder, job)
            for folder, job in zip(folders, jobs, strict=True)
            if folder not in results
        }
        task = Task(_call, name=name, cache_policy=NO_CACHE, persist_result=False)
        finishing = (
            ((f, task(c)) for f, c in calls.items()) if on_client else self._submit(task, calls)
        )
        with closing(finishing):
            results.update(self._shown(name, finishing, len(results), len(jobs)))
        seconds = self.summary.stage_seconds
        seconds[step.__name__] = seconds.get(step.__name__, 0) + time.monotonic() - started
        adapter = _adapter(step)
        return [adapter.validate_json(results[folder]) for folder in folders]

    def _shown(self, name: str, items: Iterator[Result], done: int, total: int) -> Iterator[Result]:
        if not self._progress:
            yield from items
        elif sys.stderr.isatty():
            yield from tqdm(items, name, total, initial=done, leave=False, unit="task")
        else:  # a log gets a line for each tenth
            print(f"{name}: {done}/{total}", file=sys.stderr, flush=True)
            for number, item in enumerate(items, done + 1):
                if number < total and 10 * number // total > 10 * (number - 1) // total:
                    print(f"{name}: {number}/{total}", file=sys.stderr, flush=True)
                yield item

    def _submit(
        self, task: Task[Any, bytes], calls: dict[str, partial[bytes]]
    ) -> Generator[tuple[str, bytes], None, None]:
        finished: SimpleQueue[str] = SimpleQueue()
        waiting: dict[str, Any] = {}
        try:
            for folder, call in calls.items():
                waiting[folder] = task.submit(call)
                waiting[folder].wrapped_future.add_done_callback(
                    lambda _, f=folder: finished.put(f)
                )
            while waiting:
                folder = self._next(finished)
                result = waiting[folder].result()
                # Dask would compute a result that we still held again, if its worker died.
                waiting.pop(folder).wrapped_future.release()
                yield folder, result
        except KilledWorker as error:
            raise _stopped(f"workers keep dying in {task.name}, perhaps out of memory") from error
        except (CancelledError, CommClosedError) as error:
            raise _stopped("the connection to the Dask scheduler was lost") from error
        finally:
            if waiting and self.client.status == "running":
                with suppress(OSError):
                    self.client.cancel([future.wrapped_future for future in waiting.values()])

    def _next(self, finished: SimpleQueue[str]) -> str:
        """Wait as long as it takes, unless the cluster stays without workers."""
        had_workers = True
        while True:
            with suppress(Empty):
                return finished.get(timeout=PATIENCE_SECONDS)
            has_workers = bool(self.client.nthreads())
            if not had_workers and not has_workers:
                raise _stopped("the Dask cluster has no workers left")
            had_workers = has_workers


def _stopped(cause: str) -> DeromanError:
    return DeromanError(f"{cause}; the next run will continue from here")


def _call(call: Callable[[], bytes]) -> bytes:
    # Prefect looks inside a task's arguments, but not inside a partial.
    return call()


def _perform(
    expected: str, step: Callable[[Store, str, Job], Result], store: Store, folder: str, job: Job
) -> bytes:
    if store.exists(f"{folder}/{_DONE}"):  # its worker died before the client had the result
        return store.read_bytes(f"{folder}/{_DONE}")
    try:
        if expected != _VERSION:
            raise WrongWorker(f"has deroman {_VERSION}, not {expected}")
        result = _adapter(step).dump_json(step(store, folder, job))
    except WrongWorker as error:
        raise DeromanError(f"worker {get_worker().name} {error}") from None
    store.write_bytes(f"{folder}/{_DONE}", result)
    return result


def _adapter(step: Callable[..., Result]) -> TypeAdapter[Result]:
    return TypeAdapter(get_type_hints(step)["return"])


def _digest(*contents: bytes) -> str:
    return blake2b(b"\0".join(contents), digest_size=12).hexdigest()
