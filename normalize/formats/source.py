"""An input as bytes: unpacked, in UTF-8, and in blocks of whole lines."""

import codecs
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path, PurePath
from typing import IO
from zipfile import BadZipFile

import pyarrow as pa

from deroman.models.errors import DeromanError
from deroman.normalize.formats.spans import count_lines

MB = 1 << 20
BLOCK_BYTES = 8 * MB
HEAD_BYTES = 64 << 10
LINE_LIMIT = 64 * MB
PIECE_BYTES = 32 * MB

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}
_COMPRESSION_MARKS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# zipfile answers an unknown method or version with NotImplementedError.
_READ_ERRORS = (OSError, EOFError, BadZipFile, NotImplementedError, zlib.error, pa.ArrowException)
NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"

Part = tuple[int, int]
"""A stretch of a file that can be read alone: bytes, or Parquet's row groups."""


class UnknownLayout(DeromanError):
    """A file that is not broken, but in which we cannot tell where the messages are."""


def format_suffix(name: str | PurePath) -> str:
    """`.csv` for `Posts.CSV` and for `posts.csv.gz`."""
    path = PurePath(str(name).lower())
    return PurePath(path.stem).suffix if path.suffix in COMPRESSIONS else path.suffix


@dataclass(frozen=True)
class Source:
    """A file or an archive's member, which can be read any number of times."""

    name: str
    open_raw: Callable[[], IO[bytes]]
    size: int

    @classmethod
    def of(cls, path: Path, name: str | None = None) -> "Source":
        return cls(name or str(path), lambda: path.open("rb"), path.stat().st_size)

    def unread(self) -> "Source":
        """The same file without its cached beginning; an export may have a hundred thousand."""
        return replace(self)

    def error(self, cause: str, place: str | None = None) -> DeromanError:
        cause = " ".join(cause.split())
        return DeromanError(f"{self.name}, {place}: {cause}" if place else f"{self.name}: {cause}")

    def error_at(self, data: bytes, offset: int, cause: str) -> DeromanError:
        return self.error(cause, f"line {count_lines(data[:offset]) + 1}")

    def check_utf8(self, data: bytes) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")()
        for start in range(0, len(data), BLOCK_BYTES):
            try:
                decoder.decode(data[start : start + BLOCK_BYTES], start + BLOCK_BYTES >= len(data))
            except UnicodeDecodeError as error:
                raise self.error_at(data, start + error.start, NOT_UTF8) from None

    def unknown(self, cause: str) -> UnknownLayout:
        return UnknownLayout(*self.error(cause).args)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Name this file in whatever a library raises about its bytes."""
        try:
            yield
        except _READ_ERRORS as error:
            raise self.error(f"cannot be read; is it damaged or cut short? ({error})") from error
        except UnicodeError as error:
            raise self.error(f"broken {self.encoding} text ({error})") from error

    @cached_property
    def compression(self) -> str | None:
        with self.reading(), self.open_raw() as raw:
            start = raw.read(4)
        return next((c for mark, c in _COMPRESSION_MARKS.items() if start.startswith(mark)), None)

    @contextmanager
    def _unpacked(self) -> Iterator[IO[bytes]]:
        with self.reading(), self.open_raw() as raw:
            yield pa.CompressedInputStream(raw, self.compression) if self.compression else raw

    @cached_property
    def _start(self) -> bytes:
        with self._unpacked() as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def bom(self) -> bytes:
        return next((mark for mark in _BYTE_ORDER_MARKS if self._start.startswith(mark)), b"")

    @property
    def encoding(self) -> str:
        return _BYTE_ORDER_MARKS.get(self.bom, "utf-8")

    @cached_property
    def head(self) -> str:
        """The beginning, to recognise the format by."""
        return self._start[len(self.bom) :].decode(self.encoding, "replace")

    def chunks(self, part: Part | None = None) -> Iterator[bytes]:
        """The content without its byte order mark; UTF-16 and UTF-32 come as UTF-8."""
        decoder = codecs.getincrementaldecoder(self.encoding)()
        start, end = part or (len(self.bom), 1 << 62)
        with self._unpacked() as stream:
            if part:
                stream.seek(start)
            else:
                stream.read(start)
            while chunk := stream.read(min(BLOCK_BYTES, end - start)):
                start += len(chunk)
                yield chunk if self.encoding == "utf-8" else decoder.decode(chunk).encode()
            decoder.decode(b"", final=True)

    def raw_chunks(self) -> Iterator[bytes]:
        """The bytes as they lie."""
        with self.reading(), self.open_raw() as raw:
            while chunk := raw.read(BLOCK_BYTES):
                yield chunk

    def blocks(self, part: Part | None = None) -> Iterator[bytes]:
        """The content in blocks that end where a line does."""
        rest = b""
        for chunk in self.chunks(part):
            rest += chunk
            end = rest.rfind(b"\n") + 1 or rest.rfind(b"\r", 0, -1) + 1
            if end:
                yield rest[:end]
                rest = rest[end:]
            elif len(rest) > LINE_LIMIT:
                raise self.error(f"a line is longer than the limit of {LINE_LIMIT // MB} MB")
        if rest:
            yield rest

    def line_parts(self) -> list[Part | None]:
        """Stretches of whole lines, for a file that can be entered in the middle."""
        if self.compression or self.encoding != "utf-8" or self.size <= PIECE_BYTES:
            return [None]
        cuts = [len(self.bom)]
        with self.open_raw() as raw:
            while cuts[-1] < self.size:
                raw.seek(cuts[-1] + PIECE_BYTES)
                if not raw.readline(LINE_LIMIT).endswith(b"\n"):
                    raw.seek(self.size)
                cuts.append(raw.tell())
        return list(pairwise(cuts))

    def lines_before(self, part: Part | None) -> int:
        return sum(map(count_lines, self.blocks((0, part[0])))) if part else 0
