"""The options of every command that reads users' files."""

import click

from deroman.normalize.formats.options import FORMATS

format_option = click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    metavar="F",
    help=f"The input's format, if it is not recognised: {', '.join(FORMATS)}.",
)
text_column_option = click.option(
    "--text-column", metavar="C", help="The column to convert (text, message, content or body)."
)
author_column_option = click.option(
    "--author-column",
    metavar="C",
    help="The column that says who wrote (author, user, from or sender); '' for none.",
)
