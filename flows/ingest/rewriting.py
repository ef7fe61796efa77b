"""Changes to files that exist already: taking replaced rows out, and forgotten people's traces."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deroman.flows.ingest.signatures import ROW_BITS
from deroman.flows.store import Store, traces
from deroman.flows.store.layout import RAW
from deroman.flows.store.parts import Changes, rewritten


@dataclass(frozen=True)
class RewriteJob:
    parts: tuple[int, ...]
    """Places in `Manifest.parts`."""
    removals: tuple[str, ...]


@dataclass(frozen=True)
class ScrubJob:
    files: tuple[str, ...]
    """Staged raw files."""
    traces: tuple[str, ...]
    """Staged traces, which count beside the store's."""


def removed_rows(store: Store, name: str) -> NDArray[np.int64]:
    return np.asarray(store.read_table(name, ["row"])["row"], np.int64)


def rewrite(store: Store, folder: str, job: RewriteJob) -> Changes:
    parts, changes = store.manifest().parts, Changes()
    everyone = (removed_rows(store, name) for name in job.removals)
    removed = np.concatenate([rows[np.isin(rows >> ROW_BITS, job.parts)] for rows in everyone])
    for place in job.parts:
        posts = store.read_table(f"{RAW}/{parts[place].name}")
        staying = np.ones(len(posts), bool)
        staying[removed[removed >> ROW_BITS == place] - (place << ROW_BITS)] = False
        changes.add([rewritten(store, folder, parts[place], posts, staying)])
    return changes


def scrub(store: Store, folder: str, job: ScrubJob) -> dict[str, str]:
    """For each file that named or quoted a forgotten person, a staged one that does not."""
    known = traces.stored_traces(store, job.traces)
    cleaned = {}
    for number, name in enumerate(job.files):
        posts = store.read_table(name)
        if (rows := traces.scrubbed(posts, known))["extra"] != posts["extra"]:
            cleaned[name] = f"{folder}/raw-{number}.parquet"
            store.write_table(cleaned[name], rows)
    return cleaned
