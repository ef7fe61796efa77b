"""gzip, zstd, bzip2 and xz: read by their first bytes, written by the output's suffix."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import PurePath
from typing import IO, Any, NamedTuple

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ERRORS = (zlib.error, lzma.LZMAError, zstd.ZstdError)
# Reddit's dumps have a window of 2 GB, which zstd refuses by default.
_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}


class Codec(NamedTuple):
    magic: bytes
    reader: Callable[[IO[bytes]], Any]
    writer: Callable[[IO[bytes]], Any]


_ZSTD = Codec(
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    lambda raw: zstd.open(raw, options=_LONG_WINDOW),
    lambda sink: zstd.open(sink, "wb"),
)
CODECS = {
    ".gz": Codec(rb"\x1f\x8b", gzip.open, lambda sink: gzip.GzipFile("", "wb", 4, sink, mtime=0)),
    ".zst": _ZSTD,
    ".zstd": _ZSTD,
    ".bz2": Codec(rb"BZh[1-9](?:1AY&SY|\x17rE8)", bz2.open, partial(bz2.BZ2File, mode="wb")),
    ".xz": Codec(rb"\xfd7zXZ\0", lzma.open, partial(lzma.LZMAFile, mode="wb", preset=0)),
}


def codec_of(start: bytes) -> Codec | None:
    return next((codec for codec in CODECS.values() if re.match(codec.magic, start)), None)


def compressed(sink: IO[bytes], name: str | PurePath) -> AbstractContextManager[IO[bytes]]:
    """The sink, behind the compression that the name's suffix asks for."""
    codec = CODECS.get(PurePath(name).suffix.lower())
    return codec.writer(sink) if codec else nullcontext(sink)


def format_suffix(name: str | PurePath) -> str:
    """`.csv` for `Posts.CSV` and for `posts.csv.gz`."""
    path = PurePath(str(name).lower().partition("::")[0])  # as in zip://a.csv::b.zip
    return PurePath(path.stem).suffix if path.suffix in CODECS else path.suffix
