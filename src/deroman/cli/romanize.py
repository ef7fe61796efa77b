"""`deroman romanize`."""

from typing import TextIO

import click

from deroman.models.errors import DeromanError


@click.command()
@click.argument("file", default="-", type=click.File(encoding="utf-8-sig"))
@click.option("--lang", metavar="L", help="One language, such as ru or arz, or a pack's folder.")
@click.option("--style", metavar="NAME", help="A style or a school, such as visual or german.")
@click.option(
    "--author",
    metavar="NAME",
    help="Type as one consistent writer: this author of --store, or else a random one.",
)
@click.option("--store", metavar="DIR", help="A store, or a saved converter, that knows --author.")
@click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Makes the result repeat.")
def romanize(
    file: TextIO,
    lang: str | None,
    style: str | None,
    author: str | None,
    store: str | None,
    seed: int | None,
) -> None:
    """Type native text in Latin letters, as people do.

    Reads the UTF-8 text in FILE, or standard input.

    \b
    Example:
      echo "что может быть лучше" | deroman romanize --lang ru --style chat --seed 1
    """
    if store and (not author or lang or style):
        raise click.UsageError("--store needs --author, whose language and style it knows.")
    if not store and not lang:
        raise click.UsageError("Name the text's language with --lang.")
    from deroman.cli.authors import stored_author
    from deroman.converter import Converter

    converter = stored_author(store, author) if store and author else Converter(lang or "")
    try:
        lines = list(file)
    except UnicodeDecodeError as error:
        raise DeromanError(f"{file.name}: is not UTF-8; save it as UTF-8") from error
    click.echo("".join(converter.romanize(lines, authors=author, style=style, seed=seed)), nl=False)
