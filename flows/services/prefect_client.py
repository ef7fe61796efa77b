"""Calls to a Prefect server, whose failures become one line."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from deroman.flows.services.environment import quieten_prefect, socks_proxies_hidden
from deroman.models.errors import DeromanError

START_SECONDS = 300
ANSWER_SECONDS = 10


@contextmanager
def calling_prefect(check_own_server: Callable[[], None] = lambda: None) -> Iterator[None]:
    quieten_prefect()
    import httpx
    from prefect.settings import (
        PREFECT_CLIENT_MAX_RETRIES,
        get_current_settings,
        temporary_settings,
    )

    try:
        # With Prefect's five retries, every call to a lost server takes a minute.
        with (
            socks_proxies_hidden(),
            temporary_settings(set_defaults={PREFECT_CLIENT_MAX_RETRIES: 1}),
        ):
            yield
    except Exception as error:
        # Prefect wraps some of httpx's errors.
        found = [e for e in (error, error.__cause__) if isinstance(e, httpx.HTTPError)]
        if not found:
            raise
        _drop_events()
        check_own_server()
        cause, url = found[0], get_current_settings().api.url
        if isinstance(cause, httpx.HTTPStatusError) and cause.response.status_code == 401:
            problem = f"the Prefect server at {url} wants its password in PREFECT_API_AUTH_STRING"
        else:
            reason = (str(cause) or type(cause).__name__).splitlines()[0]
            problem = f"cannot reach the Prefect server at {url}: {reason}"
        raise DeromanError(problem) from error


def _drop_events() -> None:
    """Prefect would try to send each of them for seconds, before it lets the process end."""
    from prefect.events.worker import EventsWorker

    for worker in list(EventsWorker._instances.values()):  # type: ignore[misc]
        worker._queue.queue.clear()


async def send_events() -> None:
    """For a worker that is about to be ended: its last tasks' states may not have left yet."""
    from prefect.events.worker import EventsWorker

    await EventsWorker.drain_all(timeout=ANSWER_SECONDS / 2)  # type: ignore[misc]


def check_server(is_starting: bool) -> None:
    from prefect.client.orchestration import get_client

    patience = START_SECONDS if is_starting else ANSWER_SECONDS
    with get_client({"timeout": patience}, sync_client=True) as client:
        client.hello()
