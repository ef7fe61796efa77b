"""A batch of a table's rows. A name like `user.name` reaches into nested cells."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, NamedTuple, Self

import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import whole
from deroman.normalize.formats.tables import cells

Record = dict[str, Any]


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

    def _column(self, name: str) -> pa.Array:
        if name in self.cells.column_names:
            return whole(self.cells[name])
        outer, _, inner = name.rpartition(".")
        return pc.struct_field(self._column(outer), [inner])

    def values(self, name: str) -> list[Any]:
        values: list[Any] = self._column(name).to_pylist()
        return values

    def strings(self, name: str) -> pa.Array:
        return cells.as_strings(self._column(name))

    def others(self, used: Collection[str | None]) -> pa.Array:
        """The remaining columns, as a JSON object for each row."""
        names = [name for name in self.cells.column_names if name not in used]
        if not names:
            return pa.nulls(len(self), pa.string())
        return cells.json_members(self.cells.select(names), "{", "}")

    def with_constants(self, values: Mapping[str, str | None]) -> Self:
        table = self.cells
        for name, value in values.items():
            table = table.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(self)))
        return replace(self, cells=table)

    def table(self, schema: pa.Schema) -> pa.Table:
        return self.cells.select(schema.names)


@dataclass
class RecordRows:
    """Rows whose cells each have their own type, as in JSON and spreadsheets."""

    records: list[Record]
    rejects: Sequence[Reject] = ()

    def __len__(self) -> int:
        return len(self.records)

    def values(self, name: str) -> list[Any]:
        if "." in name:
            return [value_at(record, name) for record in self.records]
        return list(map(dict.get, self.records, repeat(name)))

    def strings(self, name: str) -> pa.Array:
        return cells.value_texts(self.values(name))

    def others(self, used: Collection[str | None]) -> pa.Array:
        if not set().union(*self.records).difference(used):
            return pa.nulls(len(self), pa.string())
        rests = ({k: v for k, v in record.items() if k not in used} for record in self.records)
        return pa.array([cells.to_json(rest) if rest else None for rest in rests], pa.string())

    def with_constants(self, values: Mapping[str, str | None]) -> Self:
        return replace(self, records=[{**values, **record} for record in self.records])

    def table(self, schema: pa.Schema) -> pa.Table:
        columns = [cells.typed_values(self.values(field.name), field.type) for field in schema]
        return pa.table(columns, schema=schema)


Rows = ArrowRows | RecordRows


def value_at(record: Any, path: str) -> Any:
    while isinstance(record, dict):
        if path in record:
            return record[path]
        outer, dot, path = path.partition(".")
        record = record.get(outer) if dot else None
    return None
