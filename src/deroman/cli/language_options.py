"""The options of every command that converts text."""

from pathlib import Path

import click

lang_option = click.option(
    "--lang",
    default="auto",
    show_default=True,
    metavar="L",
    help="auto, ru, ar (find the dialect), arz, apc, ary, arq, aeb, or a pack's folder.",
)
adapt_option = click.option(
    "--adapt/--no-adapt", default=True, help="Adapt to each author's spelling (the default)."
)
words_option = click.option(
    "--words",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Your own readings, and words to leave alone.",
)
punctuation_option = click.option(
    "--arabic-punctuation/--no-arabic-punctuation",
    default=False,
    help="Write the Arabic comma, semicolon and question mark in Arabic stretches.",
)
analyze_option = click.option(
    "--analyze/--no-analyze",
    default=False,
    help="Add the column words: each word's place, reading and alternatives.",
)
