from pathlib import Path
from typing import Any

import click

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option("-o", "--output", type=Path, required=True, metavar="DIR", help="The pack's folder.")
@click.option("--native", type=_FILE, multiple=True, help="Text in the native script.")
@click.option("--arpa", type=_FILE, help="A word model, instead of or beside native text.")
@click.option(
    "--romanized",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Romanized posts, in any format that convert reads.",
)
@click.option("--pairs", type=_FILE, multiple=True, help="A table of text and reference.")
@click.option("--table", type=_FILE, help="Whole typed words with their readings.")
@click.option(
    "--prior",
    "priors",
    multiple=True,
    metavar="KIND|FILE",
    help="phonetic, visual, combined, uniform (decipher), or a prior file.",
)
@click.option("--extend", metavar="L", help="Start from this language's pack, or pack folder.")
@click.option("--name", help="The language's code in results. The default is the folder's name.")
@click.option("--force", is_flag=True, help="Replace a pack that is already in DIR.")
def train(output: Path, name: str | None, force: bool, **material: Any) -> None:
    """Build a pack from your own material, to use as --lang DIR.

    \b
    Examples:
      deroman train --native greek.txt --prior greek.tsv --romanized posts.jsonl -o el
      deroman train --extend aeb --pairs corrected.csv -o my-aeb
    """
    from deroman.normalize.training.custom import Material, train_pack
    from deroman.normalize.training.validation import Validation

    def report(result: Validation) -> None:
        rates = f"CER {result.before:.2%} before, {result.after:.2%} after"
        click.echo(f"On {result.pairs:,} pairs held out of a trial run: {rates}")

    pack = train_pack(Material(**material), output, name, force, report)
    click.echo(f"Wrote the pack {pack.version}. Use it with --lang {output}")
