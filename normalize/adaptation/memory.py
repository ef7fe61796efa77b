"""What a converter has learned, and the file in which it is kept."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import pairwise
from typing import IO

import numpy as np
import pyarrow as pa

from deroman.models.arrays.ragged import Ragged
from deroman.normalize.adaptation.counts import COUNTS, HABITS, add
from deroman.normalize.adaptation.history import History
from deroman.normalize.options import Options
from deroman.normalize.text.batch import Writers

ANONYMOUS = "\0"
"""The writer of the posts that have neither an author nor a source."""
FORMAT = 1
_MAX_READY = 2000
_METADATA = b"deroman.converter"


@dataclass(frozen=True)
class Memory:
    """Never changed in place, so a conversion sees one state while another thread learns."""

    corpus: pa.Table | None = None
    habits: Mapping[str, pa.Table] = field(default_factory=dict)  # by author
    aliases: Mapping[str, str] = field(default_factory=dict)  # names and handles of authors' ids
    _ready: dict[str, tuple[Writers, History]] = field(default_factory=dict, init=False)

    def for_one_post(self, name: str) -> tuple[Writers, History]:
        """Indexing an author's habits takes as long as converting a post, so it is kept."""
        if (ready := self._ready.get(name)) is None:
            if len(self._ready) >= _MAX_READY:
                self._ready.clear()
            writers = Writers.of(1, Ragged.of([name]) if name else None, None)
            ready = self._ready[name] = writers, History(writers, [self.habits_of([name])])
        return ready

    def author(self, name: str) -> str:
        return name if name in self.habits else self.aliases.get(name, name)

    def habits_of(self, names: Iterable[str | None]) -> pa.Table | None:
        """Under the names given, which are distinct. No name is the anonymous writer."""
        tables = []
        for name in {name or ANONYMOUS: None for name in names}:
            if (rows := self.habits.get(author := self.author(name))) is not None:
                if author != name:
                    rows = rows.set_column(0, "author", pa.repeat(name, len(rows)))
                tables.append(rows)
        if len(tables) > 1:
            return pa.concat_tables(tables).combine_chunks()
        return tables[0] if tables else None

    def adding(self, habits: pa.Table, counts: pa.Table | None = None) -> "Memory":
        if self.aliases:
            authors = pa.array(map(self.author, habits["author"].to_pylist()), pa.string())
            habits = habits.set_column(0, "author", authors)
        earlier = self.habits_of(habits["author"].unique().to_pylist())
        summed = add([earlier, habits] if earlier else [habits]).sort_by("author").combine_chunks()
        hashes = Ragged.from_arrow(summed["author"]).hashes()
        starts = np.sort(np.unique(hashes, return_index=True)[1])
        names = summed["author"].take(starts).to_pylist()
        tables = (summed[start:stop] for start, stop in pairwise([*starts, len(summed)]))
        known = [table for table in (self.corpus, counts) if table]
        grown = {**self.habits, **dict(zip(names, tables, strict=True))}
        return Memory(add(known) if counts else self.corpus, grown, self.aliases)

    def without(self, name: str) -> "Memory":
        author = self.author(name)
        habits = {who: rows for who, rows in self.habits.items() if who != author}
        aliases = {alias: who for alias, who in self.aliases.items() if who != author}
        return replace(self, habits=habits, aliases=aliases)


def write_memory(sink: IO[bytes], options: Options, memory: Memory) -> None:
    """Parquet with a store's columns of habits. The corpus's rows have no author."""
    import pyarrow.parquet as pq

    corpus = memory.corpus or COUNTS.empty_table()
    corpus = corpus.add_column(0, "author", pa.nulls(len(corpus), pa.string()))
    rows = pa.concat_tables([corpus, *memory.habits.values()]).combine_chunks()
    fields = {"format": FORMAT, "options": asdict(options), "aliases": memory.aliases}
    pq.write_table(rows.replace_schema_metadata({_METADATA: json.dumps(fields)}), sink)


def read_memory(source: IO[bytes]) -> tuple[Options, Memory]:
    """Raises ValueError, with the reason, for anything that `write_memory` did not write."""
    import pyarrow.parquet as pq

    try:
        rows = pq.ParquetFile(source).read(use_threads=False)
        fields = json.loads(rows.schema.metadata[_METADATA])
        if fields["format"] == FORMAT:
            words = tuple(map(tuple, fields["options"]["words"]))
            options = Options(**fields["options"] | {"words": words})
            rows, signed = rows.cast(HABITS), rows["author"].is_valid()
            corpus = rows.filter(rows["author"].is_null()).drop_columns("author")
            memory = Memory().adding(rows.filter(signed), corpus)
            return options, replace(memory, aliases=fields["aliases"])
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        raise ValueError("it is not a saved converter, or it is damaged") from error
    raise ValueError(f"it has format {fields['format']}; this deroman reads {FORMAT}: upgrade it")
