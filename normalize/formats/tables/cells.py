"""Cells of any type as text and as JSON."""

from collections.abc import Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import concatenate, whole
from deroman.normalize.formats.spans import present

to_json = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode

_JSON_ESCAPES = {c: to_json(c).decode()[1:-1] for c in ("\\", '"', *map(chr, range(32)))}
_INT64 = range(-(1 << 63), 1 << 63)
_EXACT_IN_FLOAT = 1 << 53


def null_if_empty(strings: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(strings, ""), None, strings)


def is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def value_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return str(value)
    text = to_json(value).decode()
    return text.strip('"') if isinstance(value, bytes) else text


def value_texts(values: Sequence[object]) -> pa.Array:
    try:
        return pa.array(values, pa.string())
    except pa.ArrowException:
        return pa.array(map(value_text, values), pa.string(), size=len(values))


def value_type(value: object) -> pa.DataType:
    """The Arrow type that holds a JSON or spreadsheet value exactly."""
    if isinstance(value, bool):
        return pa.bool_()
    if isinstance(value, int) and value in _INT64:
        return pa.int64() if abs(value) > _EXACT_IN_FLOAT else pa.int32()
    if isinstance(value, float) or (
        isinstance(value, Decimal) and Decimal(repr(float(value))) == value
    ):
        return pa.float64()
    return pa.timestamp("us") if isinstance(value, date) else pa.string()


def common_type(kinds: set[pa.DataType]) -> pa.DataType:
    """The type for a column of such values. `int32` stands for whole numbers that fit a float."""
    if kinds and kinds <= {pa.int32(), pa.int64()}:
        return pa.int64()
    if kinds == {pa.int32(), pa.float64()}:
        return pa.float64()
    return next(iter(kinds)) if len(kinds) == 1 else pa.string()


def typed_values(values: list[Any], kind: pa.DataType) -> pa.Array:
    if kind == pa.string():
        return value_texts(values)
    if kind == pa.float64():
        values = [None if value is None else float(value) for value in values]
    return pa.array(values, kind)


def as_strings(column: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(column.type):
        spaced = pc.replace_substring_regex(column.cast(pa.string()), r"\.0+(\D|$)", r"\1")
        return pc.replace_substring(spaced, " ", "T")
    try:
        return column.cast(pa.string())
    except pa.ArrowException:
        return value_texts([value_text(value) for value in column.to_pylist()])


def json_values(column: pa.Array) -> pa.Array:
    """Each cell as JSON."""
    if pa.types.is_nested(column.type):
        return pa.array(map(to_json, column.to_pylist()), pa.string(), size=len(column))
    if pa.types.is_dictionary(column.type):
        return json_values(column.dictionary_decode())
    values = as_strings(column)
    if pa.types.is_floating(column.type):
        values = pc.if_else(pc.is_finite(column.cast(pa.float64())), values, "null")
    elif not (is_number(column.type) or pa.types.is_boolean(column.type)):
        for character in present(values, _JSON_ESCAPES):
            values = pc.replace_substring(values, character, _JSON_ESCAPES[character])
        values = concatenate('"', values, '"')
    return values.fill_null("null")


def json_members(table: pa.Table, opening: str, closing: str) -> pa.Array:
    """Each row as `"name":value,"name":value` between an opening and a closing."""
    parts: list[pa.Array | str] = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        parts += [
            f"{',' if parts else opening}{to_json(name).decode()}:",
            json_values(whole(column)),
        ]
    return concatenate(*parts, closing)
