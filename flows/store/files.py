"""Whole files on any fsspec file system: never seen half written, and checked when read."""

import contextlib
import math
import os
import posixpath
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.implementations.local import LocalFileSystem

from deroman.flows.store.layout import TEMPORARY
from deroman.models.errors import DeromanError

MIN_REWRITE_SECONDS = 1.0
"""R2 and GCS refuse a second write to a key any sooner."""

_written_at: dict[str, float] = {}


class DamagedFile(DeromanError):
    """A file of the store is not as it was written."""

    def __init__(self, url: str, name: str, cause: str) -> None:
        super().__init__(url, name, cause)
        self.name = name

    def __str__(self) -> str:
        return "{}/{} is damaged ({})".format(*self.args)


class Files:
    """Every `name` is a path from the root, with forward slashes."""

    def __init__(self, url: str | os.PathLike[str]) -> None:
        self.url = os.fspath(url)
        try:
            # Other processes write here too, so a remembered listing would be wrong.
            self.fs, root = fsspec.url_to_fs(self.url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise DeromanError(f"cannot open the store {self.url}: {error}") from error
        self.root: str = root.rstrip("/")
        self.is_local = isinstance(self.fs, LocalFileSystem)
        self.url = self.root if self.is_local else self.url.rstrip("/")

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        # Only the address travels: a worker uses its own credentials.
        return type(self), (self.url,)

    def path(self, name: str) -> str:
        """The name as `self.fs` knows it."""
        return f"{self.root}/{name}"

    def holds(self, file: Path | str) -> bool:
        """Whether a path or a URL leads inside."""
        if isinstance(file, Path):
            return self.is_local and file.resolve().is_relative_to(Path(self.root).resolve())
        return file.startswith(f"{self.url}/")

    def exists(self, name: str) -> bool:
        return bool(self.fs.exists(self.path(name)))

    def sizes(self, folder: str) -> dict[str, int]:
        """The size of each file under a folder, in order of name."""
        found = self.fs.find(self.path(folder), detail=True)
        return {
            path.removeprefix(f"{self.root}/"): found[path]["size"]
            for path in sorted(found)
            if not path.endswith("/")
        }

    def read_bytes(self, name: str) -> bytes:
        return bytes(self.fs.cat_file(self.path(name)))

    def write_bytes(self, name: str, data: bytes | memoryview) -> None:
        """Create or replace a file. A reader sees the old one or the new one."""
        try:
            if self.is_local:
                self._write_local(name, data)
            elif "s3" in self.fs.protocol:  # an object appears whole
                with self.paced(name):
                    self.fs.pipe_file(self.path(name), bytes(data))
            else:
                temporary = self._temporary()
                self.fs.pipe_file(self.path(temporary), bytes(data))
                self.move(temporary, name)
        except OSError as error:
            cause = error.strerror or error
            raise DeromanError(f"cannot write to the store {self.url}: {cause}") from error

    @contextlib.contextmanager
    def paced(self, name: str) -> Iterator[None]:
        """Put this around a write to an object, to keep it apart from this process's last."""
        key = f"{self.url}/{name}"
        time.sleep(max(0, _written_at.get(key, -math.inf) + MIN_REWRITE_SECONDS - time.monotonic()))
        yield
        now = _written_at[key] = time.monotonic()
        for other, moment in _written_at.copy().items():
            if moment + MIN_REWRITE_SECONDS < now:
                _written_at.pop(other, None)

    def _temporary(self) -> str:
        self.make_folder(TEMPORARY)
        return f"{TEMPORARY}/{uuid4().hex}"

    def _write_local(self, name: str, data: bytes | memoryview) -> None:
        temporary = self._temporary()
        path = Path(self.path(temporary))
        try:
            with path.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            self.move(temporary, name)
        finally:
            path.unlink(missing_ok=True)

    def make_folder(self, name: str) -> None:
        # On S3 there are no folders, and asking for one would create a mistyped bucket.
        if "s3" not in self.fs.protocol:
            self.fs.makedirs(self.path(name), exist_ok=True)

    def move(self, old: str, new: str) -> None:
        self.make_folder(posixpath.dirname(new))
        if self.is_local:
            Path(self.path(old)).replace(self.path(new))
        else:
            # Not `mv`, which would read brackets in a name as a pattern.
            with self.paced(new):
                self.fs.cp_file(self.path(old), self.path(new))
            self.delete(old)

    def delete(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            self.fs.rm_file(self.path(name))

    def delete_folder(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            self.fs.rm(self.path(name), recursive=True)

    def write_table(self, name: str, table: pa.Table, **parquet_options: Any) -> None:
        sink = pa.BufferOutputStream()
        options = {"compression": "zstd", "write_page_checksum": True, **parquet_options}
        pq.write_table(table, sink, **options)
        self.write_bytes(name, memoryview(sink.getvalue()))

    def read_table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        with self.open_parquet(name) as file:
            return file.read(columns, use_threads=False)

    @contextlib.contextmanager
    def open_parquet(self, name: str) -> Iterator[pq.ParquetFile]:
        try:
            with (
                pa.OSFile(self.path(name))
                if self.is_local
                else self.fs.open(self.path(name), cache_type="none")
            ) as file:
                yield pq.ParquetFile(
                    file, page_checksum_verification=True, pre_buffer=not self.is_local
                )
        except FileNotFoundError as error:
            raise DamagedFile(self.url, name, "it is missing") from error
        except (pa.ArrowInvalid, OSError) as error:
            # Arrow reports bad bytes as a bare OSError; the system's own errors have a number.
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise
            raise DamagedFile(self.url, name, " ".join(str(error).split())) from error
