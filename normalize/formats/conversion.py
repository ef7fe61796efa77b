"""`deroman convert`: a file, a folder or standard input, converted and written again."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import partial
from io import BytesIO
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING

from deroman.models.errors import DeromanError
from deroman.normalize.formats.detection import ARCHIVE, detect, open_table
from deroman.normalize.formats.options import TABLE_SUFFIXES, ReadOptions
from deroman.normalize.formats.output import check_output, new_file, new_folder
from deroman.normalize.formats.results import Progress, ResultStream
from deroman.normalize.formats.source import BLOCK_BYTES, Source, format_suffix
from deroman.normalize.formats.tables.table import Results, TableFile
from deroman.normalize.options import Options

if TYPE_CHECKING:
    from deroman.normalize.formats.bundle_writing import Bundle

Write = Callable[[IO[bytes], Results], None]

_FOLDER = "folder"
_BINARY = ("parquet", "xlsx", ARCHIVE)


def convert_file(
    path: Path | None,
    output: Path | None,
    options: Options,
    read_options: ReadOptions,
    *,
    force: bool = False,
) -> list[str]:
    """None is standard input or output. Returns why any file of a folder was only copied."""
    if path and not path.exists():
        raise DeromanError(f"{path}: there is no such file or folder")
    if output:
        check_output(output, force=force, source=path or Path("/dev/stdin"))
    with ExitStack() as stack:
        source = stack.enter_context(_opened(path))
        format = _FOLDER if path and path.is_dir() else detect(source, read_options)
        content: Bundle | TableFile
        if format in (_FOLDER, ARCHIVE):
            content = bundle = _open_bundle(
                path if format == _FOLDER else source, read_options, stack
            )
            write = _bundle_writer(bundle, source, format, output)
            notes = [member.why_not for member in bundle.members if member.why_not]
        else:
            content = file = open_table(source, read_options, format)
            write, notes = _file_writer(file, output), []
        if output is None and format in _BINARY and sys.stdout.isatty():
            raise source.error(f"the result is a {format} file, not text; add -o FILE")
        results = ResultStream(content.texts(), options, stack.enter_context(closing(Progress())))
        if write is None:
            assert output
            with new_folder(output, force=force, source=path) as folder:
                bundle.write_folder(folder, results)
                results.check_used_up()
        else:
            with new_file(output, force=force) if output else _standard_output() as sink:
                write(sink, results)
                results.check_used_up()
    return notes


@contextmanager
def _opened(path: Path | None) -> Iterator[Source]:
    """The input is read twice, so what comes through a pipe is kept meanwhile."""
    if path and (path.is_file() or path.is_dir()):
        yield Source.of(path)
        return
    name = str(path or "standard input")
    with path.open("rb") if path else nullcontext(sys.stdin.buffer) as stream:
        start = stream.read(BLOCK_BYTES)
        if len(start) < BLOCK_BYTES:
            yield Source(name, partial(BytesIO, start), len(start))
            return
        with TemporaryDirectory(prefix="deroman-") as folder:
            with (spool := Path(folder, "input")).open("wb") as file:
                file.write(start)
                copyfileobj(stream, file, BLOCK_BYTES)
            yield Source.of(spool, name)


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


def _open_bundle(bundle: Path | Source | None, options: ReadOptions, stack: ExitStack) -> "Bundle":
    from deroman.normalize.formats.bundle_writing import Bundle
    from deroman.normalize.formats.bundles import archive_members, folder_members

    if isinstance(bundle, Source):
        return Bundle(stack.enter_context(archive_members(bundle, options)), options)
    assert bundle
    return Bundle(folder_members(bundle, options), options)


def _file_writer(file: TableFile, output: Path | None) -> Write:
    suffix = format_suffix(output) if output else ""
    table = TABLE_SUFFIXES.get(suffix)
    # Discord's CSV is a chat log, and stays one.
    if table == file.format or (
        file.format == "discord"
        and table == "csv"
        and not file.source.head.lstrip().startswith("{")
    ):
        return file.write
    if table:
        return partial(file.write_as, table)
    if suffix == ".zip" or (suffix and file.format in _BINARY):
        raise DeromanError(
            f"{output}: {file.format} cannot be written as {suffix}; "
            f"use one of {', '.join(TABLE_SUFFIXES)}"
        )
    return file.write


def _bundle_writer(
    bundle: "Bundle", source: Source, format: str, output: Path | None
) -> Write | None:
    """None if the output is a folder."""
    if output is None:
        if format == _FOLDER:
            raise source.error("is a folder; add -o with a folder, a .zip or a table to write")
        return bundle.write_archive
    suffix = "" if output.is_dir() else format_suffix(output)
    if suffix in TABLE_SUFFIXES:
        return partial(bundle.write_as, TABLE_SUFFIXES[suffix])
    if suffix == ".zip":
        return bundle.write_archive
    converted = [member for member in bundle.members if member.format]
    if not suffix or suffix not in {format_suffix(member.name) for member in converted}:
        return None
    if len(converted) > 1:
        raise source.error(
            f"holds {len(converted)} files of messages, too many for one {suffix} file"
        )
    return partial(bundle.write_member, converted[0])
