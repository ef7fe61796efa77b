from collections.abc import Sequence
from pathlib import Path

import click

from deroman.models.errors import DeromanError
from deroman.models.registry import PACKS
from deroman.normalize import progress
from deroman.normalize.training.bundled.build import build


@click.command()
@click.argument("corpus", type=click.Path(True, file_okay=False, path_type=Path), required=False)
@click.option("--redo", multiple=True, metavar="STEP", help="Run it even if it is up to date.")
@click.option("--skip", multiple=True, metavar="STEP", help="Leave it for a later build.")
def main(corpus: Path | None, redo: Sequence[str], skip: Sequence[str]) -> None:
    """Bring this checkout's packs up to date. With CORPUS, their counts too.

    STEP is the beginning of steps' names, such as `tagger` or `lexicon:arz`.
    """
    try:
        with progress.shown():
            click.echo(f"Steps run: {len(build(PACKS.parent, corpus, redo, skip))}")
    except (DeromanError, OSError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
