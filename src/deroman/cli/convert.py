"""`deroman convert`."""

import signal
import sys
from pathlib import Path

import click

from deroman.cli.input_options import author_column_option, format_option, text_column_option
from deroman.cli.language_options import adapt_option, lang_option, words_option

_STREAM = Path("-")
_MOST_NOTES = 5


@click.command()
@click.argument("file", required=False, type=click.Path(allow_dash=True, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(allow_dash=True, readable=False, path_type=Path),
    help="Where to write. With a table's suffix, the result is that kind of table.",
)
@click.option("--force", is_flag=True, help="Replace an output that exists.")
@lang_option
@adapt_option
@words_option
@format_option
@text_column_option
@author_column_option
def convert(
    file: Path | None,
    output: Path | None,
    force: bool,
    lang: str,
    adapt: bool,
    words: Path | None,
    format: str | None,
    text_column: str | None,
    author_column: str | None,
) -> None:
    """Convert text, a table, a chat export or a folder.

    Reads FILE, or standard input. Text keeps its lines and a chat export all but its messages;
    a table (JSONL, CSV, TSV, Parquet, xlsx) gains the columns native, lang and confidence.

    \b
    Examples:
      echo "4to mowet bit' ly4we" | deroman convert
      deroman convert posts.csv -o native.xlsx --lang arz
      deroman convert export.zip -o native.zip
    """
    from deroman.normalize.candidates.user_words import read_words
    from deroman.normalize.formats.conversion import convert_file
    from deroman.normalize.formats.options import ReadOptions
    from deroman.normalize.options import Options
    from deroman.normalize.warm_up import compiling_in_parallel

    # Unwinding, unlike the default, removes a half-written output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with compiling_in_parallel():
        notes = convert_file(
            None if file == _STREAM else file,
            None if output == _STREAM else output,
            Options(lang, adapt, read_words(words)),
            ReadOptions(format, text_column, author_column),
            force=force,
        )
    for note in notes[:_MOST_NOTES]:
        click.echo(f"Not converted: {note}", err=True)
    if len(notes) > _MOST_NOTES:
        click.echo(f"Not converted: {len(notes) - _MOST_NOTES} more files.", err=True)
