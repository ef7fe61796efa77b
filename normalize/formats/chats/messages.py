"""What a chat format reports about a file: its messages, and the spans of bytes that they fill."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deroman.models.arrays.columns import Mask, matches
from deroman.normalize.formats import spans
from deroman.normalize.formats.chats.escaping import Escaping
from deroman.normalize.formats.spans import Offsets

_AT_ONCE = 50_000
"""So many messages are held as Python objects at a time."""


class Kind(IntEnum):
    TYPED = 0
    """The writer's words."""
    LINE = 1
    """The same, read as a new line of the message: a poll's answer."""
    HIDDEN = 2
    """Converted, but no part of the message's text."""
    PROTECTED = 3
    """Extent of the text that is not converted: a mention, code."""
    ECHO = 4
    """A second copy of another span, which it follows in everything."""


class Spans(NamedTuple):
    """Columns with an entry for each span, in the file's order."""

    message: Offsets
    start: Offsets
    end: Offsets
    kind: NDArray[np.int8]
    original: Offsets
    """For an echo, where the span that it repeats starts."""

    @classmethod
    def of(
        cls,
        message: Offsets,
        start: Offsets,
        end: Offsets,
        kind: Kind | NDArray[np.int8] = Kind.TYPED,
    ) -> "Spans":
        return cls(message, start, end, np.full(len(start), kind, np.int8), start)

    @classmethod
    def listed(cls, rows: list[tuple[int, int, int, Kind]]) -> "Spans":
        message, start, end, kind = np.array(rows, np.int64).reshape(-1, 4).T
        return cls.of(message, start, end, kind.astype(np.int8))

    @classmethod
    def chained(cls, parts: Iterable["Spans"]) -> "Spans":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def merged(cls, parts: Iterable["Spans"]) -> "Spans":
        joined = cls.chained(parts)
        return joined.where(np.argsort(joined.start, kind="stable"))

    def where(self, chosen: Mask | Offsets | slice) -> "Spans":
        return Spans._make(column[chosen] for column in self)

    def raw(self, data: bytes) -> pa.Array:
        return spans.cut(data, self.start, self.end)

    def carved(self, data: bytes, pattern: str, hint: str | None = None) -> "Spans":
        """Without the pattern's matches, except for a last group named `protected`.

        Only spans with a match of `hint` are searched. Without one, RE2 must accept the pattern.
        """
        compiled = re.compile(pattern)
        firsts = range(0, len(self.start) + 1, _AT_ONCE)
        parts = (self.where(slice(first, first + _AT_ONCE)) for first in firsts)
        return Spans.chained(part._carved(data, compiled, hint or pattern) for part in parts)

    def _carved(self, data: bytes, pattern: re.Pattern[str], hint: str) -> "Spans":
        texts = spans.as_text(self.raw(data))
        hit = matches(texts, hint)
        columns = (column.tolist() for column in self.where(hit)[:4])
        carved = [
            (message, *piece)
            for text, message, start, _, kind in zip(
                texts.filter(hit).to_pylist(), *columns, strict=True
            )
            for piece in _carve(text, start, kind, pattern)
        ]
        return Spans.merged([self.where(~hit), Spans.listed(carved)])


def _carve(
    text: str, start: int, kind: Kind, pattern: re.Pattern[str]
) -> Iterator[tuple[int, int, Kind]]:
    done = 0
    for found in pattern.finditer(text):
        middle = start + len(text[done : found.start()].encode())
        if middle > start:
            yield start, middle, kind
        kind = Kind.TYPED  # only a span's first piece starts a line
        if found.lastgroup == "protected":
            inner = middle + len(text[found.start() : found.start("protected")].encode())
            yield inner, inner + len(found["protected"].encode()), Kind.PROTECTED
        start, done = middle + len(found[0].encode()), found.end()
    if done < len(text):
        yield start, start + len(text[done:].encode()), kind


Details = dict[str, pa.Array]
"""Strings for each message: `author` and `created_at`, and perhaps `id`, `author_id`,
`handle`, `chat` and `chat_id`."""


@dataclass
class Messages:
    data: bytes
    """The whole file, in UTF-8."""
    spans: Spans
    writers: pa.Array
    """For each message, what tells its sender from all others."""
    details: Callable[[], Details]
    """Needed only for a table."""
    escaping: Escaping | None = None
    encoding: str | None = None
    """The file's own, if no byte order mark gives it."""
    note: str = ""


class Collector:
    """Gathers a file's messages, one at a time or a stretch at a time."""

    def __init__(self) -> None:
        self._count = 0
        self._parts: list[Spans] = []
        self._tables: list[pa.Table] = []
        self._spans: list[tuple[int, int, int, Kind]] = []
        self._details: list[tuple[str | None, ...]] = []

    def add(
        self,
        texts: Iterable[tuple[int, int]],
        author: str | None,
        time: str | None,
        *,
        author_id: str | None = None,
        id: str | None = None,
    ) -> None:
        if len(self._details) == _AT_ONCE:
            self._pack()
        self._spans += [(len(self._details), *span, Kind.LINE) for span in texts]
        self._details.append((author, time, author_id, id))

    def _pack(self) -> None:
        details = {
            name: pa.array([row[index] for row in self._details], pa.string())
            for index, name in enumerate(("author", "created_at", "author_id", "id"))
        }
        self.extend(Spans.listed(self._spans), details)
        self._spans, self._details = [], []

    def extend(self, texts: Spans, details: Details, offset: int = 0) -> None:
        """`texts` counts its messages from zero, and its bytes from `offset`."""
        start, end = texts.start + offset, texts.end + offset
        self._parts.append(Spans.of(texts.message + self._count, start, end, texts.kind))
        self._tables.append(pa.table(details))
        self._count += len(self._tables[-1])

    def messages(self, data: bytes, escaping: Escaping | None = None) -> Messages:
        if self._details or not self._tables:
            self._pack()
        table = pa.concat_tables(self._tables)
        details = {
            name: table[name].combine_chunks()
            for name in table.column_names
            if name in ("author", "created_at") or table[name].null_count < len(table)
        }
        return Messages(
            data, Spans.chained(self._parts), writers_of(details), lambda: details, escaping
        )


def writers_of(details: Details) -> pa.Array:
    """Two people may share a name, and one may change it, so an id is preferred."""
    ids = details.get("author_id")
    return details["author"] if ids is None else pc.coalesce(ids, details["author"])


def only_sent(entries: Messages, sent: Mask) -> Messages:
    """Without the entries that no person sent."""
    chosen = entries.spans.where(sent[entries.spans.message])
    return replace(
        entries,
        spans=chosen._replace(message=(np.cumsum(sent) - 1)[chosen.message]),
        writers=entries.writers.filter(sent),
        details=partial(_filtered, entries.details, sent),
    )


def _filtered(details: Callable[[], Details], sent: Mask) -> Details:
    return {name: column.filter(sent) for name, column in details().items()}
