"""A service in a process of its own, which ends with this one and is restarted if it dies."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from deroman.models.errors import DeromanError

FAULT = 3
"""The exit status of a service that would only fail again."""


class Supervisor:
    """Runs `main(settings)` of a module; `child.py` is the other end.

    The settings go through a pipe, where no other user sees them. The service prints a JSON object
    when it has started, which is added to the settings for its restarts.
    """

    def __init__(self, name: str, module: str, env: Mapping[str, str], **settings: Any) -> None:
        self._name = name
        self._command = [sys.executable, "-P", "-m", f"{__package__}.child", module]
        self._env = {**env, "PYTHONPATH": os.pathsep.join(sys.path)}
        self._settings = settings | {"scratch": tempfile.mkdtemp(prefix="deroman-")}
        self._started, self._closing = threading.Event(), threading.Lock()
        self._is_closed = False
        self._process = self._spawn()
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()

    def _spawn(self) -> "subprocess.Popen[bytes]":
        pipe = subprocess.PIPE
        process = subprocess.Popen(self._command, 0, stdin=pipe, stdout=pipe, env=self._env)
        assert process.stdin
        with suppress(OSError):  # it has died already
            process.stdin.write(json.dumps(self._settings).encode() + b"\n")
        return process

    def _supervise(self) -> None:
        while True:
            with self._process as process:
                for line in process.stdout or ():
                    self._settings |= json.loads(line)
                    self._started.set()
            with self._closing:
                if self._is_closed or process.returncode == FAULT or not self._started.is_set():
                    self._settings.setdefault("error", f"exit status {process.returncode}")
                    self._started.set()
                    return
                self._process = self._spawn()

    def wait_until_started(self) -> dict[str, Any]:
        while not self._started.wait(1):  # on Windows an endless wait is deaf to Ctrl-C
            pass
        self.check()
        return self._settings

    def check(self) -> None:
        if "error" in self._settings:
            raise DeromanError(f"{self._name} cannot start: {self._settings['error']}")

    def close(self) -> None:
        with self._closing:
            self._is_closed = True
            self._process.kill()
        self._thread.join()
        shutil.rmtree(self._settings["scratch"], ignore_errors=True)
