"""What every file of rows offers, whatever its format."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from deroman.normalize.formats.input_file import Extent, InputFile
from deroman.normalize.formats.tables import cells
from deroman.normalize.formats.tables.authors import read_authors
from deroman.normalize.formats.tables.columns import added_names
from deroman.normalize.formats.tables.roles import Roles, find_roles
from deroman.normalize.formats.tables.rows import RecordRows, Rows
from deroman.normalize.formats.tables.writers import write_tables
from deroman.normalize.formats.times import TimeReader

RESULTS = pa.schema([("native", pa.string()), ("lang", pa.string()), ("confidence", pa.float32())])
Results = Callable[[int], pa.Table]
"""Gives `native`, `lang`, `confidence` and perhaps `words` for the next so many texts."""
Texts = tuple[pa.Array, *tuple[pa.Array | None, ...]]
"""A batch for the converter: texts, their authors, and in a folder their sources."""


class TableFile(ABC):
    """A file that is read in batches of rows, any number of times."""

    format: str
    columns: list[str]
    """Unique names. A file with none is empty."""
    paths: Sequence[str] = ()
    """The values inside nested columns, like `user.name`."""

    def __init__(self, file: InputFile) -> None:
        self.file = file

    @abstractmethod
    def _batches(self, extent: Extent | None, brief: bool) -> Iterator[Rows]: ...

    def batches(self, extent: Extent | None = None, *, brief: bool = False) -> Iterator[Rows]:
        """The rows in order. If `brief`, only the text and the author are needed."""
        for rows in self._batches(extent, brief):
            yield rows.with_constants(self.partition) if self.partition else rows

    @property
    def partition(self) -> dict[str, str | None]:
        return {key: value for key, value in self.file.partition.items() if key not in self.columns}

    @abstractmethod
    def write(self, sink: IO[bytes], results: Results) -> None:
        """Write the file again in its own format, with the results."""

    def read_through(self) -> None:  # noqa: B027
        """Learn what `write` needs, for a file whose texts were taken by another reader."""

    def extents(self) -> list[Extent | None]:
        return [None]

    def roles(self) -> Roles:
        return find_roles(self.file, self.columns, self.paths, list(self.partition))

    def needed(self) -> list[str]:
        """The columns that converting reads."""
        roles = self.roles()
        names = [f"{name}." for name in (roles.text, roles.author, *roles.author_ids) if name]
        return [c for c in self.columns if any(name.startswith(f"{c}.") for name in names)]

    def written_times(self, rows: Rows) -> pa.Array:
        columns = [rows.strings(name) for name in self.roles().time]
        if not columns:
            return pa.nulls(len(rows), pa.string())
        return pc.binary_join_element_wise(*columns, " ", null_handling="replace")

    def _all_written_times(self) -> Iterable[pa.Array]:
        return map(self.written_times, self.batches())

    @cached_property
    def times(self) -> TimeReader:
        return TimeReader(self.file, self._all_written_times)

    @property
    def note(self) -> str:
        """What the user should know about the rows read so far."""
        return self.times.note

    def post_columns(self, rows: Rows) -> dict[str, pa.Array]:
        """What the format knows of these posts beyond the rows' cells."""
        return {}

    def checked(self, *, brief: bool = False) -> Iterator[Rows]:
        """All rows; a malformed one is an error."""
        for rows in self.batches(brief=brief):
            if rows.rejects:
                raise self.file.error(rows.rejects[0].reason, rows.rejects[0].place)
            if len(rows):
                yield rows

    def texts(self) -> Iterator[Texts]:
        for rows in self.checked(brief=True):
            roles = self.roles()._replace(handle=None)
            yield rows.strings(roles.text), read_authors(rows, roles).keys if roles.author else None

    def schema(self) -> pa.Schema:
        return pa.schema([(name, pa.string()) for name in self.columns])

    def converted(self, results: Results) -> Iterator[tuple[Rows, pa.Table]]:
        """Each batch of rows with its results."""
        return ((rows, results(len(rows))) for rows in self.checked())

    def write_as(self, format: str, sink: IO[bytes], results: Results) -> None:
        """Write the rows and the results as a table of any format."""
        schema = self.schema()
        pairs = ((rows.table(schema), found) for rows, found in self.converted(results))
        write_converted(sink, format, schema, results(0).schema, pairs)


class RecordFile(TableFile):
    """A file whose columns' types are known only when all of it has been read."""

    def read_through(self) -> None:
        deque(self.checked(brief=True), maxlen=0)

    def schema(self) -> pa.Schema:
        kinds: dict[str, set[pa.DataType]] = {}
        for rows in self.checked():
            assert isinstance(rows, RecordRows)
            for name in self.columns:
                seen = kinds.setdefault(name, set())
                if pa.string() not in seen:
                    seen.update(cells.value_type(v) for v in rows.values(name) if v is not None)
        return pa.schema((name, cells.common_type(kinds.get(name, set()))) for name in self.columns)


def write_converted(
    sink: IO[bytes],
    format: str,
    schema: pa.Schema,
    ours: pa.Schema,
    pairs: Iterable[tuple[pa.Table, pa.Table]],
) -> None:
    """Write tables of one schema, each with its results to the right."""
    added = map(pa.Field.with_name, ours, added_names(schema.names, ours.names))
    wider = pa.schema([*schema, *added], schema.metadata)
    tables = (pa.table(own.columns + found.columns, schema=wider) for own, found in pairs)
    write_tables(sink, format, wider, tables)
