"""Records in the arrays of a JSON document. It keeps its bytes, and each record gains members."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import concatenate
from deroman.normalize.formats import spans
from deroman.normalize.formats.input_file import BLOCK_BYTES, Extent, UnknownLayout
from deroman.normalize.formats.spans import Offsets
from deroman.normalize.formats.tables.columns import find_roles
from deroman.normalize.formats.tables.jsonl import SAMPLE_RECORDS, JsonLines, inner_paths
from deroman.normalize.formats.tables.rows import RecordRows
from deroman.normalize.formats.tables.table import Results

KeyPath = tuple[str, ...]
_DOCUMENT: KeyPath = ("",)
_SIGN = re.compile(r"\s*(\S?)\s*")
_decode = json.JSONDecoder(strict=False, parse_int=len).raw_decode


class _Walk:
    """Where the objects of each outermost array start and end, by the keys that lead to it."""

    def __init__(self, data: bytes) -> None:
        self._text = data.decode("latin-1")  # so that an index is a byte's
        self._at = 0
        self.objects: dict[KeyPath, list[int]] = defaultdict(list)
        while self._text.startswith(("{", "["), start := self._skip("")):
            self._visit(())
            if self._text[start] == "{":
                self.objects[_DOCUMENT] += (start, self._at)
        if start < len(self._text):
            raise json.JSONDecodeError("Expecting an object or an array", self._text, start)

    def _skip(self, signs: str) -> int:
        """Go past white space, and past one of the `signs` if any are given."""
        found = _SIGN.match(self._text, self._at)
        assert found
        if signs and found[1] not in list(signs):
            raise json.JSONDecodeError(f"Expecting {signs[0]!r}", self._text, found.start(1))
        self._at = found.end() if signs else found.start(1)
        return self._at

    def _value(self) -> Any:
        value, self._at = _decode(self._text, self._at)
        return value

    def _visit(self, path: KeyPath) -> None:
        opening = self._text[self._at : self._at + 1]
        if opening not in ("{", "["):
            self._value()
            return
        closing = "}" if opening == "{" else "]"
        start = self._skip(opening)
        while not self._text.startswith(closing, start):
            if opening == "{":
                key = str(self._value())
                self._skip(":")
                self._visit((*path, key))
            elif isinstance(self._value(), dict):
                self.objects[path] += (start, self._at)
            start = self._skip("")
            if not self._text.startswith(closing, start):
                start = self._skip(",")
        self._at = start + 1


class JsonArrays(JsonLines):
    format = "json"

    @cached_property
    def _data(self) -> bytes:
        return self.file.whole()

    @cached_property
    def _bounds(self) -> Offsets:
        """The start and end of each record, in all arrays that have the best one's text column."""
        try:
            objects = _Walk(self._data).objects
        except json.JSONDecodeError as error:
            cut_short = not self._data.rstrip().endswith((b"}", b"]")) or error.pos == len(
                error.doc
            )
            cut_short &= error.pos > 0
            cause = f"not valid JSON ({error.msg}){'; is the file cut short?' * cut_short}"
            raise self.file.error_at(self._data, error.pos, cause) from None
        except RecursionError:
            raise self.file.error("its JSON is nested too deeply") from None
        arrays = {path: np.reshape(bounds, (-1, 2)) for path, bounds in objects.items()}
        texts = {path: self._sample_text(bounds) for path, bounds in arrays.items()}
        best = max(
            arrays, key=lambda p: (texts[p][0], len(arrays[p]), p != _DOCUMENT), default=None
        )
        chosen = [
            bounds
            for path, bounds in arrays.items()
            if path == best
            or (
                _DOCUMENT not in (path, best)
                and texts[path][1]
                and texts[path][1] == texts[best or ()][1]
            )
        ]
        bounds = np.concatenate([np.empty((0, 2), np.int64), *chosen])
        if not len(bounds) and re.search(rb"\w", self._data):
            raise self.file.unknown("JSON that holds no records, which are objects with a text")
        return bounds[np.argsort(bounds[:, 0])]

    def _sample_text(self, bounds: Offsets) -> tuple[int, str]:
        """How much text these records start with, and in which column."""
        sample = [self._data[start:end] for start, end in bounds[:SAMPLE_RECORDS].tolist()]
        rows = RecordRows(self._parse(sample)[0])
        columns = list(dict.fromkeys(key for record in rows.records for key in record))
        with suppress(UnknownLayout):
            name = find_roles(self.file, columns, inner_paths(rows.records)).text
            return 1 + sum(len(text) for text in rows.values(name) if isinstance(text, str)), name
        return 0, ""

    def _groups(self) -> Iterator[Offsets]:
        cuts = np.flatnonzero(np.diff(self._bounds[:, 0] // BLOCK_BYTES, prepend=-1, append=-1))
        return (self._bounds[first:last] for first, last in pairwise(cuts))

    def _blocks(self, extent: Extent | None = None) -> Iterator[tuple[bytes, list[bytes]]]:
        for bounds in self._groups():
            block = self._data[bounds[0, 0] : bounds[-1, 1]]
            yield block, spans.cut(self._data, *bounds.T).to_pylist()

    def _place(self, extent: Extent | None, index: int) -> str:
        return f"record {index + 1}"

    def extents(self) -> list[Extent | None]:
        return [None]

    def write(self, sink: IO[bytes], results: Results) -> None:
        done = 0
        for bounds in self._groups():
            records = spans.cut(self._data, *bounds.T).view(pa.string())
            stretch = (done, done := int(bounds[-1, 1]))
            starts, ends = bounds.T
            sink.write(
                spans.splice(self._data, starts, ends, self._extended(records, results), stretch)
            )
        sink.write(memoryview(self._data)[done:])

    def write_as(self, format: str, sink: IO[bytes], results: Results) -> None:
        if format != "jsonl":
            super().write_as(format, sink, results)
            return
        for bounds in self._groups():  # as they are, so that nested values stay nested
            records = spans.cut(self._data, *bounds.T).view(pa.string())
            lines = pc.replace_substring_regex(records, r"[\r\n]\s*", "")
            sink.write(spans.joined(concatenate(self._extended(lines, results), "\n")))
