"""The workers' half of fitting the corpus: draw a sample of the new posts, and count in it."""

from dataclasses import dataclass

import pyarrow as pa

from deroman.flows.decode.unconverted import by_options, waiting_rows
from deroman.flows.runtime.packs import Versions, checked_engine
from deroman.flows.store import Store, identity
from deroman.flows.store.manifest import Part
from deroman.normalize.adaptation import sampling
from deroman.normalize.adaptation.corpus import Fit
from deroman.normalize.engine import posts_table


@dataclass(frozen=True)
class SampleJob:
    parts: tuple[Part, ...]
    size: int


@dataclass(frozen=True)
class CountJob:
    sample: str
    options_id: int
    versions: Versions
    corpus: str | None
    step: int


@dataclass(frozen=True)
class ProfileJob:
    samples: tuple[str, ...]
    options_id: int
    versions: Versions
    known: str | None
    """The sources' habits from earlier runs."""


def sample(store: Store, folder: str, job: SampleJob) -> dict[int, str]:
    """Stage a sample for each number of options."""
    manifest = store.manifest()
    drawn: dict[int, list[pa.Table]] = {}
    for part in job.parts:
        posts = waiting_rows(store, manifest, part)
        table = posts_table(posts["text"], identity.author_keys(posts), posts["source"])
        for number, rows in by_options(manifest, posts):
            drawn[number] = [sampling.sample([*drawn.get(number, []), table.take(rows)], job.size)]
    names = {number: f"{folder}/sample-{number}.parquet" for number in sorted(drawn)}
    for number, name in names.items():
        store.write_table(name, drawn[number][0])
    return names


def count(store: Store, folder: str, job: CountJob) -> str:
    """One E-step over one sample."""
    engine = checked_engine(store, store.manifest().options[job.options_id], job.versions)
    corpus = store.read_table(job.corpus) if job.corpus else None
    conversion = engine.convert(*store.read_table(job.sample).columns, fit=Fit(corpus))
    name = f"{folder}/counts.parquet"
    store.write_table(name, conversion.e_step(corpus))
    return name


def profile(store: Store, folder: str, job: ProfileJob) -> str:
    """Each source's languages and alphabet, which a task with few of its posts could not tell."""
    engine = checked_engine(store, store.manifest().options[job.options_id], job.versions)
    drawn = pa.concat_tables(map(store.read_table, job.samples))
    fit = Fit(sources=store.read_table(job.known) if job.known else None)
    name = f"{folder}/sources.parquet"
    store.write_table(name, engine.convert(*drawn.columns, fit=fit).source_habits)
    return name
