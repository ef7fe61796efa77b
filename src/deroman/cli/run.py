"""`deroman run`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from deroman.cli.input_options import input_options
from deroman.cli.language_options import adapt_option, lang_option, words_option

if TYPE_CHECKING:
    from deroman.flows.run import Input

DEFAULT_STORE = "data"


@click.command()
@click.argument(
    "files", nargs=-1, type=click.Path(exists=True, path_type=Path), metavar="[FILE]..."
)
@click.option("--store", metavar="DIR", help=f"A folder or a URL.  [default: {DEFAULT_STORE}]")
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Crawl and read the sources of this TOML file.",
)
@click.option("--source", metavar="NAME", help="The source of these files, if not each one's name.")
@lang_option
@adapt_option
@words_option
@input_options
@click.option("--rebuild", is_flag=True, help="Convert every post of the store again.")
@click.option(
    "--workers", type=click.IntRange(min=1), metavar="N", help="Local workers (up to one a core)."
)
@click.option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster.")
@click.pass_context
def run(
    ctx: click.Context,
    /,
    files: tuple[Path, ...],
    store: str | None,
    config: Path | None,
    source: str | None,
    rebuild: bool,
    workers: int | None,
    scheduler: str | None,
    **chosen: Any,
) -> None:
    """Take posts into a store and convert the new ones.

    The result is Parquet in DIR/normalized. A FILE may be a folder. Options that you leave out
    are those that the store last had for it. Without a FILE, this finishes an interrupted run and
    takes in what has been crawled.

    \b
    Example:
      deroman run examples/russian.jsonl examples/egyptian.jsonl --store data
    """
    unstated = {n for n in chosen if ctx.get_parameter_source(n) is ParameterSource.DEFAULT}
    if config and (files or rebuild):
        raise click.UsageError("--config goes with neither a FILE nor --rebuild; run them in turn.")
    if not files and (source or unstated != set(chosen)):
        raise click.UsageError("The source, language and column options need a FILE to apply to.")

    if config:
        from deroman.flows.crawling.pipeline import run_config

        summary = run_config(config, store=store, workers=workers, scheduler=scheduler)
    else:
        from deroman.flows.run import run as run_store
        from deroman.flows.services import services
        from deroman.flows.store import Store

        opened = Store(store or DEFAULT_STORE)
        if not files:
            opened.manifest()
        inputs = _inputs(files, source, frozenset(unstated), **chosen)
        with services(workers, scheduler) as running:
            summary = run_store(opened, inputs, rebuild=rebuild, services=running, progress=True)
    click.echo(summary)
    for name, reason in summary.failed.items():
        click.echo(f"Error: {name}: {reason}", err=True)
    ctx.exit(1 if summary.failed else 0)


def _inputs(
    files: tuple[Path, ...],
    source: str | None,
    unstated: frozenset[str],
    lang: str,
    adapt: bool,
    words: Path | None,
    **reading: Any,
) -> list["Input"]:
    from deroman.flows.run import Input
    from deroman.normalize.candidates.user_words import read_words
    from deroman.normalize.formats.options import ReadOptions
    from deroman.normalize.options import Options

    options = Options(lang, adapt, read_words(words))
    return [Input(file, source, options, ReadOptions(**reading), unstated) for file in files]
