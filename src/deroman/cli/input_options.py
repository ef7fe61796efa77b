"""The options of every command that reads users' files. Each is a field of `ReadOptions`."""

from collections.abc import Callable
from typing import TypeVar

import click

from deroman.normalize.formats.options import DATE_ORDERS, FORMATS

Command = TypeVar("Command", bound=Callable[..., None])

format_option = click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    metavar="F",
    help=f"The input's format, if it is not recognised: {', '.join(FORMATS)}.",
)
text_column_option = click.option(
    "--text-column",
    metavar="C",
    help="The column to convert (text, message, content or body), or a path like tweet.text.",
)
author_column_option = click.option(
    "--author-column",
    metavar="C",
    help="The column that says who wrote (author, user, from or sender); '' for none.",
)
_OPTIONS = [
    format_option,
    text_column_option,
    author_column_option,
    click.option(
        "--header/--no-header",
        default=True,
        help="Whether a table's first row names its columns. If not, they go by number, from 1.",
    ),
    click.option(
        "--encoding", metavar="NAME", help="The input's, if not UTF-8: cp1251, cp1256, koi8-r..."
    ),
    click.option(
        "--timezone", metavar="ZONE", help="Of times that name none, if not UTC: Africa/Cairo..."
    ),
    click.option(
        "--date-order",
        type=click.Choice(DATE_ORDERS, case_sensitive=False),
        help="Of dates like 03/04/24, if the file does not settle it.",
    ),
]


def input_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
