"""`deroman queries`."""

import click

from deroman.cli.language_options import lang_option


@click.command()
@click.argument("words", nargs=-1)
@lang_option
@click.option(
    "--limit", type=click.IntRange(min=1), default=200, show_default=True, help="How many to list."
)
@click.option("--details", is_flag=True, help="Add the native word and the expected frequency.")
def queries(words: tuple[str, ...], lang: str, limit: int, details: bool) -> None:
    """List the words that the crawler searches for, best first.

    Given WORDS in native script, list their likely spellings instead.

    \b
    Example:
      deroman queries --lang ru --limit 20
      deroman queries --lang arz عايز
    """
    from deroman.crawler.queries import ranked_queries, spell_words

    found = spell_words(words, lang) if words else ranked_queries(lang)
    if not found:
        raise click.ClickException("found no searchable spelling; WORDS must be in native script")
    for query in found[:limit]:
        click.echo(
            f"{query.typed}\t{query.native}\t{query.frequency:.3g}" if details else query.typed
        )
