"""The store's record of each run. Only the lock's holder writes one, and anyone may read."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from deroman.flows.store import Store
from deroman.flows.store.layout import RUNS
from deroman.flows.store.locking import process_start, this_machine
from deroman.models.errors import DeromanError

HEARTBEAT_SECONDS = 30.0
MAX_SILENCE = timedelta(minutes=5)

# The kinds of file that a run leaves, and how many of each are kept. A run's start and its end
# have different names, since an object store may refuse a second write within a second.
_STARTED, _ENDED, _SOURCES = "started", "ended", "sources"
_KEPT = {_STARTED: 50, _ENDED: 500, _SOURCES: 3}

Model = TypeVar("Model", bound=BaseModel)


def now() -> datetime:
    return datetime.now(UTC)


class RunRecord(BaseModel):
    number: int
    command: str
    state: Literal["running", "succeeded", "failed"] = "running"
    started_at: datetime = Field(default_factory=now)
    ended_at: datetime | None = None
    counts: dict[str, int] = {}
    error: str | None = None
    """What stopped the whole run."""
    failed: dict[str, str] = {}
    """Why each failed input or source failed."""

    @property
    def problem(self) -> str:
        causes = [self.error] if self.error else []
        return "; ".join([*causes, *(f"{name}: {why}" for name, why in self.failed.items())])


class SourceRecord(BaseModel):
    source: str
    """Of its posts. Several entries of a config may share one."""
    last_success: datetime | None = None
    error: str | None = None


class _Sources(BaseModel):
    by_name: dict[str, SourceRecord] = {}


class _Heartbeat(BaseModel):
    run: RunRecord
    machine: str
    pid: int
    since: float | None
    at: datetime

    def is_alive(self) -> bool:
        if self.machine == this_machine():
            return process_start(self.pid) == self.since
        return now() - self.at < MAX_SILENCE


class Recorder:
    def __init__(self, store: Store, command: str) -> None:
        self._store = store
        self._earlier = _numbers(store)
        last = max((number for numbers in self._earlier.values() for number in numbers), default=0)
        self.run = RunRecord(number=last + 1, command=command)
        self._sources = read_sources(store)

    def tried(self, name: str, error: str | None, source: str | None = None) -> None:
        """Note how a source went. `source` is that of its posts, if that is another."""
        known = self._sources.get(name)
        success = now() if error is None else known.last_success if known else None
        source = source or (known.source if known else name)
        self._sources[name] = SourceRecord(source=source, last_success=success, error=error)

    def beat(self) -> None:
        start = self.run.model_copy(update={"counts": {}, "failed": {}})
        pid = os.getpid()
        beat = _Heartbeat(
            run=start, machine=this_machine(), pid=pid, since=process_start(pid), at=now()
        )
        self._write(_STARTED, beat)

    def end(self, error: str | None) -> None:
        run = self.run
        run.error, run.ended_at = error, now()
        run.state = "failed" if run.problem else "succeeded"
        self._write(_SOURCES, _Sources(by_name=self._sources))
        self._write(_ENDED, run)
        self._store.delete(_name(run.number, _STARTED))
        for kind, numbers in self._earlier.items():
            for number in numbers[: 1 - _KEPT[kind]]:
                self._store.delete(_name(number, kind))

    def _write(self, kind: str, content: BaseModel) -> None:
        self._store.write_bytes(_name(self.run.number, kind), content.model_dump_json().encode())


_under_way: dict[Store, Recorder] = {}


@contextmanager
def recorded(store: Store, command: str) -> Iterator[Recorder]:
    """Leave a record of the run, however it ends. Nests on the same store, as its lock does."""
    if store in _under_way:
        yield _under_way[store]
        return
    recorder = _under_way[store] = Recorder(store, command)
    try:
        with _beating(recorder):
            yield recorder
    except BaseException as error:
        with suppress(Exception):  # the store may be what has failed
            recorder.end(_one_line(error))
        raise
    finally:
        del _under_way[store]
    recorder.end(None)


@contextmanager
def _beating(recorder: Recorder) -> Iterator[None]:
    ended = threading.Event()

    def keep_beating() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            with suppress(Exception):  # a missed beat is harmless
                recorder.beat()

    recorder.beat()
    heart = threading.Thread(target=keep_beating, daemon=True)
    heart.start()
    try:
        yield
    finally:
        ended.set()
        heart.join()


def _one_line(error: BaseException) -> str:
    if not isinstance(error, Exception):
        return "it was interrupted"
    kind = "" if isinstance(error, DeromanError) else f"{type(error).__name__}: "
    return " ".join(f"{kind}{error}".encode(errors="backslashreplace").decode().split())


def read_runs(store: Store, count: int) -> list[RunRecord]:
    """The last runs, newest first."""
    numbers = _numbers(store)
    latest = sorted({*numbers[_STARTED], *numbers[_ENDED]}, reverse=True)[:count]
    runs = (_read_run(store, number, is_last=number == latest[0]) for number in latest)
    return [run for run in runs if run]


def _read_run(store: Store, number: int, is_last: bool) -> RunRecord | None:
    # In this order, a run that ends meanwhile is not taken for a killed one.
    beat = read_json(store, _name(number, _STARTED), _Heartbeat)
    is_alive = beat and is_last and beat.is_alive()
    ended = read_json(store, _name(number, _ENDED), RunRecord)
    if ended or not beat:
        return ended
    if not is_alive:
        beat.run.state, beat.run.error = "failed", "it was killed, or could not record its end"
    return beat.run


def read_sources(store: Store) -> dict[str, SourceRecord]:
    found = (
        read_json(store, _name(n, _SOURCES), _Sources) for n in _numbers(store)[_SOURCES][::-1]
    )
    return next(filter(None, found), _Sources()).by_name


def read_json(store: Store, name: str, model: type[Model]) -> Model | None:
    """A damaged record counts as none: it must not stop the runs that will replace it."""
    with suppress(FileNotFoundError, ValidationError):
        return model.model_validate_json(store.read_bytes(name))
    return None


def _name(number: int, kind: str) -> str:
    return f"{RUNS}/{number:08}-{kind}.json"


def _numbers(store: Store) -> dict[str, list[int]]:
    """The runs that have a file of each kind, oldest first."""
    numbers: dict[str, list[int]] = {kind: [] for kind in _KEPT}
    for name in store.sizes(RUNS):
        number, _, kind = name.removeprefix(f"{RUNS}/").removesuffix(".json").partition("-")
        if number.isdecimal() and kind in numbers:
            numbers[kind].append(int(number))
    return numbers
