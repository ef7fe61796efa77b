"""Prefect and Dask for a run: its own on loopback, or ones that are already up."""

from deroman.flows.services.services import Services, services

__all__ = ["Services", "services"]
