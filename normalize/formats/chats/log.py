"""The one way in which every chat export is converted: spans out, spans back in."""

from collections.abc import Iterator
from functools import cache, cached_property
from importlib import import_module
from io import BytesIO
from itertools import pairwise
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.normalize.formats import spans
from deroman.normalize.formats.chats.messages import Kind, Messages, Spans
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.source import BLOCK_BYTES, MB, Part, Source
from deroman.normalize.formats.spans import Offsets
from deroman.normalize.formats.tables.cells import concatenate, whole
from deroman.normalize.formats.tables.table import ArrowRows, Results, Rows, TableFile, Texts
from deroman.normalize.formats.times import TIME, day_comes_first, read_times

SIZE_LIMIT = 1024 * MB
SCHEMA = pa.schema(
    (name, TIME if name == "created_at" else pa.string())
    for name in ("id", "author", "created_at", "text", "author_id", "chat")
)
GAP = "\ufffc"
"""Stands between a message's spans, so that the converter sees the message whole."""


class _Batch(NamedTuple):
    messages: range
    spans: Spans
    raw: pa.Array
    """Each span as the file spells it; null if it is not UTF-8."""
    sent: Offsets
    """Which of the spans are converted."""
    typed: pa.Array
    """Those spans, unescaped."""
    groups: Offsets
    """Where each message starts among them, and then their number."""

    @property
    def speaking(self) -> Offsets:
        """The messages that have something to convert."""
        return self.spans.message[self.sent[self.groups[:-1]]]


def _join(parts: pa.Array, bounds: Offsets, separator: str) -> pa.Array:
    return pc.binary_join(pa.ListArray.from_arrays(pa.array(bounds, pa.int32()), parts), separator)


def _parse(source: Source, format: str) -> Messages:
    content = BytesIO()
    for chunk in source.chunks():
        content.write(chunk)
        if max(content.tell(), source.size) > SIZE_LIMIT:
            raise source.error(f"is larger than the limit for a chat log, {SIZE_LIMIT // MB} MB")
    messages: Messages = import_module(f"{__package__}.{format}").read(source, content.getvalue())
    return messages


class ChatLog(TableFile):
    """As a table it has a row for each message; in its own format only the messages change."""

    def __init__(self, source: Source, options: ReadOptions, format: str) -> None:
        super().__init__(
            source, ReadOptions(author_column="" if options.author_column == "" else None)
        )
        self.format = format
        self.columns = SCHEMA.names

    @cached_property
    def _log(self) -> Messages:
        return _parse(self.source, self.format)

    def _batches(self) -> Iterator[_Batch]:
        log = self._log
        sizes = np.cumsum(log.spans.end - log.spans.start)
        full = np.flatnonzero(np.diff(sizes // (BLOCK_BYTES // 2), prepend=0))
        for first, last in pairwise(np.unique([0, *log.spans.message[full], len(log.writers)])):
            part = log.spans.where(slice(*np.searchsorted(log.spans.message, [first, last])))
            raw = spans.as_text(part.raw(log.data))
            sent = np.flatnonzero((part.kind < Kind.KEPT) & (spans.lengths(raw) > 0))
            groups = np.flatnonzero(np.diff(part.message[sent], prepend=-1, append=-1))
            typed = self._unescaped(raw.take(sent))
            yield _Batch(
                range(first, last),
                part,
                raw,
                sent,
                typed,
                groups if len(sent) else np.zeros(1, np.int64),
            )

    def _unescaped(self, raw: pa.Array) -> pa.Array:
        return self._log.escaping.read(raw) if self._log.escaping else raw

    def texts(self) -> Iterator[Texts]:
        for batch in self._batches():
            writers = self._log.writers.take(batch.speaking) if self.roles().author else None
            yield _join(batch.typed, batch.groups, GAP), writers

    def _converted(self, batch: _Batch, results: pa.Table) -> pa.Array:
        """Each sent span's share of its converted message."""
        shares = pc.split_pattern(whole(results["native"]), GAP).flatten()
        own_gaps = pc.count_substring(batch.typed, GAP).to_numpy()
        bounds = np.append(0, np.cumsum(own_gaps + 1))
        if bounds[-1] != len(shares):
            raise self.source.error("a reading in --words must not hold the character U+FFFC")
        return _join(shares, bounds, GAP)

    def write(self, sink: IO[bytes], results: Results) -> None:
        log = self._log
        encoding = log.encoding or self.source.encoding

        def put(data: pa.Buffer | memoryview) -> None:
            recoded = encoding != "utf-8"
            sink.write(
                str(data, "utf-8").encode(encoding, "xmlcharrefreplace") if recoded else data
            )

        sink.write(self.source.bom)
        done = 0
        for batch in self._batches():
            if not len(batch.sent):
                continue
            native = self._converted(batch, results(len(batch.speaking)))
            if log.escaping:
                native = log.escaping.write(native, batch.raw.take(batch.sent))
            replaced = batch.spans.kind == Kind.ECHO
            replaced[batch.sent] = True
            targets = batch.spans.where(replaced)
            native = native.take(np.searchsorted(batch.spans.start[batch.sent], targets.original))
            stretch = (done, int(targets.end[-1]))
            put(spans.splice(log.data, targets.start, targets.end, native, stretch))
            done = stretch[1]
        put(memoryview(log.data)[done:])

    def _readable(self, batch: _Batch, sent: pa.Array) -> pa.Array:
        """Each message as its reader saw it, with these texts for the sent spans."""
        part = batch.spans
        shown = (part.kind != Kind.HIDDEN) & (part.kind != Kind.ECHO)
        unsent = shown.copy()
        unsent[batch.sent] = False
        raw = part.where(unsent).raw(self._log.data).to_pylist()
        kept = self._unescaped(
            pa.array([text.decode(errors="replace") for text in raw], pa.string())
        )
        order = np.cumsum(unsent) - 1 + len(sent)
        order[batch.sent] = np.arange(len(sent))
        texts, part = pa.concat_arrays([sent, kept]).take(order[shown]), part.where(shown)
        breaks = (part.kind == Kind.LINE) & (np.diff(part.message, prepend=-1) == 0)
        texts = concatenate(pc.if_else(breaks, "\n", ""), texts)
        bounds = np.searchsorted(
            part.message, np.arange(batch.messages.start, batch.messages.stop + 1)
        )
        return _join(texts, bounds, "")

    def _tables(self) -> Iterator[tuple[_Batch, pa.Table]]:
        details = self._log.details()
        day_first = cache(lambda: day_comes_first([details["created_at"]]))
        for batch in self._batches():
            rows = slice(batch.messages.start, batch.messages.stop)
            columns = {name: column[rows] for name, column in details.items()}
            columns["created_at"] = read_times(columns["created_at"], day_first)
            columns["text"] = self._readable(batch, batch.typed)
            nothing = pa.nulls(len(batch.messages), pa.string())
            yield (
                batch,
                pa.table([columns.get(name, nothing) for name in SCHEMA.names], schema=SCHEMA),
            )

    def schema(self) -> pa.Schema:
        return SCHEMA

    def batches(self, part: Part | None = None, *, brief: bool = False) -> Iterator[ArrowRows]:
        return (ArrowRows(table) for _, table in self._tables())

    def converted(self, results: Results) -> Iterator[tuple[Rows, pa.Table]]:
        for batch, table in self._tables():
            found = results(len(batch.speaking))
            native = self._readable(batch, self._converted(batch, found))
            row = np.full(len(table), -1)
            row[batch.speaking - batch.messages.start] = np.arange(len(found))
            found = found.take(pa.array(row, mask=row < 0))
            yield ArrowRows(table), found.set_column(0, "native", native)
