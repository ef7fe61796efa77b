"""`deroman status`"""

import click

from deroman.cli.export import store_option


@click.command()
@store_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, for programs.")
@click.pass_context
def status(ctx: click.Context, store: str, as_json: bool) -> None:
    """Show the last runs, the sources and the work that waits.

    The exit status is 1 if the last run failed or a scheduled one is overdue. This takes no lock,
    so a monitor may call it at any time.

    \b
    Example:
      deroman status --store data
    """
    from deroman.flows.status.status import read_status
    from deroman.flows.status.tables import as_text, printable
    from deroman.flows.store import Store

    found = read_status(Store(store))
    click.echo(found.model_dump_json(indent=2) if as_json else as_text(found))
    for problem in found.problems:
        click.echo(f"Error: {printable(problem)}", err=True)
    ctx.exit(1 if found.problems else 0)
