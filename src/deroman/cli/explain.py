"""`deroman explain`."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from deroman.cli.language_options import lang_option, words_option

if TYPE_CHECKING:
    from deroman.normalize.adaptation.profile import Spelling
    from deroman.normalize.decoding.explanation import Word

_ORIGINS = {"sound": "by sound", "shape": "by shape", "own": "their own"}


@click.command()
@click.argument("text", nargs=-1)
@lang_option
@words_option
@click.option("--author", metavar="NAME", help="Read as this author, and show their alphabet.")
@click.option("--store", metavar="DIR", help="A store, or a saved converter, that knows them.")
@click.option("--source", metavar="NAME", help="Their source in the store.")
@click.option("--posts", metavar="FILE", help="A file with their posts.")
@click.pass_context
def explain(
    ctx: click.Context,
    /,
    text: tuple[str, ...],
    lang: str,
    words: Path | None,
    author: str | None,
    store: str | None,
    source: str | None,
    posts: str | None,
) -> None:
    """Show each word's readings, with their probabilities.

    Without TEXT, each line of standard input is explained. An author's habits are learned from
    --store, from --posts, or else from the lines themselves; with either option and no TEXT, only
    their alphabet is shown.

    \b
    Examples:
      deroman explain --lang ru "on bil doma"
      deroman explain --author hans --store data kosa
    """
    if (store or posts) and not author:
        raise click.UsageError("--store and --posts need --author.")
    if source and not store:
        raise click.UsageError("--source needs --store.")
    if store and (posts or words or ctx.get_parameter_source("lang") != ParameterSource.DEFAULT):
        raise click.UsageError("--store has its own posts, language and words.")
    from deroman.cli.authors import posts_by, stored_author
    from deroman.converter import Converter
    from deroman.normalize.decoding.explanation import explained

    given = [" ".join(text)] if text else []
    lines = given if given or store or posts else click.open_file("-", encoding="utf-8")
    if not author:
        converter = Converter(lang, words=words)
        for line in lines:
            _show_words(converter.explain(line))
        return
    converter = stored_author(store, author, source) if store else Converter(lang, words=words)
    if posts:
        converter.learn(posts_by(author, posts), authors=author)
    lines = list(lines)
    analyses = converter.analyze(lines, authors=author)["words"].to_pylist()
    for line, analysis in zip(lines, analyses, strict=True):
        _show_words(explained(line, analysis))
    if not store and not posts:
        converter.learn(lines, authors=author)
    _show_alphabet(author, converter.alphabet(author))


def _show_words(words: list["Word"]) -> None:
    width = max((len(word.typed) for word in words), default=0)
    for word in words:
        readings = "  ".join(f"{native} {share:.3f}" for native, share in word.readings)
        click.echo(f"{word.typed:{width}}  {readings}")


def _show_alphabet(author: str, spellings: list["Spelling"]) -> None:
    click.echo(f"\nThe alphabet of {author}:" if spellings else f"{author} has no romanized posts.")
    for native, own in groupby(spellings, lambda spelling: spelling.native):
        shown = (
            f"{x.typed} {x.share:.0%} {_ORIGINS[x.origin]}" if x.typed else f"dropped {x.share:.0%}"
            for x in own
        )
        click.echo(f"{native or 'short vowels'}  {', '.join(shown)}")
