"""The share of real posts that an export mends, masks or leaves out.

    python benchmarks/masking.py FOLDER [--show PLACEHOLDER]

The folder holds `LANG-name.tsv.gz` files with the columns author and text.
"""

import argparse
import gzip
import time
from collections import Counter
from pathlib import Path

import pyarrow as pa

from deroman.flows.publish.cleaning import cleaned
from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.publish.privacy.names import Names, names_table
from deroman.flows.publish.privacy.spans import PLACEHOLDERS
from deroman.flows.store.blocklist import AUTHOR_COLUMNS
from deroman.models.registry import bundled
from deroman.normalize.options import Options


def read_posts(folder):
    for path in sorted(folder.glob("*.tsv.gz")):
        lang = path.name.partition("-")[0]
        with gzip.open(path, "rt", encoding="utf-8", newline="\n") as lines:
            for line in list(lines)[1:]:
                author, text = line.rstrip("\n").split("\t")
                row = {"text": text, "lang": lang if lang in bundled() else "arz"}
                yield row | {"from_chat": False} | dict.fromkeys(AUTHOR_COLUMNS, author)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", help="print the posts that are counted under this name")
    given = parser.parse_args()
    posts = pa.Table.from_pylist(list(read_posts(given.folder))).combine_chunks()
    masker = Masker(Names(names_table(posts)), {lang: Options(lang) for lang in bundled()})
    started = time.process_time()
    clean = cleaned(posts["text"].chunk(0))
    masked = masker.texts(clean, posts["lang"].chunk(0))
    print(f"{len(posts):,} posts in {time.process_time() - started:.1f} s of CPU")
    counts = Counter()
    for text, mended, shown in zip(
        *(x.to_pylist() for x in (posts["text"], clean, masked)), strict=True
    ):
        kinds = ["left out"] if mended is None else ["mended"] * (mended != text)
        if shown != mended:
            kinds += ["masked", *(mark for mark in PLACEHOLDERS if mark in shown)]
        kinds += ["changed"] * bool(kinds)
        counts.update(kinds)
        if given.show in kinds:
            print(f"{text!r}\t{shown!r}")
    for kind, count in counts.most_common():
        print(f"{kind}: {count:,} ({count / len(posts):.2%})")


if __name__ == "__main__":
    main()
