"""`deroman crawl`"""

from pathlib import Path

import click

config_option = click.option(
    "--config",
    "path",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The TOML file that lists the sources.",
)
store_option = click.option("--store", metavar="DIR", help="In place of the config's store.")


@click.command()
@config_option
@store_option
@click.pass_context
def crawl(ctx: click.Context, path: Path, store: str | None) -> None:
    """Collect new romanized posts, without converting them.

    They wait in the store's inbox for the next `deroman run`.

    \b
    Example:
      deroman crawl --config pipeline.toml
    """
    from deroman.flows.crawling.config import load_config
    from deroman.flows.crawling.jobs import crawl as crawl_sources
    from deroman.flows.crawling.jobs import failures
    from deroman.flows.store import Store

    config = load_config(path)
    if not config.crawled:
        click.echo("Nothing to crawl: `deroman run --config` reads the files sources.")
        return
    outcomes = crawl_sources(config, Store(store or config.store))
    for outcome in outcomes:
        click.echo(outcome)
    for label, cause in (failed := failures(outcomes)).items():
        click.echo(f"Error: {label}: {cause}", err=True)
    ctx.exit(1 if failed else 0)
