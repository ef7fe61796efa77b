"""Output that appears whole or not at all, and never in place of the input."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import IO

from deroman.models.errors import DeromanError
from deroman.normalize.formats.compression import compressed
from deroman.normalize.formats.locations import Location, inside, is_folder, list_files, shown


def check_apart(location: Location, output: Location) -> None:
    """Refuse an output that is the input, lies in it, or would replace one of its files."""

    def real(place: Location) -> str:
        return place.resolve().as_posix() if isinstance(place, Path) else place.rstrip("/")

    is_same = real(location) == real(output)
    if isinstance(location, Path) and isinstance(output, Path):
        is_same = location.is_file() and output.exists() and output.samefile(location)
    if is_same:
        raise DeromanError(f"{shown(output)} is the input, which is never overwritten")
    if not is_folder(location):
        return
    folder = f"{real(location)}/"
    if f"{real(output)}/".startswith(folder):
        raise DeromanError(f"{shown(output)} is inside the input folder; write somewhere else")
    if isinstance(output, Path) and not output.exists():
        return
    files = list_files(location)
    read = {real(file.location) for file in files}
    for target in (output, *(inside(output, file.name) for file in files)):
        if real(target) in read or real(target).startswith(folder):
            raise DeromanError(f"{shown(target)} is part of the input, which is never overwritten")


def check_output(path: Path, *, force: bool) -> None:
    """Refuse, before any work is done, an output that would destroy something."""
    occupied = any(path.iterdir()) if path.is_dir() else path.is_file()
    if occupied and not force:
        raise DeromanError(f"{path} exists; add --force to replace it")
    if not path.resolve().parent.is_dir():
        raise DeromanError(f"{path}: there is no folder {path.parent}")


@contextmanager
def _staging(path: Path) -> Iterator[Path]:
    """A hidden name beside the output, so that moving it in is one rename."""
    staged = path.with_name(f".deroman-{token_hex(6)}.part")
    try:
        yield staged
    except OSError as error:
        raise DeromanError(f"{path} could not be written: {error.strerror or error}") from error
    finally:
        if staged.is_dir():
            shutil.rmtree(staged)
        elif staged.exists():
            staged.unlink()


@contextmanager
def new_file(path: Path, *, force: bool = False) -> Iterator[IO[bytes]]:
    """A file, compressed if its suffix says so, that takes its name once it is complete."""
    if path.is_dir():
        raise DeromanError(f"{path} is a folder; give a file's name")
    check_output(path, force=force)
    if path.exists() and not path.is_file():
        # A pipe or a device is written to, not replaced.
        with path.open("wb") as device, compressed(device, path) as sink:
            yield sink
        return
    target = path.resolve()
    with _staging(target) as staged:
        with staged.open("xb") as file, compressed(file, path) as sink:
            if target.exists():
                shutil.copymode(target, staged)
            yield sink
        check_output(path, force=force)
        staged.replace(target)


@contextmanager
def new_folder(path: Path, *, force: bool) -> Iterator[Path]:
    """A folder to fill. In an existing one, only files of the same names are replaced."""
    if path.exists() and not path.is_dir():
        raise DeromanError(f"{path} is a file; give a folder's name")
    target = path.resolve()
    with _staging(target) as staged:
        staged.mkdir()
        yield staged
        check_output(path, force=force)
        if target.exists():
            _merge(staged, target)
        else:
            staged.rename(target)


def _merge(staged: Path, target: Path) -> None:
    moves = {new: target / new.relative_to(staged) for new in sorted(staged.rglob("*"))}
    for new, old in moves.items():
        if old.is_symlink() or (old.exists() and old.is_dir() != new.is_dir()):
            raise DeromanError(f"{old} is in the way; remove it or write somewhere else")
    for new, old in moves.items():
        if new.is_dir():
            old.mkdir(exist_ok=True)
        else:
            new.replace(old)
