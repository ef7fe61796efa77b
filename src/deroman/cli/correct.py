"""`deroman correct`"""

from pathlib import Path

import click

from deroman.cli.export import store_option


@click.command()
@click.argument("sheet", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@store_option
def correct(sheet: Path, store: str) -> None:
    """Take a corrected review sheet back into the store.

    Every row that has a reference counts as checked, changed or not, and is exported as verified.
    So first delete the rows that you did not get to.

    \b
    Example:
      deroman export --store data -o sheet.xlsx --review 300
      deroman correct sheet.xlsx --store data
    """
    from deroman.flows.publish.corrections import correct as store_corrections

    stored, gone = store_corrections(store, sheet)
    click.echo(f"Verified posts stored: {stored:,}.")
    if gone:
        click.echo(f"Passed over, as no longer in the store: {gone:,}.")
