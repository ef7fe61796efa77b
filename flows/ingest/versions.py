"""Telling by its bytes whether a file still is, or has grown from, what was once read."""

from xxhash import xxh3_128_hexdigest

from deroman.flows.store.manifest import KnownFile
from deroman.models.errors import DeromanError
from deroman.normalize.formats.locations import (
    FileInfo,
    has_random_access,
    list_files,
    locate,
    opener,
)

SAMPLE_BYTES = 64 << 10
UNKNOWN = "unknown"
"""The digest of a file that would have to be downloaded for it."""


def digest_of(file: FileInfo, size: int) -> str:
    """Of both ends of the file's first so many bytes."""
    if not has_random_access(file.location):
        return UNKNOWN
    with opener(file.location)() as stream:
        head = stream.read(min(size, SAMPLE_BYTES))
        start = stream.seek(max(len(head), size - SAMPLE_BYTES))
        return xxh3_128_hexdigest(head + stream.read(size - start))


def continues(file: FileInfo, known: KnownFile) -> bool:
    if known.digest in ("", UNKNOWN) or file.size < known.size:
        return False
    return digest_of(file, known.size) == known.digest


def is_gone(known: KnownFile) -> bool:
    """Whether its content has left its path. One that cannot be reached may still be there."""
    if known.path is None:
        return True
    location = locate(known.path)
    try:
        if not isinstance(location, str) and not location.is_file():
            return True
        [file] = list_files(location)
        has_digest = known.digest not in ("", UNKNOWN)
        return has_digest and file.stamp != known.stamp and not continues(file, known)
    except (DeromanError, OSError, ValueError) as error:
        return isinstance(error.__cause__, FileNotFoundError)
