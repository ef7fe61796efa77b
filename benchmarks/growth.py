"""Features at a usual size and at ten times it: python -m benchmarks.growth DATA"""

import argparse
import random
import shutil
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks import inputs
from benchmarks.alphabets import plain_russian, random_alphabet, typed_with
from benchmarks.publish import make_store
from benchmarks.speed import DEROMAN, timed
from benchmarks.tables import print_table


def analyze(lines, folder, words):
    posts = inputs.write_posts(folder / "posts.jsonl", inputs.russian_posts(lines, words))
    return ["convert", posts, "--analyze", "-o", folder / "out.parquet"]


def romanize(lines, folder, posts):
    (folder / "native.txt").write_text("\n".join(lines[:posts]), "utf-8")
    return ["romanize", folder / "native.txt", "--lang", "ru"]


def odd_writers(lines, folder, writers):
    rng, plain = random.Random(0), cycle(plain_russian(lines[: 100 * writers]))
    alphabets = (random_alphabet(rng, 5) for _ in range(writers))
    posts = (
        (f"odd{n}", typed_with(x, y)) for n, x in enumerate(alphabets) for y in islice(plain, 15)
    )
    return ["convert", inputs.write_posts(folder / "odd.jsonl", posts), "-o", folder / "out.jsonl"]


def status(_, folder, posts):
    make_store(folder / "store", posts, ["ru"], 20)
    return ["status", "--store", folder / "store"]


def forget(_, folder, posts):
    make_store(folder / "store", posts, ["ru"], 20)
    return ["forget", "--store", folder / "store", "--author", "author8", "--source", "vk"]


FEATURES = {
    analyze: (500_000, "words"),
    romanize: (20_000, "posts"),
    odd_writers: (1_000, "writers of 15 posts"),
    status: (100_000, "posts"),
    forget: (100_000, "posts"),
}


def figures(*arguments):
    seconds, memory = timed(*DEROMAN, *arguments)
    return f"{seconds:.1f} s, {memory:,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="*", choices=[x.__name__ for x in FEATURES])
    parser.add_argument("--old-stores", nargs=2, type=Path, help="of format 1; copies are migrated")
    given = parser.parse_args()
    lines, rows = inputs.russian_lines(given.data), []
    for prepare, (size, unit) in FEATURES.items():
        if given.only is None or prepare.__name__ in given.only:
            rows.append([prepare.__name__, f"{size:,} {unit}"])
            for factor in (1, 10):
                with tempfile.TemporaryDirectory() as scratch:
                    rows[-1].append(figures(*prepare(lines, Path(scratch), factor * size)))
    if given.old_stores:
        rows.append(["migration", given.old_stores[0].name])
        for store in given.old_stores:
            with tempfile.TemporaryDirectory() as scratch:
                rows[-1].append(figures("run", "--store", shutil.copytree(store, f"{scratch}/s")))
    print_table(["Work", "Usual size", "At that size", "At ten times it"], rows)


if __name__ == "__main__":
    main()
