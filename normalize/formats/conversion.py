"""`deroman convert`: a file, a folder or standard input, converted and written again."""

import logging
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
from deroman.normalize.formats.compression import format_suffix
from deroman.normalize.formats.detection import ARCHIVE, detect, open_table
from deroman.normalize.formats.input_file import BLOCK_BYTES, InputFile
from deroman.normalize.formats.locations import Location, is_folder, shown, uploaded
from deroman.normalize.formats.options import CHAT_FORMATS, TABLE_SUFFIXES, ReadOptions
from deroman.normalize.formats.output import check_apart, check_output, new_file, new_folder
from deroman.normalize.formats.results import ResultStream
from deroman.normalize.formats.tables.table import Results, TableFile
from deroman.normalize.options import Options

if TYPE_CHECKING:
    from deroman.normalize.formats.bundle_writing import Bundle

Write = Callable[[IO[bytes], Results], None]

_BINARY = ("parquet", "xlsx", ARCHIVE)
_log = logging.getLogger(__name__)


def convert_file(
    location: Location | None,
    output: Location | None,
    options: Options,
    read_options: ReadOptions,
    *,
    force: bool = False,
) -> list[str]:
    """None is standard input or output. Returns why any file of a folder was only copied."""
    with ExitStack() as stack:
        if output:
            check_apart(location or Path("/dev/stdin"), output)
        if isinstance(output, str):
            output = stack.enter_context(uploaded(output, force=force))
        elif output:
            check_output(output, force=force)
        content, format = _open(location, read_options, stack)
        if output is None and format is None:
            raise DeromanError(
                f"{shown(location or '')}: is a folder or a glob; add -o with a folder, a .zip or "
                "a table to write"
            )
        if output is None and format in _BINARY and sys.stdout.isatty():
            raise DeromanError(f"the result is a {format} file, not text; add -o FILE")
        if isinstance(content, TableFile):
            write: Write | None = _file_writer(content, output)
            notes = []
        else:
            write = _bundle_writer(content, output)
            notes = [member.why_not for member in content.members if member.why_not]
        if options.analyze and not _gains_columns(content, output):
            raise DeromanError("--analyze adds a column, so write a table, as with -o out.jsonl")
        results = stack.enter_context(closing(ResultStream(content.texts(), options)))
        if write:
            with new_file(output, force=force) if output else _standard_output() as sink:
                write(sink, results)
                results.check_used_up()
        else:
            assert output and not isinstance(content, TableFile)
            with new_folder(output, force=force) as folder:
                content.write_folder(folder, results)
                results.check_used_up()
    if content.note:
        _log.warning("%s", content.note)
    return notes


def _gains_columns(content: "TableFile | Bundle", output: Path | None) -> bool:
    if output and format_suffix(output) in TABLE_SUFFIXES:
        return True
    tables = [content] if isinstance(content, TableFile) else (x for _, x in content.tables())
    return any(table.format not in (*CHAT_FORMATS, "text") for table in tables)


def _open(
    location: Location | None, read_options: ReadOptions, stack: ExitStack
) -> tuple["TableFile | Bundle", str | None]:
    """What is to be converted, and its format. A folder has none."""
    if not (location and is_folder(location)):
        file = stack.enter_context(_opened(location, read_options))
        if (format := detect(file)) != ARCHIVE:
            return open_table(file, format), format
    from deroman.normalize.formats.bundle_writing import Bundle
    from deroman.normalize.formats.bundles import archive_members, checked, folder_members

    if location and is_folder(location):
        return Bundle(checked(location, folder_members(location, read_options))), None
    return Bundle(stack.enter_context(archive_members(file))), ARCHIVE


@contextmanager
def _opened(path: Location | None, read_options: ReadOptions) -> Iterator[InputFile]:
    """The input is read twice, so what comes through a pipe is kept meanwhile."""
    if isinstance(path, str) or (path and (path.is_file() or not path.exists())):
        yield InputFile.of(path, read_options)
        return
    name = str(path or "standard input")
    with path.open("rb") if path else nullcontext(sys.stdin.buffer) as stream:
        start = stream.read(BLOCK_BYTES)
        if len(start) < BLOCK_BYTES:
            yield InputFile(name, partial(BytesIO, start), len(start), read_options)
            return
        with TemporaryDirectory(prefix="deroman-") as folder:
            with (spool := Path(folder, "input")).open("wb") as file:
                file.write(start)
                copyfileobj(stream, file, BLOCK_BYTES)
            yield InputFile(name, lambda: spool.open("rb"), spool.stat().st_size, read_options)


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


def _file_writer(table: TableFile, output: Path | None) -> Write:
    suffix = format_suffix(output) if output else ""
    wanted = TABLE_SUFFIXES.get(suffix)
    # Discord's CSV is a chat log, and stays one.
    if wanted == table.format or (
        (table.format, wanted) == ("discord", "csv")
        and not table.file.head.lstrip().startswith(("{", "="))
    ):
        return table.write
    if wanted:
        return partial(table.write_as, wanted)
    if suffix == ".zip" or (suffix and table.format in _BINARY):
        raise DeromanError(
            f"{table.format} cannot be written as {suffix}; use one of {', '.join(TABLE_SUFFIXES)}"
        )
    return table.write


def _bundle_writer(bundle: "Bundle", output: Path | None) -> Write | None:
    """None if the output is a folder."""
    suffix = ".zip" if output is None else "" if output.is_dir() else format_suffix(output)
    if suffix in TABLE_SUFFIXES:
        return partial(bundle.write_as, TABLE_SUFFIXES[suffix])
    if suffix == ".zip":
        return bundle.write_archive
    converted = [member for member in bundle.members if member.format]
    if not suffix or suffix not in {format_suffix(member.name) for member in converted}:
        return None
    if len(converted) > 1:
        raise DeromanError(
            f"the input holds {len(converted)} files of messages, too many for one {suffix} file"
        )
    return partial(bundle.write_member, converted[0])
