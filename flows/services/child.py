"""The program behind a `Supervisor`: it runs a service until its standard input is closed."""

import asyncio
import gc
import json
import os
import shutil
import signal
import sys
import threading
from importlib import import_module
from typing import Any, TextIO

from deroman.flows.services.supervisor import FAULT


def _serve(module: str, settings: dict[str, Any], supervisor: TextIO) -> None:
    def started(**facts: object) -> None:
        print(json.dumps(facts), file=supervisor, flush=True)

    try:
        asyncio.run(import_module(module).main(settings, started))
    except BaseException as error:
        started(error=" ".join(f"{type(error).__name__}: {error}".split()))
        os._exit(FAULT)
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends this
    gc.disable()  # start-up makes millions of objects, and no garbage
    # The pipes get other numbers, so that no library reads from them or prints into them.
    with os.fdopen(os.dup(0)) as parent, os.fdopen(os.dup(1), "w") as supervisor:
        for standard in (0, 1):
            os.dup2(os.open(os.devnull, os.O_RDWR), standard)
        settings = json.loads(parent.readline())
        # Not in the main thread, where a server would take the signals for itself.
        threading.Thread(target=_serve, args=(sys.argv[1], settings, supervisor)).start()
        parent.read()
        shutil.rmtree(settings["scratch"], ignore_errors=True)
        os._exit(0)


if __name__ == "__main__":
    main()
