from pathlib import Path

import click

from deroman.cli.language_options import adapt_option, lang_option, words_option

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=_FILE)
@click.argument("output", type=_FILE, required=False)
@lang_option
@adapt_option
@words_option
def evaluate(file: Path, output: Path | None, lang: str, adapt: bool, words: Path | None) -> None:
    """Measure error rates against references.

    FILE is a table with the columns text and reference, and optionally author. Its texts are
    converted and scored; or OUTPUT is, which holds another tool's line for each row.

    \b
    Example:
      deroman evaluate examples/references.tsv --lang ru
    """
    from deroman.normalize.candidates.user_words import read_words
    from deroman.normalize.evaluation.references import evaluate_file
    from deroman.normalize.options import Options

    result = evaluate_file(file, Options(lang, adapt, read_words(words)), output)
    click.echo(
        f"CER {result.cer:.1%}  WER {result.wer:.1%}  foreign words kept {result.latin_kept:.0%}"
    )
