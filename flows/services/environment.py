"""The environment variables that Prefect needs. Most count only if set before it is imported."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}

_ORIGINAL = "_FOR_CRAWLS"
"""Ends the name of a proxy variable as the user set it, also in the processes of a schedule."""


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
        os.environ[f"no_proxy{_ORIGINAL}"] = direct
        os.environ["no_proxy"] = f"{direct},127.0.0.1".lstrip(",")


def socks_proxies_hidden() -> AbstractContextManager[None]:
    """Prefect's HTTP client cannot even be made beside one, whatever `no_proxy` says."""
    changes: dict[str, str | None] = {}
    for name, value in os.environ.items():
        if name.lower().endswith("_proxy") and value.lower().startswith("socks"):
            changes |= {name: None, name + _ORIGINAL: value}
    return _changed(changes)


def users_proxies() -> AbstractContextManager[None]:
    """The proxy variables as they were before any was changed for Prefect."""
    originals = {name: value for name, value in os.environ.items() if name.endswith(_ORIGINAL)}
    return _changed({name.removesuffix(_ORIGINAL): value for name, value in originals.items()})


@contextmanager
def _changed(changes: Mapping[str, str | None]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in changes}
    _set(changes)
    try:
        yield
    finally:
        _set(before)


def _set(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
