"""`deroman run`"""

import glob
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from deroman.cli.input_options import input_options
from deroman.cli.language_options import (
    adapt_option,
    analyze_option,
    lang_option,
    punctuation_option,
    words_option,
)

if TYPE_CHECKING:
    from deroman.normalize.formats.options import ReadOptions
    from deroman.normalize.options import Options

DEFAULT_STORE = "data"
_CONVERTING = ("lang", "adapt", "words", "arabic_punctuation", "analyze")


def _existing(
    ctx: click.Context, option: click.Parameter, names: tuple[str, ...]
) -> tuple[str, ...]:
    for name in names:
        if "://" not in name and not glob.has_magic(name):
            click.Path(exists=True).convert(name, option, ctx)
    return names


@click.command()
@click.argument("files", nargs=-1, callback=_existing, metavar="[FILE]...")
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
@punctuation_option
@analyze_option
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
    files: tuple[str, ...],
    store: str | None,
    config: Path | None,
    source: str | None,
    rebuild: bool,
    workers: int | None,
    scheduler: str | None,
    **chosen: Any,
) -> None:
    """Take posts into a store and convert the new ones.

    The result is Parquet in DIR/normalized. A FILE may be a folder, a glob or a URL. Options that
    you leave out are those that the store last had for it. Without a FILE, this finishes an
    interrupted run and takes in what has been crawled; with --rebuild, --lang, --words and
    --adapt then apply to the whole store, or to --source.

    \b
    Example:
      deroman run examples/russian.jsonl examples/egyptian.jsonl --store data
    """
    unstated = frozenset(
        n for n in chosen if ctx.get_parameter_source(n) is ParameterSource.DEFAULT
    )
    if config and (files or rebuild):
        raise click.UsageError("--config goes with neither a FILE nor --rebuild; run them in turn.")
    stated = set(chosen) - unstated
    if not files and stated - set(_CONVERTING):
        raise click.UsageError("The format and column options need a FILE to apply to.")
    if not files and (source or stated) and not (rebuild and stated):
        raise click.UsageError(
            "The source and language options need a FILE, or --rebuild with a language option."
        )

    if config:
        from deroman.flows.crawling.pipeline import run_config

        summary = run_config(config, store=store, workers=workers, scheduler=scheduler)
    else:
        from deroman.flows.run import Input, Renewal
        from deroman.flows.run import run as run_store
        from deroman.flows.services import services
        from deroman.flows.store import Store

        opened = Store(store or DEFAULT_STORE)
        if not files and not (rebuild and opened.has_contents()):
            opened.manifest()
        options, reading = _options(**chosen)
        inputs = [Input(file, source, options, reading, unstated) for file in files]
        renewal = Renewal(options, unstated, source) if stated and not files else rebuild
        with services(workers, scheduler) as running:
            summary = run_store(opened, inputs, rebuild=renewal, services=running, progress=True)
    click.echo(summary)
    for name, reason in summary.failed.items():
        click.echo(f"Error: {name}: {reason}", err=True)
    ctx.exit(1 if summary.failed else 0)


def _options(
    lang: str,
    adapt: bool,
    words: Path | None,
    arabic_punctuation: bool,
    analyze: bool,
    **reading: Any,
) -> tuple["Options", "ReadOptions"]:
    from deroman.normalize.candidates.user_words import read_words
    from deroman.normalize.formats.options import ReadOptions
    from deroman.normalize.options import Options

    return Options(lang, adapt, read_words(words), arabic_punctuation, analyze), ReadOptions(
        **reading
    )
