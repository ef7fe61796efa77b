"""Writes the speed benchmarks' inputs: python -m benchmarks.inputs DATA FOLDER [RUSSIAN_WORDS]"""

import json
import random
import sys
from itertools import accumulate, count
from pathlib import Path

from benchmarks.typists import typed_posts
from deroman.models.arrays.files import read_lines


def write_posts(path, posts):
    with path.open("w", encoding="utf-8") as out:
        for author, text in posts:
            print(json.dumps({"author": author, "text": text}, ensure_ascii=False), file=out)
    return path


def russian_lines(data):
    files = sorted(data.glob("native/ru-*"))
    lines = list(dict.fromkeys(line for path in files for line in read_lines(path)))
    random.Random(0).shuffle(lines)
    return lines


def russian_posts(lines, words):
    """Real text by simulated typists of 80 posts each. Past its end, new typists retype it."""
    for round_ in count():
        for author, typed, _ in typed_posts(lines, 80, seed=round_):
            yield f"{author}-{round_}", typed
            words -= len(typed.split())
            if words <= 0:
                return


def arabizi_posts(data, pattern):
    for path in sorted(data.glob(pattern)):
        if not path.name.startswith("ru-"):
            yield from (row.split("\t")[:2] for row in read_lines(path)[1:])


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:3])
    write_posts(folder / "arabizi.jsonl", arabizi_posts(data, "romanized/*.tsv.gz"))
    write_posts(folder / "arabizi-unseen.jsonl", arabizi_posts(data, "gold/*.tsv"))
    unseen = typed_posts(read_lines(data / "native" / "ru-tatoeba.txt.gz"), 80)
    write_posts(folder / "russian-unseen.jsonl", (post[:2] for post in unseen))
    lines = russian_lines(data)
    write_posts(folder / "russian.jsonl", russian_posts(lines, int([*sys.argv, 5_000_000][3])))
    sizes = accumulate(len(line.split()) for line in lines)
    native = (line for line, size in zip(lines, sizes, strict=True) if size <= 10_000_000)
    (folder / "native.txt").write_text("\n".join(native), "utf-8")
