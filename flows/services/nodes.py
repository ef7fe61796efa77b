"""Dask's scheduler and worker, as every cluster of ours starts them."""

from types import SimpleNamespace
from typing import Any

import distributed

from deroman.flows.services.environment import quieten_prefect, socks_proxies_hidden


class Scheduler(distributed.Scheduler):
    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        """Dask opens this port even without a dashboard, and it has no password."""
        # prefect-dask fails on a scheduler that lists no dashboard.
        self.services["dashboard"] = SimpleNamespace(port=0, stop=lambda: None)


class Worker(distributed.Worker):
    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        """As for the scheduler."""

    async def start_unsafe(self) -> Any:
        quieten_prefect()
        self._without_socks = socks_proxies_hidden()  # for as long as the worker lives
        self._without_socks.__enter__()
        return await super().start_unsafe()  # type: ignore[no-untyped-call]
