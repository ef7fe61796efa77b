"""What is left alone, and what is still found: python -m benchmarks.languages DATA"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.measures import converted, gold, plain_posts
from benchmarks.tables import print_table
from deroman.models.arrays.files import read_lines
from deroman.normalize.engine import Engine
from deroman.normalize.evaluation.metrics import score
from deroman.normalize.options import Options

ROMANIZED = {"ell": "Greek", "fas": "Persian", "hin": "Hindi", "bul": "Bulgarian"}
HOSTS = [["ru-comments"], ["ary-myc", "apc-raidy"]]
OTHER_DIALECTS = ["apc-tweets", "ary-comments", "arq-comments", "aeb-tarc", "apc-harfi"]
HOST_POSTS, STRAY_POSTS, POSTS_A_WRITER = 2400, 50, 8


def columns(path):
    return [row.split("\t")[:2] for row in read_lines(path)[1:]]


def changed_among(texts, authors, host):
    natives = converted(
        [*texts, *(text for _, text in host)], [*authors, *(who for who, _ in host)], "auto"
    )["native"]
    return np.array(texts, object) != np.array(natives[: len(texts)], object)


def other_languages(data):
    posts, changed = defaultdict(list), defaultdict(list)
    for language, text in columns(data / "other" / "posts.tsv.gz"):
        posts[language].append(text)
    strays = [(ROMANIZED.get(x, "16 Latin-script languages"), x) for x in sorted(posts)]
    labels, texts = zip(*((n, t) for n, x in strays for t in posts[x][:STRAY_POSTS]), strict=True)
    writers = [f"writer {n // POSTS_A_WRITER}" for n in range(len(posts["bul"]))]
    for names in HOSTS:
        files = (columns(data / "romanized" / f"{name}.tsv.gz") for name in names)
        host = [post for file in files for post in file[: HOST_POSTS // len(names)]]
        flags = changed_among(texts, [None] * len(texts), host)
        for label in dict.fromkeys(labels):
            changed[label].append(flags[np.array(labels) == label].mean())
        changed[f"Bulgarian, by writers of {POSTS_A_WRITER} posts"].append(
            changed_among(posts["bul"], writers, host).mean()
        )
    print_table(
        ["Posts changed", "Among Russian", "Among Arabizi"],
        [[label, *(f"{x:.1%}" for x in shares)] for label, shares in sorted(changed.items())],
    )


def minorities(data):
    texts, references, _ = gold(data, "ru-chat")
    english = np.resize(np.array(plain_posts(data)["English"], object), 100_000).tolist()
    alone, among = (
        score(converted(texts + others, None, "auto")["native"][: len(texts)], references).cer
        for others in ([], english)
    )
    files = {"arz": gold(data, "arz-tweets").texts[:100]}
    files |= {name: gold(data, name).texts for name in OTHER_DIALECTS}
    sources, texts = zip(*((name, x) for name, file in files.items() for x in file), strict=True)
    result = Engine(Options()).convert(pa.array(texts), None, pa.array(sources))
    found = result.posts["lang"][:100].to_pylist()
    lost = np.mean([lang not in ("arz", None) for lang in found])
    print_table(
        ["Minority", "Result"],
        [
            ["`ru-chat` with no authors, alone and among English", f"{alone:.2%}, {among:.2%} CER"],
            ["100 Egyptian tweets beside five other sources", f"{lost:.0%} in another dialect"],
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    other_languages(data)
    minorities(data)
