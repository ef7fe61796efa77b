"""The store: plain Parquet in a folder or behind an fsspec URL, described in docs/store.md."""

from deroman.flows.store.store import Store

__all__ = ["Store"]
