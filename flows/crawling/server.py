"""A Prefect server, with its scheduler and UI, that lives inside the schedule's process."""

import os
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from deroman.models.errors import DeromanError

USUAL_PORT = 4200


@contextmanager
def own_server() -> Iterator[str]:
    """Serve on loopback, point this process and its children there, and give the UI's address.

    Prefect reads its settings when first imported, which must not have happened yet.
    """
    with _listener() as listener, tempfile.TemporaryDirectory(prefix="deroman-prefect-") as home:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        os.environ.update(
            PREFECT_HOME=home,
            PREFECT_API_URL=f"{address}/api",
            PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{home}/prefect.db",
            PREFECT_SERVER_UI_API_URL=f"{address}/api",
            PREFECT_SERVER_UI_STATIC_DIRECTORY=f"{home}/ui",
            PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
            # By default any web page open in the user's browser could call the API.
            PREFECT_SERVER_CORS_ALLOWED_ORIGINS=address,
        )
        import uvicorn
        from prefect.server.api.server import create_app

        server = uvicorn.Server(uvicorn.Config(create_app(final=True), log_level="critical"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise DeromanError("Prefect's server did not start")
                time.sleep(0.1)
            yield address
        finally:
            server.should_exit = True
            thread.join(timeout=10)


def _listener() -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))
