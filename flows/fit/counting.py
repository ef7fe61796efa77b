"""The workers' half of fitting the corpus: draw a sample of the new posts, and count in it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.decode.unconverted import by_options, waiting_rows
from deroman.flows.ingest.partitioning import lengths
from deroman.flows.runtime.packs import Versions, checked_converter
from deroman.flows.store import Store
from deroman.flows.store.manifest import Part

BYTES_A_WORD = 6


@dataclass(frozen=True)
class SampleJob:
    parts: tuple[Part, ...]
    words: int


@dataclass(frozen=True)
class CountJob:
    sample: str
    options_id: int
    versions: Versions
    corpus: str | None
    step: int


def sample(store: Store, folder: str, job: SampleJob) -> dict[int, str]:
    """Stage a sample for each number of options. The lowest keys are a fair, repeatable draw."""
    manifest = store.manifest()
    drawn: dict[int, pa.Table] = {}
    for part in job.parts:
        posts = waiting_rows(store, manifest, part, ["input", "key", "text"])
        for number, rows in by_options(manifest, posts):
            pool = pa.concat_tables([drawn.get(number, posts.slice(0, 0)), posts.take(rows)])
            order = pc.sort_indices(pool["key"]).to_numpy()
            sizes = lengths(pool["text"])[order] + 1
            drawn[number] = pool.take(order[np.cumsum(sizes) - sizes < job.words * BYTES_A_WORD])
    names = {number: f"{folder}/sample-{number}.parquet" for number in sorted(drawn)}
    for number, name in names.items():
        store.write_table(name, drawn[number].select(["text"]))
    return names


def count(store: Store, folder: str, job: CountJob) -> str:
    """One E-step over one sample."""
    converter = checked_converter(store.manifest().options[job.options_id], job.versions)
    texts = store.read_table(job.sample)["text"].combine_chunks()
    corpus = store.read_table(job.corpus) if job.corpus else None
    name = f"{folder}/counts.parquet"
    store.write_table(name, converter.count(texts, corpus))
    return name
