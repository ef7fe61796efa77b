"""Where files are: a path or an fsspec URL, either of which may be a folder or a glob."""

import glob
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from deroman.models.errors import DeromanError

Location = Path | str
"""A string is a URL."""

_URL = re.compile(r"[a-zA-Z][\w+.-]+(?:://|::)")
_WEB = re.compile(r"(?i)https?://")
_READ_BYTES = 8 << 20


class FileInfo(NamedTuple):
    location: Location
    name: str
    """Its path from the folder, or from the fixed part of the glob. A folder's ends in a slash."""
    size: int
    stamp: str
    """Changes when the file does."""


def locate(given: str | os.PathLike[str]) -> Location:
    text = os.fspath(given).removeprefix("file://")
    return text if _URL.match(text) else Path(text)


def shown(location: Location) -> str:
    """Without a URL's password and signature, which belong in no message and no store."""
    if isinstance(location, Path):
        return str(location)
    url = re.sub(r"(://[^/@:]*):[^/]*@", r"\1@", location)
    return url.partition("?")[0] if _WEB.search(url) else url


@contextmanager
def _remote(url: str) -> Iterator[tuple[Any, str]]:
    """The URL's file system and its path there."""
    import fsspec

    try:
        yield fsspec.url_to_fs(url, use_listings_cache=False)
    except DeromanError:
        raise
    except Exception as error:  # each file system has errors of its own
        cause = error.__cause__ or error
        said = "there is no such file" if isinstance(cause, FileNotFoundError) else str(cause)
        said = re.sub(r", url=.*", "", said).replace(url, shown(url))
        raise DeromanError(f"{shown(url)}: {' '.join(said.split()) or repr(cause)}") from error


def _glob_tail(location: Location) -> str:
    """A glob's parts from the first that has a wildcard; empty for any other location."""
    if isinstance(location, Path):
        text = "" if location.exists() else location.as_posix()
    else:
        text = shown(location).partition("::")[0].rpartition("://")[2]
    parts = text.split("/")
    return next(("/".join(parts[i:]) for i, part in enumerate(parts) if glob.has_magic(part)), "")


def is_folder(location: Location) -> bool:
    """A glob counts as a folder that holds its matches."""
    if _glob_tail(location):
        return True
    if isinstance(location, Path):
        return location.is_dir()
    with _remote(location) as (fs, path):
        # To fsspec, any web page is a folder of links.
        return not _WEB.search(location) and bool(fs.isdir(path))


def inside(folder: Location, name: str) -> Location:
    if isinstance(folder, Path):
        return folder / name
    first, chained, rest = folder.partition("::")
    return f"{first}{'' if first.endswith('/') else '/'}{name}{chained}{rest}"


def list_files(location: Location) -> list[FileInfo]:
    """A file, or all that a folder or a glob holds, with page 2 before page 10. None is opened."""
    found = _list_local(location) if isinstance(location, Path) else _list_remote(location)
    if not found and _glob_tail(location):
        raise DeromanError(f"{shown(location)}: no file matches")
    return sorted(found, key=lambda f: (re.sub(r"\d+", lambda n: n[0].zfill(20), f.name), f.name))


def _raise(error: OSError) -> None:
    raise error


def _list_local(path: Path) -> list[FileInfo]:
    """Pipes, devices and broken links are passed over."""
    if tail := _glob_tail(path):
        root = path.parents[tail.count("/")]
        # Unlike pathlib's, this glob skips hidden files, as which copies in progress are written.
        matches = [root / name for name in glob.glob(tail, root_dir=root, recursive=True)]  # noqa: PTH207
    elif path.exists():
        root, matches = path if path.is_dir() else path.parent, [path]
    else:
        raise DeromanError(f"{path}: there is no such file or folder")
    paths = set(matches)
    for folder in [] if "**" in tail else filter(Path.is_dir, matches):
        for parent, folders, files in os.walk(folder, onerror=_raise):
            paths.update(Path(parent, name) for name in folders + files)
    found = []
    for member in paths - {root}:
        if member.is_file() or member.is_dir():
            name, status = member.relative_to(root).as_posix(), member.stat()
            # Copying tools keep the time of modification, but not that of change.
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            found.append(FileInfo(member, name + "/" * member.is_dir(), status.st_size, stamp))
    return found


def _list_remote(url: str) -> list[FileInfo]:
    tail = _glob_tail(url)
    with _remote(url) as (fs, path):
        if not is_folder(url):
            return [_remote_file(url, posixpath.basename(shown(path)), fs.info(path))]
        found = fs.glob(path, detail=True) if tail else {path: {"type": "directory"}}
        for name in [n for n, info in found.items() if info["type"] == "directory"]:
            found |= {} if "**" in tail else fs.find(name, detail=True)
        first, chained, rest = url.partition("::")
        folder, root = first.removesuffix(tail) + chained + rest, path.removesuffix(tail)
        names = {
            name.removeprefix(root).lstrip("/"): fs.info(name) if _WEB.match(name) else info
            for name, info in found.items()
            if info["type"] == "file" and not name.endswith("/")
        }
    if outside := [name for name in names if ".." in re.split(r"[/\\]", name)]:
        raise DeromanError(f"{shown(url)}: the name {outside[0]!r} leads outside the folder")
    return [_remote_file(inside(folder, name), name, info) for name, info in names.items()]


def _remote_file(url: Location, name: str, info: dict[str, Any]) -> FileInfo:
    keys = ("ETag", "etag", "mtime", "LastModified", "Last-Modified", "modify", "created", "CRC")
    version = next((info[key] for key in keys if info.get(key)), None) or os.urandom(8).hex()
    return FileInfo(url, name, info["size"] or 0, f"{info['size']} {version}")


def has_random_access(location: Location) -> bool:
    """Disks and object stores can be read from the middle; web and FTP servers may not be."""
    if isinstance(location, Path):
        return True
    with _remote(location) as (fs, _):
        return bool(fs.async_impl) and not _WEB.search(location)


def opener(location: Location) -> Callable[[], IO[bytes]]:
    """Opens a file any number of times. One without random access is fetched once, and kept
    for as long as this function is."""

    @cache
    def fetched() -> TemporaryDirectory[str]:
        folder = TemporaryDirectory(prefix="deroman-")
        with _remote(str(location)) as (fs, path):
            fs.get_file(path, f"{folder.name}/input")
        return folder

    def open_file() -> IO[bytes]:
        if isinstance(location, Path):
            return location.open("rb")
        if not has_random_access(location):
            return Path(fetched().name, "input").open("rb")
        with _remote(location) as (fs, path):
            stream: IO[bytes] = fs.open(path, "rb", block_size=_READ_BYTES)
            return stream

    return open_file


@contextmanager
def uploaded(url: str, *, force: bool) -> Iterator[Path]:
    """A local path at which to make a file or a folder, which is then copied to the URL."""
    if _WEB.search(url):
        raise DeromanError(f"{shown(url)}: a web address cannot be written to")
    with _remote(url) as (fs, path):
        is_folder = url.endswith("/") or fs.isdir(path)
        if not force and (fs.isfile(path) or (is_folder and fs.find(path))):
            raise DeromanError(f"{shown(url)} exists; add --force to replace it")
    with TemporaryDirectory(prefix="deroman-") as scratch:
        local = Path(scratch, posixpath.basename(path.rstrip("/")) or "output")
        if is_folder:
            local.mkdir()
        yield local
        for made in list_files(local):
            if not made.name.endswith("/"):
                with _remote(str(inside(url, made.name)) if local.is_dir() else url) as (fs, path):
                    if not fs.async_impl:  # on an object store, this would create a bucket
                        fs.makedirs(posixpath.dirname(path), exist_ok=True)
                    fs.put_file(str(made.location), path)
