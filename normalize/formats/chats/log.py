"""The one way in which every chat export is converted: spans out, spans back in."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from itertools import pairwise
from typing import IO, NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import concatenate, whole
from deroman.normalize.formats import spans
from deroman.normalize.formats.chats.messages import Details, Kind, Messages, Spans
from deroman.normalize.formats.input_file import BLOCK_BYTES, Extent, InputFile
from deroman.normalize.formats.protected_parts import GAP
from deroman.normalize.formats.spans import Offsets
from deroman.normalize.formats.tables.roles import Roles
from deroman.normalize.formats.tables.rows import ArrowRows, Rows
from deroman.normalize.formats.tables.table import Results, TableFile, Texts
from deroman.normalize.formats.times import TIME
from deroman.normalize.formats.word_places import relocated

_READERS = {"whatsapp": "text_log", "log": "text_log", "instagram": "messenger"}
SCHEMA = pa.schema(
    (name, TIME if name == "created_at" else pa.string())
    for name in ("id", "author", "created_at", "text", "author_id", "chat")
)


@dataclass
class _MessageRows(ArrowRows):
    protected: dict[int, list[int]] = field(default_factory=dict)
    """For some rows, where the protected parts of the text start and end."""
    absent: Collection[str] = ()
    """The columns that this format never fills."""
    details: Details = field(default_factory=dict)

    def others(self, used: Collection[str | None]) -> pa.Array:
        return super().others({*used, *self.absent})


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


class ChatLog(TableFile):
    """As a table it has a row for each message; in its own format only the messages change."""

    def __init__(self, file: InputFile, format: str) -> None:
        super().__init__(file)
        self.format = format
        self.columns = SCHEMA.names
        self._outline: tuple[int, Messages] | None = None

    def outline(self) -> "ChatLog":
        """This log without its content. It can `write` itself without being parsed again."""
        outline = ChatLog(self.file.unread(), self.format)
        outline._outline = crc32(self._log.data), replace(self._log, data=b"", details=dict)
        return outline

    @property
    def partition(self) -> dict[str, str | None]:
        return {}

    @property
    def note(self) -> str:
        return "\n".join(filter(None, (self._log.note, self.times.note)))

    def roles(self) -> Roles:
        author = None if self.file.read_options.author_column == "" else "author"
        return Roles("text", author, "id", ("created_at",), ("author_id",))

    @cached_property
    def _log(self) -> Messages:
        reader = import_module(f"{__package__}.{_READERS.get(self.format, self.format)}")
        data = self.file.whole()
        if self._outline and self._outline[0] == crc32(data):
            return replace(self._outline[1], data=data)
        messages: Messages = reader.read(self.file, data)
        pa.default_memory_pool().release_unused()
        return messages

    @cached_property
    def _details(self) -> Details:
        return self._log.details()

    def _span_batches(self) -> Iterator[_Batch]:
        log = self._log
        sizes = np.cumsum(log.spans.end - log.spans.start)
        full = np.flatnonzero(np.diff(sizes // (BLOCK_BYTES // 2), prepend=0))
        for first, last in pairwise(np.unique([0, *log.spans.message[full], len(log.writers)])):
            part = log.spans.where(slice(*np.searchsorted(log.spans.message, [first, last])))
            raw = spans.as_text(part.raw(log.data))
            sent = np.flatnonzero((part.kind < Kind.PROTECTED) & (spans.lengths(raw) > 0))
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
        for batch in self._span_batches():
            writers = self._log.writers.take(batch.speaking) if self.roles().author else None
            yield _join(batch.typed, batch.groups, GAP), writers

    def _converted(self, batch: _Batch, results: pa.Table) -> pa.Array:
        """Each sent span's share of its converted message."""
        shares = pc.split_pattern(whole(results["native"]), GAP).flatten()
        own_gaps = pc.count_substring(batch.typed, GAP).to_numpy()
        bounds = np.append(0, np.cumsum(own_gaps + 1))
        if bounds[-1] != len(shares):
            raise self.file.error("a reading in --words must not hold the character U+FFFC")
        return _join(shares, bounds, GAP)

    def write(self, sink: IO[bytes], results: Results) -> None:
        log = self._log
        encoding = log.encoding or (self.file.encoding if self.file.bom else "utf-8")

        def put(data: pa.Buffer | memoryview) -> None:
            recoded = encoding != "utf-8"
            sink.write(
                str(data, "utf-8").encode(encoding, "xmlcharrefreplace") if recoded else data
            )

        sink.write(self.file.bom)
        done = 0
        for batch in self._span_batches():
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

    def _shown(self, batch: _Batch, sent: pa.Array) -> tuple[Spans, pa.Array]:
        """The spans that a reader of the chat saw, and their texts, given those of the sent."""
        part = batch.spans
        shown = (part.kind != Kind.HIDDEN) & (part.kind != Kind.ECHO)
        unsent = shown.copy()
        unsent[batch.sent] = False
        raw = part.where(unsent).raw(self._log.data).to_pylist()
        others = pa.array([text.decode(errors="replace") for text in raw], pa.string())
        order = np.cumsum(unsent) - 1 + len(sent)
        order[batch.sent] = np.arange(len(sent))
        part = part.where(shown)
        texts = pa.concat_arrays([sent, self._unescaped(others)]).take(order[shown])
        breaks = (part.kind == Kind.LINE) & (np.diff(part.message, prepend=-1) == 0)
        return part, concatenate(pc.if_else(breaks, "\n", ""), texts)

    def _tables(self) -> Iterator[tuple[_Batch, _MessageRows]]:
        for batch in self._span_batches():
            first, nothing = batch.messages.start, pa.nulls(len(batch.messages), pa.string())
            details = {
                k: column[first : batch.messages.stop] for k, column in self._details.items()
            }
            shown = self._shown(batch, batch.typed)
            columns = details | {
                "created_at": self.times.read(details["created_at"]),
                "text": _by_message(batch.messages, *shown),
            }
            table = pa.table([columns.get(name, nothing) for name in SCHEMA.names], schema=SCHEMA)
            absent = set(SCHEMA.names) - set(columns)
            yield batch, _MessageRows(table, (), _protected_bounds(first, *shown), absent, details)

    def written_times(self, rows: Rows) -> pa.Array:
        assert isinstance(rows, _MessageRows)
        return rows.details["created_at"]

    def _all_written_times(self) -> list[pa.Array]:
        return [self._details["created_at"]]

    def post_columns(self, rows: Rows) -> Details:
        assert isinstance(rows, _MessageRows)
        bounds = pa.array(map(rows.protected.get, range(len(rows))), pa.list_(pa.int32()))
        names = ("chat_id", "handle") if self.roles().author else ("chat_id",)
        return {"protected": bounds} | {k: v for k, v in rows.details.items() if k in names}

    def schema(self) -> pa.Schema:
        return SCHEMA

    def _batches(self, extent: Extent | None, brief: bool) -> Iterator[ArrowRows]:
        return (rows for _, rows in self._tables())

    def _placed(self, batch: _Batch, words: pa.Array) -> pa.Array:
        """From their places among the joined spans to those in the messages' texts."""
        lengths = pc.utf8_length(batch.typed).to_numpy().astype(np.int64)
        row = np.arange(len(batch.groups) - 1).repeat(np.diff(batch.groups))
        joined = np.cumsum(lengths + 1) - lengths - 1
        shown, texts = self._shown(batch, batch.typed)
        offsets = np.append(0, np.cumsum(pc.utf8_length(texts).to_numpy()))
        is_shown = ~np.isin(batch.spans.kind, (Kind.HIDDEN, Kind.ECHO))
        origins = offsets[np.searchsorted(shown.message, batch.spans.message[batch.sent])]
        new = offsets[np.cumsum(is_shown)[batch.sent]] - lengths - origins
        old = joined - joined[batch.groups[row]]
        return relocated(words, row, old, np.where(is_shown[batch.sent], new, -1))

    def converted(self, results: Results) -> Iterator[tuple[Rows, pa.Table]]:
        for batch, rows in self._tables():
            found = results(len(batch.speaking))
            native = _by_message(batch.messages, *self._shown(batch, self._converted(batch, found)))
            if "words" in found.column_names:
                words = self._placed(batch, whole(found["words"]))
                found = found.drop_columns("words").append_column("words", words)
            result_of = np.full(len(rows), -1)
            result_of[batch.speaking - batch.messages.start] = np.arange(len(found))
            found = found.take(pa.array(result_of, mask=result_of < 0))
            yield rows, found.set_column(0, "native", native)


def _by_message(messages: range, shown: Spans, texts: pa.Array) -> pa.Array:
    bounds = np.searchsorted(shown.message, np.arange(messages.start, messages.stop + 1))
    return _join(texts, bounds, "")


def _protected_bounds(first_message: int, shown: Spans, texts: pa.Array) -> dict[int, list[int]]:
    offsets = np.append(0, np.cumsum(pc.utf8_length(texts).to_numpy()))
    protected = np.flatnonzero(shown.kind == Kind.PROTECTED)
    origins = offsets[np.searchsorted(shown.message, shown.message[protected])]
    rows = [
        shown.message[protected] - first_message,
        offsets[protected] - origins,
        offsets[protected + 1] - origins,
    ]
    bounds: dict[int, list[int]] = {}
    for row, start, end in np.transpose(rows).tolist():
        bounds.setdefault(row, []).extend((start, end))
    return bounds
