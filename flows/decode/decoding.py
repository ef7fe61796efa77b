"""Adapt to the authors of some parts, decode their new posts, and stage the results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deroman.flows.decode.differences import Differences
from deroman.flows.decode.unconverted import by_options, first_row, waiting_rows
from deroman.flows.runtime.packs import Versions, checked_engine, model_name
from deroman.flows.store import Store, identity
from deroman.flows.store.layout import HABITS, HABITS_SCHEMA, NORMALIZED, NORMALIZED_SCHEMA
from deroman.flows.store.manifest import Manifest, Part
from deroman.flows.store.parts import tally_of
from deroman.normalize.adaptation import counts
from deroman.normalize.adaptation.corpus import Fit
from deroman.normalize.decoding.word_types import WORDS
from deroman.normalize.formats.protected_parts import Masked
from deroman.normalize.options import Options

if TYPE_CHECKING:
    from deroman.normalize.conversion import Conversion

LEFT_ALONE = "left alone"


@dataclass(frozen=True)
class FittedModel:
    """What the posts of one number of options are decoded with."""

    options_id: int
    versions: Versions
    corpus: str
    sources: str


@dataclass(frozen=True)
class DecodeJob:
    parts: tuple[Part, ...]
    fitted: tuple[FittedModel, ...]
    habits: tuple[str, ...]
    """Files in which these authors' habits from other posts may be."""

    @property
    def shard(self) -> int:
        return self.parts[0].shard


@dataclass
class DecodeResult:
    parts: list[Part] = field(default_factory=list)
    staged: dict[str, str] = field(default_factory=dict)
    counts: list[tuple[str, str]] = field(default_factory=list)
    """Staged counts, each after its model's name."""
    authors: str = ""
    """A staged file of the authors' hashes."""
    languages: dict[str, int] = field(default_factory=dict)
    words: int = 0
    new_alphabets: int = 0
    differences: Differences = field(default_factory=Differences)


class _Batch:
    """The waiting posts of a job's parts, as one table."""

    def __init__(self, store: Store, job: DecodeJob) -> None:
        self.manifest = store.manifest()
        columns = ["source", "author", "text", "protected", "input"]
        tables = [waiting_rows(store, self.manifest, part, columns) for part in job.parts]
        self.posts = pa.concat_tables(tables).combine_chunks()
        self.starts = np.cumsum([0, *map(len, tables)])
        self.authors = identity.author_keys(self.posts)
        self.masked = Masked(*(self.posts[name].combine_chunks() for name in ("text", "protected")))
        self._fitted = {fitted.options_id: fitted for fitted in job.fitted}
        self._store = store
        self.habits = self._earlier_habits(job.habits)

    def _earlier_habits(self, names: Iterable[str]) -> pa.Table | None:
        authors, keys = self.posts["author"].drop_null().unique(), self.authors.drop_null().unique()
        found = counts.HABITS.empty_table()
        for name in names if len(keys) else ():
            wanted = pc.is_in(self._store.read_table(name, ["author"])["author"], authors)
            if pc.any(wanted).as_py():
                rows = self._store.read_table(name).filter(wanted)
                rows = rows.set_column(1, "author", identity.author_keys(rows))
                rows = rows.drop_columns("source").filter(pc.is_in(rows["author"], keys))
                found = pa.concat_tables([found, rows])
        return counts.add([found]) if len(found) else None

    def conversions(self) -> Iterator[tuple[Options, NDArray[np.intp], "Conversion"]]:
        """For each number of options: those, their rows, and what became of them."""
        read = self._store.read_table
        for number, rows in by_options(self.manifest, self.posts):
            options, fitted = self.manifest.options[number], self._fitted[number]
            conversion = checked_engine(self._store, options, fitted.versions).convert(
                self.masked.texts.take(rows),
                self.authors.take(rows),
                self.posts["source"].take(rows),
                fit=Fit(read(fitted.corpus), sources=read(fitted.sources)),
                habits=self.habits,
            )
            yield options, rows, conversion

    def stored_habits(self, habits: list[pa.Table]) -> tuple[pa.Table, NDArray[np.intp]]:
        """Habits as the store keeps them, and for each row the last part with its author."""
        table = pa.concat_tables(habits)
        last = len(self.posts) - 1 - pc.index_in(table["author"], self.authors[::-1]).to_numpy()
        names = self.posts.select(["source", "author"]).take(last)
        stored = pa.table([*names.columns, *table.columns[1:]], schema=HABITS_SCHEMA)
        return stored, np.searchsorted(self.starts, last, "right") - 1


def adapt(store: Store, folder: str, job: DecodeJob) -> str:
    """Stage only the habits, for the tasks that decode other posts of the same authors."""
    batch = _Batch(store, job)
    habits, _ = batch.stored_habits([conversion.habits for *_, conversion in batch.conversions()])
    name = f"{folder}/habits.parquet"
    store.write_table(name, habits)
    return name


def decode(store: Store, folder: str, job: DecodeJob) -> DecodeResult:
    batch = _Batch(store, job)
    result = DecodeResult(authors=f"{folder}/authors.parquet", words=_words(batch.posts["text"]))
    places, converted, learned = [], [], []
    for options, rows, conversion in batch.conversions():
        places.append(rows)
        words = conversion.words if options.analyze else pa.nulls(len(rows), WORDS)
        converted.append(conversion.posts.append_column("words", words))
        learned.append(conversion.habits)
        name = f"{folder}/counts-{len(result.counts)}.parquet"
        store.write_table(name, conversion.counts)
        result.counts.append((model_name(options), name))
    posts = pa.concat_tables(converted).take(np.argsort(np.concatenate(places)))
    posts = posts.set_column(0, "native", batch.masked.restore(posts["native"].combine_chunks()))
    words = batch.masked.restore_words(posts["words"].combine_chunks())
    posts = posts.drop_columns("words").append_column("words", words)
    if batch.habits and not batch.manifest.rebuilding:
        result.new_alphabets = counts.new_alphabets(batch.habits, pa.concat_tables(learned))
    habits, homes = batch.stored_habits(learned)
    for place, part in enumerate(job.parts):
        start, end = batch.starts[place : place + 2]
        own_habits = habits.filter(pa.array(homes == place))
        tables = _grown(store, batch.manifest, part, posts[start:end], own_habits)
        if batch.manifest.rebuilding:
            result.differences.compare(store, part, tables[NORMALIZED])
        for name, table in tables.items():
            result.staged[f"{name}/{part.name}"] = f"{folder}/{name}-{part.name}"
            store.write_table(f"{folder}/{name}-{part.name}", table)
        packs = tally_of(tables[NORMALIZED]["pack"])
        result.parts.append(
            replace(part, converted_rows=part.rows, converted_bytes=part.text_bytes, packs=packs)
        )
    store.write_table(result.authors, pa.table({"hash": identity.author_hashes(batch.posts)}))
    result.languages = tally_of(posts["lang"].fill_null(LEFT_ALONE))
    return result


def _grown(
    store: Store, manifest: Manifest, part: Part, converted: pa.Table, habits: pa.Table
) -> dict[str, pa.Table]:
    """The part's normalized rows and habits: what it had, and the new."""
    raw = waiting_rows(store, manifest, part)
    columns = [
        (converted if n in converted.column_names else raw)[n] for n in NORMALIZED_SCHEMA.names
    ]
    rows = pa.table(columns, schema=NORMALIZED_SCHEMA)
    if first_row(manifest, part):
        rows = pa.concat_tables([store.read_table(f"{NORMALIZED}/{part.name}"), rows])
        habits = counts.add([store.read_table(f"{HABITS}/{part.name}"), habits])
    return {NORMALIZED: rows, HABITS: habits}


def _words(texts: pa.ChunkedArray) -> int:
    """As `wc -w` counts them."""
    pieces = pc.list_flatten(pc.ascii_split_whitespace(texts))
    return int(pc.sum(pc.not_equal(pieces, ""), min_count=0).as_py())
