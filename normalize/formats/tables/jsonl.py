"""JSON Lines. Each line keeps its bytes, and gains our members before its closing brace."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from typing import IO, Any, TypedDict

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.errors import DeromanError
from deroman.normalize.formats import spans
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.source import NOT_UTF8, Part, Source
from deroman.normalize.formats.tables import cells
from deroman.normalize.formats.tables.columns import AUTHOR_NAMES, Roles, added_names
from deroman.normalize.formats.tables.table import RecordFile, RecordRows, Reject, Results

Record = dict[str, Any]

_SAMPLE_LINES = 1000
_BLANK = " \t\v\f"
_UNREADABLE = (ValueError, RecursionError, ArithmeticError)
_decode_all = msgspec.json.Decoder(Record, float_hook=Decimal).decode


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


class JsonLines(RecordFile):
    format = "jsonl"

    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        self.columns = []
        lines = next(source.blocks(), b"").splitlines()
        self._learn(self._parse(lines[:_SAMPLE_LINES], _decode_all)[0])
        with suppress(DeromanError):  # said again to whoever needs a text column
            self.roles()

    def parts(self) -> list[Part | None]:
        return self.source.line_parts()

    def roles(self) -> Roles:
        """Once found, they hold for the whole file, whatever keys come later."""
        roles = super().roles()
        author = roles.author or self.options.author_column
        self.options = replace(self.options, text_column=roles.text, author_column=author)
        return roles

    def _learn(self, records: list[Record]) -> None:
        if not set().union(*records) <= set(self.columns):
            self.columns = list(dict.fromkeys(chain(self.columns, *records)))

    def _parse(
        self, lines: list[bytes], decode: Callable[[bytes], Record], text: str | None = None
    ) -> tuple[list[Record], dict[int, str]]:
        """The lines' records, and what is wrong with the other lines."""
        try:
            records = list(map(decode, lines))
            if not {type(record.get(text or "")) for record in records} & {dict, list}:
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
                if text and isinstance(record.get(text), dict | list):
                    raise ValueError(f"{text} holds a list or an object, not a text")
                records.append(record)
            except _UNREADABLE as error:
                faults[index] = str(error)
        return records, faults

    def _may_hold_new_key(self, block: bytes) -> bool:
        """Whether a key that matters may appear here for the first time."""
        watched = [*added_names(self.columns), *([] if self.roles().author else AUTHOR_NAMES)]
        return any(f'{name}"'.encode() in block for name in watched)

    def batches(self, part: Part | None = None, *, brief: bool = False) -> Iterator[RecordRows]:
        done = 0
        for block in self.source.blocks(part):
            lines = block.splitlines()
            decode: Callable[[bytes], Record] = _decode_all
            if brief and self.columns and not self._may_hold_new_key(block):
                decode = _decoder_of(self.roles().needed)
            records, faults = self._parse(lines, decode, self.options.text_column)
            self._learn(records)
            first = self.source.lines_before(part) + done + 1 if faults else 0
            done += len(lines)
            yield RecordRows(
                records,
                [
                    Reject(f"line {first + i}", reason, lines[i].decode(errors="replace"))
                    for i, reason in faults.items()
                ],
            )

    def write(self, sink: IO[bytes], results: Results) -> None:
        names = added_names(self.columns)
        for block in self.source.blocks():
            lines = spans.cut(block, *spans.split_lines(block)).view(pa.string())
            lines = pc.ascii_trim(lines, _BLANK)
            lines = lines.filter(spans.lengths(lines) > 0)
            added = cells.json_members(results(len(lines)).rename_columns(names), "", "}\n")
            unclosed = pc.binary_slice(lines.view(pa.binary()), 0, -1).view(pa.string())
            unclosed = pc.ascii_rtrim(unclosed, _BLANK)
            commas = pc.if_else(pc.equal(unclosed, "{"), "", ",")
            sink.write(spans.joined(cells.concatenate(unclosed, commas, added)))
