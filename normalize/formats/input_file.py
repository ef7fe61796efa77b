"""An input as bytes: unpacked, in UTF-8, and in blocks of whole lines."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from itertools import pairwise
from typing import IO
from urllib.parse import unquote
from zipfile import BadZipFile

import pyarrow as pa

from deroman.models.errors import DeromanError
from deroman.normalize.formats import compression
from deroman.normalize.formats.locations import (
    FileInfo,
    Location,
    is_folder,
    list_files,
    opener,
    shown,
)
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.spans import count_lines

MB = 1 << 20
BLOCK_BYTES = 2 * MB
HEAD_BYTES = 64 << 10
MAX_LINE_BYTES = 64 * MB
MAX_WHOLE_BYTES = 1024 * MB
PIECE_BYTES = 32 * MB
_SAMPLE_LINES = 200

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# zipfile answers an unknown method or version with NotImplementedError.
_READ_ERRORS = (OSError, EOFError, BadZipFile, NotImplementedError, pa.ArrowException)
NOT_UTF8 = (
    "not UTF-8 text; name its encoding with --encoding (Windows uses cp1251 for Cyrillic and "
    "cp1256 for Arabic)"
)

Extent = tuple[int, int]
"""A stretch of a file that can be read alone: bytes, or Parquet's row groups."""


class UnknownLayout(DeromanError):
    """A file that is not broken, but in which we cannot tell where the messages are."""


@dataclass(frozen=True)
class InputFile:
    """A file or an archive's member, which can be read any number of times."""

    name: str
    open_raw: Callable[[], IO[bytes]]
    size: int
    read_options: ReadOptions

    @classmethod
    def listed(cls, info: FileInfo, read_options: ReadOptions) -> "InputFile":
        return cls(shown(info.location), opener(info.location), info.size, read_options)

    @classmethod
    def of(cls, location: Location, read_options: ReadOptions) -> "InputFile":
        found = [] if is_folder(location) else list_files(location)
        if not found:
            raise DeromanError(f"{shown(location)}: is not a file")
        return cls.listed(found[0], read_options)

    @property
    def partition(self) -> dict[str, str | None]:
        """What folders named as Hive does it, like `year=2024`, say of all rows inside them."""
        return {
            unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, value in re.findall(r"(?<![^/\\])([\w%-]+)=([^/\\]*)(?=[/\\])", self.name)
        }

    def unread(self) -> "InputFile":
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
        except (*_READ_ERRORS, *compression.ERRORS) as error:
            raise self.error(f"cannot be read; is it damaged or cut short? ({error})") from error
        except UnicodeError as error:
            raise self.error(f"broken {self.encoding} text ({error})") from error

    @cached_property
    def codec(self) -> compression.Codec | None:
        with self.reading(), self.open_raw() as raw:
            return compression.codec_of(raw.read(10))

    @contextmanager
    def _unpacked(self) -> Iterator[IO[bytes]]:
        unpack = self.codec.reader if self.codec else nullcontext
        with self.reading(), self.open_raw() as raw, unpack(raw) as stream:
            yield stream

    @cached_property
    def start(self) -> bytes:
        """The first bytes, unpacked."""
        with self._unpacked() as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def bom(self) -> bytes:
        return next((mark for mark in _BYTE_ORDER_MARKS if self.start.startswith(mark)), b"")

    @property
    def encoding(self) -> str:
        stated = codecs.lookup(self.read_options.encoding or "utf-8").name.removesuffix("-sig")
        # Python refuses to read these two piece by piece with no mark; Windows' order is meant.
        stated += "-le" if stated in ("utf-16", "utf-32") else ""
        return _BYTE_ORDER_MARKS.get(self.bom, stated)

    @cached_property
    def head(self) -> str:
        """The beginning, to recognise the format by."""
        return self.start[len(self.bom) :].decode(self.encoding, "replace")

    def first_lines(self) -> list[str]:
        """The first lines that are not blank, with ordinary spaces."""
        lines = re.split(r"[\r\n]+", self.head, maxsplit=_SAMPLE_LINES)[:_SAMPLE_LINES]
        return [line.replace("\xa0", " ") for line in lines if line.strip()]

    def chunks(self, extent: Extent | None = None) -> Iterator[bytes]:
        """The content without its byte order mark, in UTF-8."""
        decoder = codecs.getincrementaldecoder(self.encoding)()
        start, end = extent or (len(self.bom), 1 << 62)
        with self._unpacked() as stream:
            if extent:
                stream.seek(start)
            else:
                stream.read(start)
            while chunk := stream.read(min(BLOCK_BYTES, end - start)):
                start += len(chunk)
                yield chunk if self.encoding == "utf-8" else decoder.decode(chunk).encode()
            decoder.decode(b"", final=True)

    def whole(self) -> bytes:
        """All the content, for the formats that cannot be read line by line."""
        content = BytesIO()
        for chunk in self.chunks():
            if max(content.tell() + len(chunk), self.size) > MAX_WHOLE_BYTES:
                limit = f"{MAX_WHOLE_BYTES // MB:,} MB"
                raise self.error(f"is larger than the limit for a chat log or JSON array, {limit}")
            content.write(chunk)
        return content.getvalue()

    def raw_chunks(self) -> Iterator[bytes]:
        """The bytes as they lie."""
        with self.reading(), self.open_raw() as raw:
            while chunk := raw.read(BLOCK_BYTES):
                yield chunk

    def blocks(self, extent: Extent | None = None) -> Iterator[bytes]:
        """The content in blocks that end where a line does."""
        rest = b""
        for chunk in self.chunks(extent):
            rest += chunk
            end = rest.rfind(b"\n") + 1 or rest.rfind(b"\r", 0, -1) + 1
            if end:
                yield rest[:end]
                rest = rest[end:]
            elif len(rest) > MAX_LINE_BYTES:
                raise self.error(f"a line is longer than the limit of {MAX_LINE_BYTES // MB} MB")
        if rest:
            yield rest

    def line_extents(self) -> list[Extent | None]:
        """Stretches of whole lines, for a file that can be entered in the middle."""
        if self.codec or self.encoding != "utf-8" or self.size <= PIECE_BYTES:
            return [None]
        cuts = [len(self.bom)]
        with self.open_raw() as raw:
            while cuts[-1] < self.size:
                raw.seek(cuts[-1] + PIECE_BYTES)
                if not raw.readline(MAX_LINE_BYTES).endswith(b"\n"):
                    raw.seek(self.size)
                cuts.append(raw.tell())
        return list(pairwise(cuts))

    def lines_before(self, extent: Extent | None) -> int:
        return sum(map(count_lines, self.blocks((0, extent[0])))) if extent else 0
