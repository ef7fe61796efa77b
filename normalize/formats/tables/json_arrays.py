"""Records in the arrays of a JSON document. It keeps its bytes, and each record gains members."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import concatenate
from deroman.normalize.formats import spans
from deroman.normalize.formats.input_file import BLOCK_BYTES, Extent, UnknownLayout
from deroman.normalize.formats.spans import Offsets
from deroman.normalize.formats.tables.json_walk import DOCUMENT, KeyPath, Walk
from deroman.normalize.formats.tables.jsonl import SAMPLE_RECORDS, Block, JsonLines, inner_paths
from deroman.normalize.formats.tables.roles import find_roles
from deroman.normalize.formats.tables.rows import RecordRows
from deroman.normalize.formats.tables.table import Results


class JsonArrays(JsonLines):
    format = "json"

    @cached_property
    def _data(self) -> bytes:
        return self.file.whole()

    @cached_property
    def _arrays(self) -> dict[KeyPath, Offsets]:
        """The start and end of each object in each array."""
        try:
            objects = Walk(self._data).objects
        except json.JSONDecodeError as error:
            cut_short = not self._data.rstrip().endswith((b"}", b"]")) or error.pos == len(
                error.doc
            )
            cut_short &= error.pos > 0
            cause = f"not valid JSON ({error.msg}){'; is the file cut short?' * cut_short}"
            raise self.file.error_at(self._data, error.pos, cause) from None
        except RecursionError:
            raise self.file.error("its JSON is nested too deeply") from None
        return {path: np.reshape(bounds, (-1, 2)) for path, bounds in objects.items()}

    @cached_property
    def _bounds(self) -> Offsets:
        """Those of the array with the most text, and of others that have the same text column."""
        arrays = self._named_array() or self._arrays
        if not arrays:
            if re.search(rb"\w", self._data):
                raise self.file.unknown("JSON that holds no records, which are objects with a text")
            return np.empty((0, 2), np.int64)
        texts = {path: self._sample_text(bounds) for path, bounds in arrays.items()}
        best = max(arrays, key=lambda path: (texts[path][0], len(arrays[path]), path != DOCUMENT))
        column = texts[best][1] if best != DOCUMENT else ""
        alike = [
            path for path in arrays if column and texts[path][1] == column and path != DOCUMENT
        ]
        bounds = np.concatenate([arrays[path] for path in alike or [best]])
        return bounds[np.argsort(bounds[:, 0])]

    def _named_array(self) -> dict[KeyPath, Offsets]:
        """The array that a column like `comments.text` starts with, which is then taken off it."""
        asked = self.file.read_options
        for path, bounds in self._arrays.items():
            if (asked.text_column or "").startswith(prefix := ".".join(path) + "."):
                text, author = (
                    c and c.removeprefix(prefix) for c in (asked.text_column, asked.author_column)
                )
                inner = replace(asked, text_column=text, author_column=author)
                self.file = replace(self.file, read_options=inner)
                return {path: bounds}
        return {}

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

    def _blocks(self, extent: Extent | None = None) -> Iterator[Block]:
        for bounds in self._groups():
            block = self._data[bounds[0, 0] : bounds[-1, 1]]
            yield block, spans.cut(self._data, *bounds.T).to_pylist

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
            extended = self._extended(records, results(len(records)))
            sink.write(spans.splice(self._data, starts, ends, extended, stretch))
        sink.write(memoryview(self._data)[done:])

    def write_as(self, format: str, sink: IO[bytes], results: Results) -> None:
        if format != "jsonl":
            super().write_as(format, sink, results)
            return
        for bounds in self._groups():  # as they are, so that nested values stay nested
            records = spans.cut(self._data, *bounds.T).view(pa.string())
            lines = pc.replace_substring_regex(records, r"[\r\n]\s*", "")
            sink.write(spans.joined(concatenate(self._extended(lines, results(len(lines))), "\n")))
