"""What correcting a review sheet is worth.

    python benchmarks/review_loop.py GOLD.tsv --lang aeb

The gold set is cut in two. One half goes into a store, and its sheet is "corrected" from the
references. A pack trained on that sheet is scored on the other half, and thrown away. For
comparison, so are packs trained on as many posts drawn at random, and on a few.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa

from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.publish.privacy.names import Names
from deroman.models.arrays.columns import whole
from deroman.normalize.evaluation.references import evaluate_file
from deroman.normalize.formats.posts import read_columns
from deroman.normalize.formats.tables.writers import write_table
from deroman.normalize.options import Options
from deroman.normalize.training.custom import Material, train_pack


def deroman(*arguments):
    command = [sys.executable, "-m", "deroman", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return result.stdout


def error_rate(gold, lang):
    return 100 * evaluate_file(gold, Options(str(lang)), None).cer


def correct(sheet, gold):
    """Do the reviewer's work, in place."""
    mask = Masker(Names(), {}).texts
    texts, references = (mask(whole(gold[name])).to_pylist() for name in ("text", "reference"))
    known = dict(zip(texts, references, strict=True))
    rows = read_columns(sheet).to_pylist()
    rows = [row | {"reference": known.get(row["text"], row["reference"])} for row in rows]
    write_table(sheet, pa.Table.from_pylist(rows), force=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gold", type=Path, help="a table with the columns text and reference")
    parser.add_argument("--lang", default="aeb")
    parser.add_argument("--posts", type=int, default=300)
    parser.add_argument("--small", type=int, nargs="*", default=[5, 40], help="more random sheets")
    parser.add_argument("--no-store", action="store_true", help="only the random sheets")
    parser.add_argument("--seed", type=int, default=0, help="decides the halves")
    given = parser.parse_args()
    gold = read_columns(given.gold)
    order = random.Random(given.seed).sample(range(len(gold)), len(gold))
    seen, held_out = gold.take(order[::2]), gold.take(order[1::2])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        posts, test, store = folder / "posts.jsonl", folder / "test.tsv", folder / "store"
        sheets = {f"random-{n}": folder / f"random-{n}.csv" for n in (*given.small, given.posts)}
        write_table(posts, seen.drop_columns("reference"))
        write_table(test, held_out)
        for size in {*given.small, given.posts}:
            write_table(sheets[f"random-{size}"], seen[:size])
        if not given.no_store:
            sheets["review"] = folder / "review.csv"
            deroman("run", posts, "--store", store, "--lang", given.lang)
            deroman("export", "--store", store, "--review", given.posts, "-o", sheets["review"])
            correct(sheets["review"], seen)

        before = error_rate(test, given.lang)
        print(f"{given.lang} on {len(held_out)} held-out posts: CER {before:.2f}%", flush=True)
        for name, sheet in sheets.items():
            train_pack(Material(extend=given.lang, pairs=[sheet]), folder / name)
            after = error_rate(test, folder / name)
            texts = read_columns(sheet)["text"].to_pylist()
            words = len(" ".join(texts).split())
            print(
                f"{name} sheet, {len(texts)} posts, {words:,} words: "
                f"held-out CER {after:.2f}%, {1 - after / before:.1%} lower",
                flush=True,
            )


if __name__ == "__main__":
    main()
