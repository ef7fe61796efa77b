"""The end of every run, also of one that had nothing to read."""

import time
from collections.abc import Mapping

from deroman.flows.runtime.packs import rows_from_older_packs
from deroman.flows.runtime.summary import Summary
from deroman.flows.store import Store
from deroman.flows.store.forgetting import expire


def expire_and_count(store: Store, keep_days: Mapping[str, float], summary: Summary) -> None:
    summary.expired = expire(store, keep_days).posts
    manifest = store.manifest()
    summary.stored = sum(part.converted_rows for part in manifest.parts)
    summary.from_older_packs = rows_from_older_packs(manifest)
    summary.seconds = time.monotonic() - summary.started
