"""What every file of rows offers, whatever its format."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.source import Part, Source
from deroman.normalize.formats.spans import matches, present
from deroman.normalize.formats.tables import cells
from deroman.normalize.formats.tables.columns import Roles, added_names, find_roles, folded
from deroman.normalize.formats.tables.writers import write_tables

RESULTS = pa.schema([("native", pa.string()), ("lang", pa.string()), ("confidence", pa.float32())])
Results = Callable[[int], pa.Table]
"""Gives `native`, `lang` and `confidence` for the next so many texts."""
Texts = tuple[pa.Array, pa.Array | None]
"""A batch for the converter: texts, and their authors."""

_PROFILE_IDS = ("id", "id_str")
_PROFILE_HANDLES = ("username", "screen_name", "acct", "handle")
_PROFILE_NAMES = (*_PROFILE_IDS, "username", "screen_name", "name")


class Authors(NamedTuple):
    """For each row; null where the input does not say."""

    name: pa.Array
    id: pa.Array
    handle: pa.Array

    @property
    def keys(self) -> pa.Array:
        """Two people may share a name, and one may change it, so an id is preferred."""
        return pc.coalesce(self.id, self.name)


class Reject(NamedTuple):
    place: str
    reason: str
    record: str


@dataclass
class ArrowRows:
    """Rows whose columns each have one type."""

    cells: pa.Table
    rejects: Sequence[Reject] = ()

    def __len__(self) -> int:
        return len(self.cells)

    def values(self, name: str) -> list[Any]:
        values: list[Any] = self.cells[name].to_pylist()
        return values

    def strings(self, name: str) -> pa.Array:
        return cells.as_strings(cells.whole(self.cells[name]))

    def others(self, used: Collection[str | None]) -> pa.Array:
        """The remaining columns, as a JSON object for each row."""
        names = [name for name in self.cells.column_names if name not in used]
        if not names:
            return pa.nulls(len(self), pa.string())
        return cells.json_members(self.cells.select(names), "{", "}")

    def table(self, schema: pa.Schema) -> pa.Table:
        return self.cells


@dataclass
class RecordRows:
    """Rows whose cells each have their own type, as in JSON and spreadsheets."""

    records: list[dict[str, Any]]
    rejects: Sequence[Reject] = ()

    def __len__(self) -> int:
        return len(self.records)

    def values(self, name: str) -> list[Any]:
        return [record.get(name) for record in self.records]

    def strings(self, name: str) -> pa.Array:
        return cells.value_texts(self.values(name))

    def others(self, used: Collection[str | None]) -> pa.Array:
        rests = ({k: v for k, v in record.items() if k not in used} for record in self.records)
        return pa.array([cells.to_json(rest) if rest else None for rest in rests], pa.string())

    def table(self, schema: pa.Schema) -> pa.Table:
        columns = [cells.typed_values(self.values(field.name), field.type) for field in schema]
        return pa.table(columns, schema=schema)


Rows = ArrowRows | RecordRows


def read_authors(rows: Rows, roles: Roles) -> Authors:
    nothing = pa.nulls(len(rows), pa.string())
    if not roles.author:
        return Authors(nothing, nothing, nothing)
    names, ids, handles = rows.strings(roles.author), nothing, nothing
    if present(names, "{"):  # a whole profile, whose counters change from post to post
        profiles = rows.values(roles.author)
        ids, handles = (_first_of(profiles, keys) for keys in (_PROFILE_IDS, _PROFILE_HANDLES))
        names = pc.coalesce(_first_of(profiles, _PROFILE_NAMES), handles, ids, names)
    for column in roles.author_ids:
        found = rows.strings(column)
        # Only on YouTube is a channel a person.
        pattern = r"^UC[\w-]{22}$" if folded(column).startswith("channel") else r"[^\s0]"
        ids = pc.coalesce(ids, pc.if_else(matches(found, pattern), found, None))
    if roles.handle:
        handles = pc.coalesce(handles, rows.strings(roles.handle))
    return Authors(*map(cells.null_if_empty, (names, ids, handles)))


def _first_of(profiles: list[Any], keys: Sequence[str]) -> pa.Array:
    return cells.value_texts(
        [
            next(filter(None, map(who.get, keys)), None) if isinstance(who, dict) else None
            for who in profiles
        ]
    )


class TableFile(ABC):
    """A file that is read in batches of rows, any number of times."""

    format: str
    columns: list[str]
    """Unique names. A file with none is empty."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source = source
        self.options = options

    @abstractmethod
    def batches(self, part: Part | None = None, *, brief: bool = False) -> Iterator[Rows]:
        """The rows in order. If `brief`, only the text and the author are needed."""

    @abstractmethod
    def write(self, sink: IO[bytes], results: Results) -> None:
        """Write the file again in its own format, with the results."""

    def read_through(self) -> None:  # noqa: B027
        """Learn what `write` needs, for a file whose texts were taken by another reader."""

    def parts(self) -> list[Part | None]:
        return [None]

    def roles(self) -> Roles:
        return find_roles(self.source, self.columns, self.options)

    def post_columns(self, rows: Rows) -> dict[str, pa.Array]:
        """What the format knows of these posts beyond the rows' cells."""
        return {}

    def checked(self, *, brief: bool = False) -> Iterator[Rows]:
        """All rows; a malformed one is an error."""
        for rows in self.batches(brief=brief):
            if rows.rejects:
                raise self.source.error(rows.rejects[0].reason, rows.rejects[0].place)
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
        write_converted(sink, format, schema, pairs)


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
    sink: IO[bytes], format: str, schema: pa.Schema, pairs: Iterable[tuple[pa.Table, pa.Table]]
) -> None:
    """Write tables of one schema, each with its results to the right."""
    added = map(pa.Field.with_name, RESULTS, added_names(schema.names))
    wider = pa.schema([*schema, *added], schema.metadata)
    tables = (pa.table(own.columns + found.columns, schema=wider) for own, found in pairs)
    write_tables(sink, format, wider, tables)
