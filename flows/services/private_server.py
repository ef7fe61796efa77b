"""A Prefect server for one run, as a program: it prints its port, and ends when its input does.

Prefect's own temporary server outlives a killed run, shares a database between runs, and spends
seconds on migrations that an empty database does not need.
"""

import asyncio
import gc
import os
import shutil
import socket
import sys
import tempfile
import threading


def _end_with_parent(home: str) -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(home, ignore_errors=True)
    os._exit(0)


async def _serve(listener: socket.socket) -> None:
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.server.database import provide_database_interface
    from sqlalchemy.schema import CreateIndex, CreateTable

    database = provide_database_interface()
    async with (await database.engine()).begin() as connection:
        # Not `create_all`: Prefect's tables declare some of their indexes twice.
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table))
            for index in table.indexes:
                if index.unique:
                    await connection.execute(CreateIndex(index))
    app = create_app(ephemeral=True, webserver_only=True)
    gc.freeze()
    gc.enable()
    await uvicorn.Server(uvicorn.Config(app, log_level="critical")).serve([listener])


def main() -> None:
    gc.disable()  # start-up makes millions of objects, and no garbage
    home = tempfile.mkdtemp(prefix="deroman-prefect-")
    threading.Thread(target=_end_with_parent, args=(home,), daemon=True).start()
    os.environ.update(
        PREFECT_HOME=home,
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{home}/prefect.db",
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        PREFECT_SERVER_UI_ENABLED="false",
        # By default any web page open in the user's browser could call the API.
        PREFECT_SERVER_CORS_ALLOWED_ORIGINS="",
    )
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    asyncio.run(_serve(listener))


if __name__ == "__main__":
    main()
