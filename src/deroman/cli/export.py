"""`deroman export`"""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from deroman.cli.run import DEFAULT_STORE

_DAY = click.DateTime(["%Y-%m-%d"])
_COUNT = click.IntRange(min=1)

store_option = click.option(
    "--store", default=DEFAULT_STORE, show_default=True, metavar="DIR", help="A folder or a URL."
)
chat_option = click.option(
    "--include-chat",
    "chats",
    multiple=True,
    metavar="NAME",
    help="Publish this source's chat messages too. May be repeated.",
)


@click.command()
@store_option
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(readable=False, path_type=Path),
    metavar="OUT",
    help="The data set's folder; or a table, for the review sheet or the authors alone.",
)
@click.option("--force", is_flag=True, help="Replace an export that exists.")
@click.option(
    "--format", type=click.Choice(["parquet", "jsonl"]), default="parquet", show_default=True
)
@click.option("--lang", "langs", multiple=True, metavar="L", help="Only this language, or these.")
@click.option(
    "--source",
    "sources",
    multiple=True,
    metavar="NAME",
    help="Only this source, or these, even if it is a chat.",
)
@chat_option
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="The first day to keep, in UTC.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="The last day to keep.")
@click.option("--min-words", type=_COUNT, metavar="N", help="Leave out shorter posts.")
@click.option("--max-words", type=_COUNT, metavar="N", help="Leave out longer posts.")
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), metavar="P", help="Leave out less sure posts."
)
@click.option(
    "--splits",
    "shares",
    type=click.IntRange(0, 100),
    nargs=3,
    default=(80, 10, 10),
    metavar="N N N",
    help="Percent of authors in train, validation and test.  [default: 80 10 10]",
)
@click.option("--license", metavar="ID", help="For the card, such as cc-by-4.0.")
@click.option(
    "--source-license",
    "source_licenses",
    nargs=2,
    multiple=True,
    metavar="NAME ID",
    help="A source's licence, for the card. May be repeated.",
)
@click.option(
    "--source-citation",
    "source_citations",
    nargs=2,
    multiple=True,
    metavar="NAME TEXT",
    help="How to cite a source, for the card. May be repeated.",
)
@click.option(
    "--keep",
    multiple=True,
    metavar="COLUMN",
    help="Carry this column of the input through, masked.",
)
@click.option(
    "--authors", is_flag=True, help="Write a table of how each author spells each letter."
)
@click.option(
    "--review", type=_COUNT, metavar="N", help="Write a sheet of the N posts most worth correcting."
)
@click.option("--workers", type=_COUNT, metavar="N", help="Local workers (up to one a core).")
@click.option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster.")
def export(
    store: str,
    output: Path,
    force: bool,
    since: datetime | None,
    until: datetime | None,
    review: int | None,
    workers: int | None,
    scheduler: str | None,
    **chosen: Any,
) -> None:
    """Turn a store into a data set that can be published.

    Duplicates are removed, authors become pseudonyms, and mentions, links, e-mail addresses and
    phone numbers are masked. Chats are left out unless you name them.

    \b
    Examples:
      deroman export --store data -o corpus --lang ru --min-confidence 0.8
      deroman export --store data -o sheet.xlsx --lang arz --review 300
    """
    from deroman.flows.publish.dataset.choices import Choices
    from deroman.flows.publish.dataset.exporting import export as export_store
    from deroman.flows.services import services

    first, last = (time.date() if time else None for time in (since, until))
    choices = Choices(since=first, until=last, review=review or 0, **chosen)
    with services(workers, scheduler) as running:
        outcome = export_store(store, output, choices, force=force, services=running, progress=True)
    click.echo(outcome)
