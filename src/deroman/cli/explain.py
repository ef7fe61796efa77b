from pathlib import Path

import click

from deroman.cli.language_options import lang_option, words_option


@click.command()
@click.argument("text", nargs=-1)
@lang_option
@words_option
def explain(text: tuple[str, ...], lang: str, words: Path | None) -> None:
    """Show each word's readings, with their probabilities.

    Without TEXT, each line of standard input is explained.

    \b
    Example:
      deroman explain --lang ru "on bil doma"
    """
    from deroman import api

    for post in [" ".join(text)] if text else click.open_file("-", encoding="utf-8"):
        explained = api.explain(post, lang, words=words)
        width = max((len(word.typed) for word in explained), default=0)
        for word in explained:
            readings = "  ".join(f"{native} {share:.3f}" for native, share in word.readings)
            click.echo(f"{word.typed:{width}}  {readings}")
