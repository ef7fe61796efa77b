"""`deroman report`"""

from pathlib import Path

import click

from deroman.cli.export import chat_option, store_option


@click.command()
@store_option
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    default="report.html",
    show_default=True,
    help="The page to write.",
)
@click.option("--force", is_flag=True, help="Replace a page that exists.")
@chat_option
def report(store: str, output: Path, force: bool, chats: tuple[str, ...]) -> None:
    """Show what a store holds and what was learned from it.

    Writes one HTML page that needs no network. Posts are masked as in an export.

    \b
    Example:
      deroman report --store data -o report.html
    """
    from deroman.flows.publish.report.page import report as write_report

    write_report(store, output, named_chats=chats, force=force)
    click.echo(f"Wrote {output}.")
