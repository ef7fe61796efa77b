"""`deroman convert`."""

import signal
import sys
from pathlib import Path
from typing import Any

import click

from deroman.cli.input_options import input_options
from deroman.cli.language_options import (
    adapt_option,
    analyze_option,
    lang_option,
    punctuation_option,
    words_option,
)

_MAX_NOTES = 5


@click.command()
@click.argument("file", required=False, type=click.Path(allow_dash=True))
@click.option(
    "-o",
    "--output",
    type=click.Path(allow_dash=True, readable=False),
    help="Where to write. With a table's suffix, the result is that kind of table.",
)
@click.option("--force", is_flag=True, help="Replace an output that exists.")
@lang_option
@adapt_option
@words_option
@punctuation_option
@analyze_option
@input_options
def convert(
    file: str | None,
    output: str | None,
    force: bool,
    lang: str,
    adapt: bool,
    words: Path | None,
    arabic_punctuation: bool,
    analyze: bool,
    **read_options: Any,
) -> None:
    """Convert text, a table, a chat export or a folder.

    Reads FILE, which may be a URL or a glob, or standard input. Text keeps its lines and a chat
    export all but its messages; a table (JSON, JSONL, CSV, TSV, Parquet, xlsx) gains the columns
    native, lang and confidence.

    \b
    Examples:
      echo "4to mowet bit' ly4we" | deroman convert
      deroman convert posts.csv -o native.xlsx --lang arz
      deroman convert export.zip -o native.zip
    """
    from deroman.cli.memory import share_one_heap
    from deroman.normalize.candidates.user_words import read_words
    from deroman.normalize.formats.conversion import convert_file
    from deroman.normalize.formats.locations import locate
    from deroman.normalize.formats.options import ReadOptions
    from deroman.normalize.options import Options
    from deroman.normalize.warm_up import compiling_in_parallel

    share_one_heap()
    # Unwinding, unlike the default, removes a half-written output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with compiling_in_parallel():
        notes = convert_file(
            locate(file) if file and file != "-" else None,
            locate(output) if output and output != "-" else None,
            Options(lang, adapt, read_words(words), arabic_punctuation, analyze),
            ReadOptions(**read_options),
            force=force,
        )
    for note in notes[:_MAX_NOTES]:
        click.echo(f"Not converted: {note}", err=True)
    if len(notes) > _MAX_NOTES:
        click.echo(f"Not converted: {len(notes) - _MAX_NOTES} more files.", err=True)
