"""The environment variables that Prefect needs. Most count only if set before it is imported."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}

_HIDDEN = "_FOR_CRAWLS"


def send_no_telemetry() -> None:
    os.environ.update(NO_TELEMETRY)


def quieten_prefect() -> None:
    """Send no telemetry, keep logs off the terminal, and reach loopback without a proxy."""
    send_no_telemetry()
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    os.environ.setdefault("PREFECT_INTERNAL_LOGGING_LEVEL", "CRITICAL")
    logging.raiseExceptions = False  # or each log line that a lost server misses is reported
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if direct != "*" and "127.0.0.1" not in direct.split(","):
        os.environ["no_proxy"] = f"{direct},127.0.0.1".lstrip(",")


def hide_socks_proxies() -> dict[str, str]:
    """Prefect's HTTP client cannot even be made beside one, whatever `no_proxy` says.

    They stay under other names, so that a crawl, also in a child process, can have them back.
    """
    return _rename(
        {
            name: name + _HIDDEN
            for name, value in os.environ.items()
            if name.lower().endswith("_proxy") and value.lower().startswith("socks")
        }
    )


@contextmanager
def socks_proxies_hidden() -> Iterator[None]:
    undo = hide_socks_proxies()
    try:
        yield
    finally:
        _rename(undo)


@contextmanager
def socks_proxies_restored() -> Iterator[None]:
    undo = _rename({n: n.removesuffix(_HIDDEN) for n in os.environ if n.endswith(_HIDDEN)})
    try:
        yield
    finally:
        _rename(undo)


def _rename(names: dict[str, str]) -> dict[str, str]:
    """Also gives the renaming that undoes this one."""
    for old, new in names.items():
        os.environ[new] = os.environ.pop(old)
    return {new: old for old, new in names.items()}
