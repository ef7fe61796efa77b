"""A task's job, with the folder in which its result outlasts an interrupted run."""

import threading
from collections.abc import Callable
from hashlib import blake2b
from importlib.metadata import version
from typing import Generic, TypeVar, get_type_hints

from distributed import get_worker
from pydantic import TypeAdapter

from deroman.flows.runtime.packs import WrongWorker
from deroman.flows.store import Store
from deroman.flows.store.layout import WORK
from deroman.models.errors import DeromanError

Job = TypeVar("Job")
Result = TypeVar("Result")

_VERSION = version("deroman")
# A process has one engine, and memory for one task. A worker's other threads wait their turn.
_ONE_AT_A_TIME = threading.Lock()


class Resumable(Generic[Job]):
    """A job writes into a folder named after itself and the manifest, and last of all its result.

    So the next run finds exactly those results that it would compute again.
    """

    def __init__(self, store: Store, stage: str, job: Job, manifest: bytes) -> None:
        self._store, self._job, self._version = store, job, _VERSION
        digest = blake2b(_VERSION.encode() + manifest + repr(job).encode(), digest_size=12)
        self._folder = f"{WORK}/{stage}-{digest.hexdigest()}"
        self.result_file = f"{self._folder}/done.json"

    def run(self, step: Callable[[Store, str, Job], Result]) -> Result:
        if self._store.exists(self.result_file):  # its worker died before the client had it
            return self.stored_result(step)
        try:
            if self._version != _VERSION:
                raise WrongWorker(f"has deroman {_VERSION}, not {self._version}")
            with _ONE_AT_A_TIME:
                result = step(self._store, self._folder, self._job)
        except WrongWorker as error:
            raise DeromanError(f"worker {get_worker().name} {error}") from None
        adapter = _result_adapter(step)
        self._store.write_bytes(self.result_file, content := adapter.dump_json(result))
        return adapter.validate_json(content)  # as a later run would get it

    def stored_result(self, function: Callable[..., Result]) -> Result:
        return _result_adapter(function).validate_json(self._store.read_bytes(self.result_file))


def _result_adapter(function: Callable[..., Result]) -> TypeAdapter[Result]:
    return TypeAdapter(get_type_hints(function)["return"])
