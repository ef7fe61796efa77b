"""The steps of a whole build, in their order."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from deroman.models.channel.priors import read_prior
from deroman.models.langid import DETECTOR_FILE
from deroman.models.pack import TABLE_FILE, Pack, emission_file
from deroman.normalize.training.bundled.channels import ChannelModels
from deroman.normalize.training.bundled.languages import LanguageModels
from deroman.normalize.training.bundled.latin import LEXICONS, frequent_words, write_latin_lexicons
from deroman.normalize.training.bundled.recipe import Recipe, read_recipe
from deroman.normalize.training.bundled.sources import Sources
from deroman.normalize.training.bundled.steps import Step, run_steps
from deroman.normalize.training.detector import write_detector


def build(
    root: Path, corpus: Path | None = None, redo: Sequence[str] = (), skip: Sequence[str] = ()
) -> list[str]:
    """From `root`'s data/ and counts/ to its packs/. Returns the names of the steps that ran."""
    steps = _steps(read_recipe(root), corpus)
    with threadpool_limits(1, "blas"):  # the matrices are small, and one thread sums in one order
        return run_steps(steps, root / "counts" / "stamps.json", corpus is not None, redo, skip)


def _steps(recipe: Recipe, corpus: Path | None) -> Iterator[Step]:
    shared = recipe.folder("shared")
    chat = sorted(recipe.root.glob("data/text/*-chat.txt")) + sorted(
        recipe.root.glob("data/text/*-words.txt")
    )
    latin = [recipe.other_languages, chat, recipe.sources.get("wordfreq:")]
    if recipe.other_languages:
        files = [shared / f"latin-{name}.arrow" for name in LEXICONS]
        make = partial(write_latin_lexicons, shared, recipe.other_languages)
        yield Step("latin", make, files, latin)
    packs: list[Pack] = []
    for name in recipe.scripts:
        sources = Sources(recipe, name, corpus)
        channels = ChannelModels(sources)
        yield from sources.steps()
        yield from LanguageModels(sources).steps()
        yield from channels.steps()
        packs += channels.packs.values()

    priors = {
        x: recipe.root / "data" / "priors" / "other" / f"{x}.tsv" for x in recipe.other_romanized
    }

    def detector() -> None:
        others = {x: frequent_words(x, 100_000) for x in ("en", "fr", *recipe.other_languages)}
        romanized = {
            x: (frequent_words(x, 100_000), read_prior(path)) for x, path in priors.items()
        }
        write_detector(shared / DETECTOR_FILE, packs, others, romanized)

    if recipe.other_languages:
        simulated = [
            pack.folder / file
            for pack in packs
            for file in (TABLE_FILE, *pack.manifest.lexicons, *map(emission_file, pack.styles))
        ]
        yield Step("detector", detector, [shared / DETECTOR_FILE], [latin, simulated, priors])
