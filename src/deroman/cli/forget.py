"""`deroman forget`"""

import math

import click

from deroman.cli.run import DEFAULT_STORE


@click.command()
@click.option(
    "--store", default=DEFAULT_STORE, show_default=True, metavar="DIR", help="A folder or a URL."
)
@click.option(
    "--author",
    metavar="NAME",
    help="Remove the person with this name, handle or id, and never take them in again.",
)
@click.option(
    "--older-than",
    type=click.FloatRange(min=0),
    metavar="DAYS",
    help="Remove the posts of --source that are older than this.",
)
@click.option("--source", metavar="NAME", help="Only in this source.")
@click.option("--all-sources", is_flag=True, help="Even if several sources have that author.")
@click.option("--unseen", is_flag=True, help="Keep the author out even if they have no post yet.")
def forget(
    store: str,
    author: str | None,
    older_than: float | None,
    source: str | None,
    all_sources: bool,
    unseen: bool,
) -> None:
    """Remove an author, or old posts, from every part of a store.

    \b
    Examples:
      deroman forget --store data --author vera
      deroman forget --store data --source vk --older-than 30
    """
    from deroman.flows.store import Store
    from deroman.flows.store.forgetting import forget_author, forget_older

    if source and all_sources:
        raise click.UsageError("Give --source or --all-sources, not both.")
    if author is not None and older_than is None:
        removed = forget_author(Store(store), author, source, all_sources, unseen)
    elif author is None and older_than is not None and source and not math.isnan(older_than):
        removed = forget_older(Store(store), source, older_than)
    else:
        raise click.UsageError("Give either --author, or --older-than with --source.")
    click.echo(removed)
    if author is not None:
        click.echo(f"{author} will not be taken in again from {source or 'any source'}.")
