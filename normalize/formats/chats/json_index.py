"""Where the values at chosen paths lie in a JSON file, found without building its tree.

Telegram's invalid escapes and unquoted values pass; broken structure is an error.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deroman.models.arrays.columns import Mask, as_mask
from deroman.models.arrays.jit import kernel, subkernel
from deroman.normalize.formats import spans
from deroman.normalize.formats.chats.escaping import Escaping
from deroman.normalize.formats.chats.messages import Spans
from deroman.normalize.formats.input_file import InputFile
from deroman.normalize.formats.spans import Offsets

_LF, _CR, _SPACE, _QUOTE, _BACKSLASH, _COMMA, _COLON = b'\n\r "\\,:'
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_ARRAY, _CLOSE_ARRAY = b"{}[]"
_VALUE, _KEY, _AFTER_KEY, _AFTER_VALUE = range(4)
_UNWANTED = _FINE = -1
_MAX_DEPTH = 256
_MAX_KEY_LENGTH = 32

Bytes = NDArray[np.uint8]


@subkernel
def _string_end(data: Bytes, at: int) -> int:
    """Past the closing quote, or -1."""
    at += 1
    while at < len(data) and data[at] != _LF:
        if data[at] == _QUOTE:
            return at + 1
        at += 2 if data[at] == _BACKSLASH else 1
    return -1


@subkernel
def _bare_end(data: Bytes, at: int) -> int:
    end = at
    while at < len(data) and data[at] != _COMMA and data[at] != _LF and data[at] != _QUOTE:
        if data[at] == _CLOSE_OBJECT or data[at] == _CLOSE_ARRAY:
            break
        at += 1
        if data[at - 1] > _SPACE:
            end = at
    return end


@subkernel
def _follow(data: Bytes, start: int, end: int, keys: Bytes, steps: Offsets, node: int) -> int:
    """The node that a key leads to. `steps[node]` lists (key length, next node), then zeros."""
    step = 0
    while node != _UNWANTED and steps[node, step, 0]:
        if steps[node, step, 0] == end - start:
            same = 0
            while same < end - start and data[start + same] == keys[node, step, same]:
                same += 1
            if same == end - start:
                return steps[node, step, 1]  # type: ignore[no-any-return]
        step += 1
    return _UNWANTED


@kernel
def _scan(
    data: Bytes,
    keys: Bytes,
    steps: Offsets,
    items: Offsets,
    stack: Offsets,
    found: NDArray[np.int32],
) -> tuple[int, int]:
    """Note (node, start, end) of each wanted value. Returns their number, and any fault's place."""
    at = depth = count = node = 0
    expected = _VALUE
    while at < len(data):
        byte, end = data[at], at + 1
        if byte <= _SPACE:
            pass
        elif expected == _AFTER_KEY:
            if byte != _COLON:
                return count, at
            expected = _VALUE
        elif byte in (_CLOSE_OBJECT, _CLOSE_ARRAY):
            if depth == 0 or stack[depth, 0] != byte:
                return count, at
            depth, expected = depth - 1, _AFTER_VALUE
        elif expected == _AFTER_VALUE:
            if byte != _COMMA or depth == 0:
                return count, at
            expected = _KEY if stack[depth, 0] == _CLOSE_OBJECT else _VALUE
            node = items[stack[depth, 1]]
        elif expected == _KEY:
            end = _string_end(data, at) if byte == _QUOTE else -1
            if end < 0:
                return count, at
            node = _follow(data, at + 1, end - 1, keys, steps, stack[depth, 1])
            expected = _AFTER_KEY
        else:
            opens = byte in (_OPEN_OBJECT, _OPEN_ARRAY)
            if not opens:
                end = _string_end(data, at) if byte == _QUOTE else _bare_end(data, at)
            if end <= at or depth + 1 == len(stack):
                return count, at
            if node != _UNWANTED:
                if count < found.shape[1]:
                    found[0, count], found[1, count], found[2, count] = node, at, end
                count += 1
            expected = _AFTER_VALUE
            if opens:
                depth += 1
                stack[depth, 0] = _CLOSE_OBJECT if byte == _OPEN_OBJECT else _CLOSE_ARRAY
                stack[depth, 1] = node
                expected, node = _KEY if byte == _OPEN_OBJECT else _VALUE, items[node]
        at = end
    return count, _FINE if depth == 0 and expected == _AFTER_VALUE else len(data)


class JsonIndex:
    """Paths are like `messages.*.text`. What lies at one of `again` is read like the root."""

    def __init__(
        self,
        file: InputFile,
        data: bytes,
        escaping: Escaping,
        paths: Iterable[str],
        again: Iterable[str] = (),
    ) -> None:
        file.check_utf8(data)
        self.data, self.escaping = data, escaping
        self._codes = np.frombuffer(data, np.uint8)
        self._nodes = {"": 0}
        tables = self._compile([*paths, *again], set(again))
        stack = np.zeros((_MAX_DEPTH, 2), np.int64)
        count, found = len(data) // 24 + 64, np.empty((3, 0), np.int32)
        while count > found.shape[1]:
            found = np.empty((3, count), np.int32)
            count, fault = _scan(self._codes, *tables, stack, found)
        if fault != _FINE:
            cut_short = b"\n" not in data[fault:].rstrip() and not data.rstrip().endswith(b"}")
            cause = (
                "the JSON ends too early; is the file cut short?" if cut_short else "not valid JSON"
            )
            raise file.error_at(data, fault, cause)
        self._found = found[:, :count]
        self._node_of = self._found[0].astype(np.uint8)
        if not len(self.starts("messages")):
            raise file.unknown("this JSON has no list of messages where its format keeps them")

    def _compile(self, paths: list[str], again: set[str]) -> tuple[Bytes, Offsets, Offsets]:
        edges = []
        for path in paths:
            names = path.split(".")
            for depth, name in enumerate(names):
                parent, child = ".".join(names[:depth]), ".".join(names[: depth + 1])
                if child not in self._nodes:
                    self._nodes[child] = 0 if child in again else len(self._nodes)
                    edges.append((self._nodes[parent], name.encode(), self._nodes[child]))
        size = len(self._nodes) + 1  # the last entry is that of _UNWANTED
        keys = np.zeros((size, size, _MAX_KEY_LENGTH), np.uint8)
        steps, items = np.zeros((size, size, 2), np.int64), np.full(size, _UNWANTED, np.int64)
        for node, key, following in edges:
            if key == b"*":
                items[node] = following
            else:
                step = np.count_nonzero(steps[node, :, 0])
                keys[node, step, : len(key)] = list(key)
                steps[node, step] = len(key), following
        return keys, steps, items

    def _at(self, path: str) -> tuple[Offsets, Offsets]:
        chosen = np.flatnonzero(self._node_of == self._nodes[path])
        return self._found[1][chosen].astype(np.int64), self._found[2][chosen].astype(np.int64)

    def starts(self, path: str) -> Offsets:
        return self._at(path)[0]

    def strings(self, path: str, owners: Offsets) -> Spans:
        """The insides of the strings at a path, numbered by which of `owners` they follow."""
        starts, ends = self._at(path)
        quoted = self._codes[starts] == _QUOTE
        starts, ends = starts[quoted], ends[quoted]
        return Spans.of(np.searchsorted(owners, starts, "right") - 1, starts + 1, ends - 1)

    def column(self, path: str, owners: Offsets) -> pa.Array:
        """For each of `owners`, its string or number at a path, as a string; else null."""
        starts, ends = self._at(path)
        first = self._codes[starts]
        usable = ~np.isin(first, list(b"{[n"))
        starts, ends, quoted = starts[usable], ends[usable], first[usable] == _QUOTE
        coded = spans.cut(self.data, starts + quoted, ends - quoted).view(pa.string())
        coded = coded.dictionary_encode()
        values = self.escaping.read(coded.dictionary).take(coded.indices)
        row = np.full(len(owners), -1)
        row[np.searchsorted(owners, starts, "right") - 1] = np.arange(len(starts))
        return values.take(pa.array(row, mask=row < 0))

    def is_one_of(self, path: str, owners: Offsets, values: Iterable[str]) -> Mask:
        return as_mask(pc.is_in(self.column(path, owners), pa.array(values)))
