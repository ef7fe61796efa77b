"""One writer at a time, with a lock that dies with its holder."""

import json
import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

import filelock
import psutil

from deroman.flows.store.files import Files
from deroman.flows.store.layout import LOCK
from deroman.models.errors import DeromanError

BEAT_SECONDS = 2.0
SILENCE_SECONDS = 30.0


class StoreBusy(DeromanError):
    """Another process holds the store's lock."""


def _busy(files: Files) -> StoreBusy:
    return StoreBusy(f"the store {files.url} is in use by another run; try again when it has ended")


class FolderLock:
    """The operating system's own lock, which it frees when the process ends."""

    def __init__(self, files: Files) -> None:
        files.make_folder(LOCK)
        self._lock = filelock.FileLock(files.path(f"{LOCK}/held"), thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise _busy(files) from None

    def confirm(self) -> None:
        """Such a lock cannot be lost."""

    def release(self) -> None:
        self._lock.release()


class Lease:
    """A numbered file that its holder keeps rewriting. The highest number holds the store.

    Taking over means creating the next number, which only one contender can do.
    """

    def __init__(self, files: Files) -> None:
        self._files = files
        files.make_folder(LOCK)
        earlier = list(files.sizes(LOCK))
        if earlier and self._is_held(earlier[-1]):
            raise _busy(files)
        number = int(Path(earlier[-1]).name) + 1 if earlier else 0
        self._name = f"{LOCK}/{number:012}"
        try:
            with files.paced(self._name):
                files.fs.pipe_file(files.path(self._name), _beat(), mode="create")
        except OSError as error:
            # Only AWS's refusal becomes FileExistsError. Other servers' are a bare OSError, and
            # may come while the winner's write is still under way.
            if not isinstance(error, FileExistsError) and not _appears(files, self._name):
                raise DeromanError(f"cannot write to the store {files.url}: {error}") from error
            raise _busy(files) from None
        self.confirm()
        for name in earlier:
            files.delete(name)
        self._released = threading.Event()
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)
        self._heart.start()

    def _is_held(self, name: str) -> bool:
        try:
            first = self._files.read_bytes(name)
            holder = json.loads(first)
            if not holder:
                return False
            if holder["machine"] == this_machine():
                return bool(process_start(holder["pid"]) == holder["started"])
            # Clocks differ between machines, so watch for a beat rather than read its time.
            deadline = time.monotonic() + SILENCE_SECONDS
            while time.monotonic() < deadline:
                time.sleep(BEAT_SECONDS / 2)
                if (latest := self._files.read_bytes(name)) != first:
                    return bool(json.loads(latest))
        except FileNotFoundError:  # someone else has just taken over
            return True
        return False

    def _keep_beating(self) -> None:
        while not self._released.wait(BEAT_SECONDS):
            with suppress(Exception):  # a missed beat is harmless: `confirm` guards each commit
                self._files.write_bytes(self._name, _beat())

    def confirm(self) -> None:
        if max(self._files.sizes(LOCK), default=None) != self._name:
            raise _busy(self._files)

    def release(self) -> None:
        self._released.set()
        self._heart.join()
        # The file stays, so that its number is never used again.
        self._files.write_bytes(self._name, b"{}")


def _appears(files: Files, name: str) -> bool:
    """Whether this lease, or one that took over from it, is there now or in a moment."""
    for pause in (0, BEAT_SECONDS):
        time.sleep(pause)
        if max(files.sizes(LOCK), default="") >= name:
            return True
    return False


def this_machine() -> str:
    """Equal for processes that can see each other; containers may share a host name."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {psutil.boot_time()} {namespace.resolve().name}"


def process_start(pid: int) -> float | None:
    """When a living process began, which tells it from a later one with its id."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return float(process.create_time())
    return None


def _beat() -> bytes:
    pid = os.getpid()
    holder = {
        "machine": this_machine(),
        "pid": pid,
        "started": process_start(pid),
        "at": time.time(),
    }
    return json.dumps(holder).encode()
