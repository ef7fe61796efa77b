"""Tunes the packs' settings and prints the ablation: python -m benchmarks.tune DATA

Settings move by coordinate descent on the even rows of the reference sets. The odd rows are only
reported. A script's packs move together, so that no setting is fitted to one small set.
"""

import argparse
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import tomlkit

from benchmarks.measures import converted, gold, language_of
from benchmarks.tables import print_table
from deroman.models.language.word_table import WordTable
from deroman.models.pack import load_pack
from deroman.models.registry import PACKS, bundled
from deroman.models.settings import ScoringSettings, Settings
from deroman.normalize.candidates import generator
from deroman.normalize.evaluation.metrics import score

RECIPE = PACKS.parent / "data" / "recipe.toml"
SIGNED = vars(ScoringSettings()).keys() - {"context", "tagger", "ranker", "latin_damping"}
MIN_GAIN = 0.003  # of the errors: a smaller gain is taken for noise


class ReferenceSets:
    """Those of one script's packs."""

    def __init__(self, data, script):
        langs = [lang for lang, manifest in bundled().items() if manifest.script == script]
        names = [path.stem for path in sorted(data.glob("gold/*.tsv"))]
        self.posts = {name: gold(data, name) for name in names if language_of(name) in langs}
        self.packs = list(map(load_pack, langs))

    def rates(self, adapt=True):
        """CER as [set, half]."""
        rows = []
        for name, posts in self.posts.items():
            native = converted(posts.texts, posts.authors, language_of(name), adapt)["native"]
            rows.append([score(native[x::2], posts.references[x::2]).cer for x in (0, 1)])
        return np.array(rows)

    @contextmanager
    def patched(self, attribute, value_of):
        with ExitStack() as stack:
            for pack in self.packs:
                stack.enter_context(patch.object(pack, attribute, value_of(pack)))
            yield

    def changed(self, values_of):
        return self.patched("settings", lambda x: x.settings.updated(values_of(x.settings.flat())))

    def shifted(self, shifts):
        return self.changed(lambda old: {name: old[name] + x for name, x in shifts.items()})


def descend(loss, steps, rounds):
    """How far to move each number, in multiples of its step, to lower `loss` of those moves."""
    shifts, best = {}, loss({})
    for _ in range(rounds):
        before = best
        for name, step in steps.items():
            for move in (step, -step):
                start = best
                while True:
                    trial = shifts | {name: shifts.get(name, 0) + move}
                    if (value := loss(trial)) >= best * (1 - MIN_GAIN):
                        break
                    shifts, best = trial, value
                if best < start:
                    break
        if best == before:
            break
    return shifts


def tune(sets, names, rounds):
    before, values = sets.rates(), sets.packs[0].settings.flat()

    def loss(shifts):
        """Each set counts by its share of errors removed. Trust and sizes stay above zero."""
        if any(values[x] > 0 >= values[x] + by and x not in SIGNED for x, by in shifts.items()):
            return np.inf
        with sets.shifted(shifts):
            return np.mean((sets.rates()[:, 0] + 0.01) / (before[:, 0] + 0.01))

    shifts = descend(loss, {name: step_of(name, values[name]) for name in names}, rounds)
    with sets.shifted(shifts):
        rows = zip(sets.posts, before, sets.rates(), strict=True)
    print_table(
        ["CER", "Tuning half", "Other half"],
        [[name, *(f"{a:.2%} → {b:.2%}" for a, b in zip(*x, strict=True))] for name, *x in rows],
    )
    print(", ".join(f"{x} {by:+g}" for x, by in shifts.items()) or "Nothing moved.", end="\n\n")
    return shifts


def step_of(name, value):
    """Half a nat for what is added to a score, and a fifth of anything else."""
    if name in SIGNED:
        return 0.5
    return max(round(value / 5), 1) if isinstance(value, int) else float(f"{value / 5:.1g}")


def write_recipe(sets, shifts):
    recipe, first = tomlkit.parse(RECIPE.read_text("utf-8")), sets.packs[0]
    script = next(x for x in recipe["scripts"].values() if first.lang in x["packs"])
    common = script.setdefault("settings", tomlkit.inline_table())
    for name, shift in shifts.items():
        common.setdefault(name, Settings().flat()[name])
        for section in (script, *script["packs"].values()):
            if name in section.get("settings", {}):
                section["settings"][name] = round(section["settings"][name] + shift, 3)
    RECIPE.write_text(tomlkit.dumps(recipe), "utf-8")


def ablate(sets):
    scorers = generator.SCORERS
    without = {
        "Everything": ExitStack(),
        "No word model": sets.changed(lambda _: {"context": 0}),
        "No letter model": sets.changed(lambda _: {"unknown": -1000}),
        "No ranker": sets.patched("ranker", lambda _: None),
        "No like spellings": sets.patched("similar", lambda _: WordTable.of({})),
        "No word table": sets.patched("table", lambda _: WordTable.of({})),
    }
    for scorer in scorers:
        others = [x for x in scorers if x is not scorer]
        without[f"No `{scorer.__name__}`"] = patch.object(generator, "SCORERS", others)
    rows = {}
    for label, change in without.items():
        with change:
            rows[label] = sets.rates()
    rows["No adaptation"] = sets.rates(adapt=False)
    cells = [[label, *(f"{x:.2%}" for x in rates[:, 1])] for label, rates in rows.items()]
    print_table(["CER on the other half", *(f"`{name}`" for name in sets.posts)], cells)


if __name__ == "__main__":
    scripts = list(dict.fromkeys(manifest.script for manifest in bundled().values()))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scripts", nargs="+", choices=scripts, default=scripts)
    parser.add_argument("--settings", nargs="+", default=list(vars(ScoringSettings())))
    parser.add_argument("--rounds", type=int, default=2, help="0 prints only the ablation")
    parser.add_argument("--write", action="store_true", help="put the result into the recipe")
    arguments = parser.parse_args()
    for script in arguments.scripts:
        sets = ReferenceSets(arguments.data, script)
        shifts = tune(sets, arguments.settings, arguments.rounds) if arguments.rounds else {}
        if arguments.write and shifts:
            write_recipe(sets, shifts)
        ablate(sets)
