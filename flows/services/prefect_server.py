"""The embedded Prefect server, which answers only those who have its password.

Prefect's own temporary server outlives a killed run, shares a database between runs, and spends
seconds on migrations that an empty database does not need. This one uses modules that Prefect does
not promise to keep, which is why pyproject.toml caps its version.
"""

import gc
import os
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

from deroman.flows.services.environment import NO_TELEMETRY
from deroman.flows.services.supervisor import Supervisor

UI_PORT = 4200


def start_server(
    password: str, history: Path | None = None, host: str = "127.0.0.1"
) -> tuple[Supervisor, str]:
    """Also gives the API's address, where requests wait until the server is ready.

    With a folder for its history it has a UI and runs schedules. Without, it serves one run.
    """
    env = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
    server = Supervisor(
        "Prefect's server",
        __name__,
        env,
        password=password,
        host=host,
        history=history and str(history),
    )
    try:
        return server, f"http://{host}:{server.wait_until_started()['port']}/api"
    except BaseException:
        server.close()
        raise


async def main(settings: dict[str, Any], started: Callable[..., None]) -> None:
    listener = _listener(settings)
    started(port=listener.getsockname()[1])
    _configure(settings, f"http://{settings['host']}:{listener.getsockname()[1]}")

    import uvicorn
    from prefect.server.api.server import create_app

    for_one_run = not settings["history"]
    if for_one_run:
        await _create_tables()
    app = create_app(ephemeral=for_one_run, webserver_only=for_one_run)
    gc.freeze()
    gc.enable()
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
    await server.serve([listener])
    if not server.started:
        raise RuntimeError(f"its database in {os.environ['PREFECT_HOME']} cannot be opened")


def _listener(settings: dict[str, Any]) -> socket.socket:
    try:
        usual = UI_PORT if settings["history"] else 0
        return socket.create_server((settings["host"], settings.get("port", usual)))
    except OSError:
        if "port" in settings:  # a restart must be where its clients are
            raise
        return socket.create_server((settings["host"], 0))


def _configure(settings: dict[str, Any], address: str) -> None:
    home, has_history = settings["history"] or settings["scratch"], str(bool(settings["history"]))
    os.environ.update(
        NO_TELEMETRY,
        PREFECT_HOME=home,
        PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL",
        PREFECT_SERVER_API_AUTH_STRING=settings["password"],
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{home}/prefect.db",
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START=has_history,
        PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED="events,flow_runs",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        PREFECT_SERVER_UI_ENABLED=has_history,
        PREFECT_SERVER_UI_API_URL=f"{address}/api",
        PREFECT_SERVER_UI_STATIC_DIRECTORY=f"{settings['scratch']}/ui",
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        PREFECT_SERVER_CORS_ALLOWED_ORIGINS=address,
    )


async def _create_tables() -> None:
    from prefect.server.database import provide_database_interface
    from sqlalchemy.schema import CreateIndex, CreateTable

    database = provide_database_interface()
    async with (await database.engine()).begin() as connection:
        # Not `create_all`: Prefect's tables declare some of their indexes twice.
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table, if_not_exists=True))
            for index in table.indexes:
                if index.unique:
                    await connection.execute(CreateIndex(index, if_not_exists=True))
