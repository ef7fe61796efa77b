"""JSON Lines. Each line keeps its bytes, and gains our members before its closing brace."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from typing import IO, Any, TypedDict

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from deroman.models.arrays.columns import concatenate
from deroman.models.errors import DeromanError
from deroman.normalize.formats import spans
from deroman.normalize.formats.input_file import NOT_UTF8, Extent, InputFile
from deroman.normalize.formats.tables import cells
from deroman.normalize.formats.tables.columns import AUTHOR_NAMES, added_names
from deroman.normalize.formats.tables.roles import Roles, find_roles
from deroman.normalize.formats.tables.rows import (
    ArrowRows,
    Record,
    RecordRows,
    Reject,
    Rows,
    value_at,
)
from deroman.normalize.formats.tables.table import RecordFile, Results
from deroman.normalize.threads import map_ahead

SAMPLE_RECORDS = 1000
_MAX_DEPTH = 6
_BLANK = " \t\v\f"
_UNREADABLE = (ValueError, RecursionError, ArithmeticError)
_decode_all = msgspec.json.Decoder(Record, float_hook=Decimal).decode

Block = tuple[bytes, Callable[[], list[bytes]]]
"""A stretch of a file, and what cuts it into records."""


def _string_members(block: bytes, keys: list[str]) -> pa.Table | None:
    """Arrow reads several times faster, if each line is an object and these members are strings."""
    starts, ends = spans.split_lines(block)
    codes = np.frombuffer(block, np.uint8)
    if (codes[starts] != ord("{")).any() or (codes[ends - 1] != ord("}")).any():
        return None
    schema = pa.schema([(key, pa.string()) for key in keys])
    options = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore")
    try:
        table = pyarrow.json.read_json(pa.BufferReader(block), parse_options=options)
        table.validate(full=True)
    except pa.ArrowException:
        return None
    return table if len(table) == len(starts) else None


def _decoder_of(keys: Iterable[str]) -> Callable[[bytes], Record]:
    """Skipping the other members halves the time."""
    wanted = TypedDict("wanted", dict.fromkeys(keys, Any), total=False)  # type: ignore[misc]
    return msgspec.json.Decoder(wanted, float_hook=Decimal).decode  # type: ignore[return-value]


def _decode_leniently(line: bytes) -> Record:
    """Python writes NaN, and services cut texts in the middle of an emoji's surrogate pair."""
    try:
        record = json.loads(line.decode(), parse_constant=lambda _: None, strict=False)
    except UnicodeDecodeError:
        raise ValueError(NOT_UTF8) from None
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON ({error.msg}: column {error.colno})") from None
    if not isinstance(record, dict):
        raise ValueError("not a JSON object")
    halves = json.dumps(record, ensure_ascii=False).encode("utf-16", "surrogatepass")
    return _decode_all(halves.decode("utf-16", "replace"))


def inner_paths(records: list[Record], prefix: str = "") -> list[str]:
    """The dotted path of each value inside a member that is always an object."""
    paths = []
    for key in dict.fromkeys(chain(*records)) if prefix.count(".") < _MAX_DEPTH else ():
        values = [record[key] for record in records if record.get(key) is not None]
        paths += [prefix + key] if prefix else []
        if values and all(isinstance(value, dict) for value in values):
            paths += inner_paths(values, f"{prefix}{key}.")
    return paths


class JsonLines(RecordFile):
    format = "jsonl"

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        self.columns = []
        self._roles: Roles | None = None
        self._lines_before: dict[Extent | None, int] = {}
        sample, _ = self._parse(next(self._blocks(), (b"", list))[1]()[:SAMPLE_RECORDS])
        self._learn(sample)
        self.paths = inner_paths(sample)
        with suppress(DeromanError):  # said again to whoever needs a text column
            self.roles()

    def _blocks(self, extent: Extent | None = None) -> Iterator[Block]:
        return ((block, block.splitlines) for block in self.file.blocks(extent))

    def _place(self, extent: Extent | None, index: int) -> str:
        if extent not in self._lines_before:
            self._lines_before[extent] = self.file.lines_before(extent)
        return f"line {self._lines_before[extent] + index + 1}"

    def extents(self) -> list[Extent | None]:
        return self.file.line_extents()

    def roles(self) -> Roles:
        """Once found, they hold for the whole file, whatever keys come later."""
        file = self.file
        if self._roles:
            author = self._roles.author or file.read_options.author_column
            found = replace(file.read_options, text_column=self._roles.text, author_column=author)
            file = replace(file, read_options=found)
        self._roles = find_roles(file, self.columns, self.paths, list(self.partition))
        return self._roles

    def _learn(self, records: list[Record]) -> None:
        if not set().union(*records) <= set(self.columns):
            self.columns = list(dict.fromkeys(chain(self.columns, *records)))

    def _parse(
        self,
        lines: list[bytes],
        decode: Callable[[bytes], Record] = _decode_all,
        text: str | None = None,
    ) -> tuple[list[Record], dict[int, str]]:
        """The lines' records, and what is wrong with the other lines."""
        try:
            records = list(map(decode, lines))
            if not set(map(type, RecordRows(records).values(text or ""))) & {dict, list}:
                return records, {}
        except _UNREADABLE:
            pass
        records, faults = [], {}
        for index, line in enumerate(lines):
            if not line.strip():
                continue
            try:
                try:
                    record = decode(line)
                except _UNREADABLE:
                    record = _decode_leniently(line)
                if text and isinstance(value_at(record, text), dict | list):
                    raise ValueError(f"{text} holds a list or an object, not a text")
                records.append(record)
            except _UNREADABLE as error:
                faults[index] = str(error)
        return records, faults

    def _may_hold_new_key(self, block: bytes) -> bool:
        """Whether a key that matters may appear here for the first time."""
        watched = [*added_names(self.columns), *([] if self.roles().author else AUTHOR_NAMES)]
        return any(f'{name}"'.encode() in block for name in watched)

    def _batches(self, extent: Extent | None, brief: bool) -> Iterator[Rows]:
        done = 0
        for block, split in self._blocks(extent):
            decode: Callable[[bytes], Record] = _decode_all
            if brief and self.columns and not self._may_hold_new_key(block):
                if (table := _string_members(block, self.needed())) is not None:
                    done += len(table)
                    yield ArrowRows(table)
                    continue
                decode = _decoder_of(self.needed())
            lines = split()
            records, faults = self._parse(lines, decode, self._roles.text if self._roles else None)
            self._learn(records)
            rejects = [
                Reject(self._place(extent, done + i), reason, lines[i].decode(errors="replace"))
                for i, reason in faults.items()
            ]
            done += len(lines)
            yield RecordRows(records, rejects)

    def _extended(self, records: pa.Array, found: pa.Table) -> pa.Array:
        """Each record with its results before the closing brace."""
        names = added_names(self.columns, found.column_names)
        added = cells.json_members(found.rename_columns(names), "", "")
        unclosed = pc.binary_slice(records.view(pa.binary()), 0, -1).view(pa.string())
        members = pc.ascii_rtrim_whitespace(unclosed)
        commas = pc.if_else(pc.equal(members, "{"), "", ",")
        return concatenate(members, commas, added, "}")

    def write(self, sink: IO[bytes], results: Results) -> None:
        paired = ((lines, results(len(lines))) for lines in map(_lines, self.file.blocks()))
        for lines in map_ahead(lambda pair: concatenate(self._extended(*pair), "\n"), paired):
            sink.write(spans.joined(lines))


def _lines(block: bytes) -> pa.Array:
    """Those that are not blank."""
    lines = pc.ascii_trim(spans.cut(block, *spans.split_lines(block)).view(pa.string()), _BLANK)
    return lines.filter(spans.lengths(lines) > 0)
