"""Checks on the workers of a cluster that someone else started."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib.metadata import version
from typing import Any

import httpx
from distributed import Client

from deroman.flows.runtime import packs
from deroman.flows.services import Services
from deroman.flows.services.environment import send_no_telemetry
from deroman.flows.store import Store
from deroman.flows.store.layout import MANIFEST
from deroman.models.errors import DeromanError
from deroman.normalize.formats.locations import FileInfo, Location, list_files
from deroman.normalize.options import Options


def _ask(client: Client, question: Callable[[], Any]) -> dict[str, Any]:
    """Each worker's answer or exception, by its name."""
    answers: Any = client.run(question, on_error="return")
    workers = client.scheduler_info(n_workers=-1)["workers"]
    return {str(workers.get(at, {}).get("name", at)): answer for at, answer in answers.items()}


def _refuse(problems: dict[str, Any]) -> None:
    """A worker that cannot be reached is no problem: the scheduler drops it, and others go on."""
    named = [
        f"worker {name} {problem}"
        for name, problem in sorted(problems.items())
        if problem and not isinstance(problem, OSError)
    ]
    if named:
        raise DeromanError("; ".join(named))


def check_workers(client: Client, services: Services, store: Store) -> None:
    # The first question must not need our code: the worker may have none, or another version.
    ours = version("deroman")
    _refuse(
        {
            name: f"has deroman {theirs}, not {ours}"
            if isinstance(theirs, str)
            else "lacks deroman"
            for name, theirs in _ask(client, partial(version, "deroman")).items()
            if theirs != ours and not isinstance(theirs, OSError)
        }
    )
    # Both are about to import Prefect, when they unpickle a task.
    _ask(client, send_no_telemetry)
    try:
        client.run_on_scheduler(send_no_telemetry)
    except ImportError:
        raise DeromanError(f"the scheduler at {services.scheduler} lacks deroman") from None
    _refuse(_ask(client, partial(_out_of_reach, store.url, services.api_url)))


def _out_of_reach(url: str, api_url: str) -> str | None:
    try:
        if not Store(url).exists(MANIFEST):
            return f"does not see the store {url}; use a URL such as s3://, or a shared folder"
    except Exception as error:  # each file system has its own
        return f"cannot open the store {url} ({error})"
    try:
        if httpx.URL(api_url).host in ("127.0.0.1", "localhost"):
            httpx.get(f"{api_url}/health", trust_env=False, timeout=60).raise_for_status()
    except httpx.HTTPError:
        return "is on another machine, so it needs a Prefect server: set PREFECT_API_URL"
    return None


def provide_packs(client: Client, store: Store, expected: Mapping[Options, packs.Versions]) -> None:
    """The user's own packs go through the store. Bundled ones must be there already."""
    for options, versions in expected.items():
        if not packs.ship(store, options, versions):
            _refuse(_ask(client, partial(packs.difference, options, versions)))


def all_see(client: Client, files: Iterable[FileInfo]) -> bool:
    """Whether every worker has these very files, as on a shared disk or in a bucket."""
    question = partial(_stamps, [file.location for file in files])
    try:
        ours = question()
    except (DeromanError, OSError):
        return False
    return all(theirs == ours for theirs in _ask(client, question).values())


def _stamps(locations: list[Location]) -> list[str]:
    return [file.stamp for location in locations for file in list_files(location)]
