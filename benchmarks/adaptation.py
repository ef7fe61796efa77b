"""How well writers' own habits and alphabets are learned: python -m benchmarks.adaptation DATA"""

import argparse
import random
import re
from pathlib import Path

import numpy as np

from benchmarks.alphabets import NAMED, plain_russian, random_alphabet, typed_with
from benchmarks.measures import converted, gold
from benchmarks.tables import print_table
from benchmarks.typists import typed_posts
from deroman.models.arrays.files import read_lines
from deroman.normalize.evaluation.metrics import score

CHANGED_LETTERS = [1, 2, 3, 5, 7, *[10] * 7]
SWAPS = [
    {"sh": "$", "3": "&", "7": "%", "2": "^", "5": "="},
    {"3": "*", "7": "+", "2": "!", "kh": "x", "sh": "~"},
    {"3": "1", "7": "0", "2": "6", "sh": "c", "gh": "4"},
]


def wer_by_author(texts, authors, references, adapt=True):
    natives = np.array(converted(texts, authors, "auto", adapt)["native"], object)
    authors, references = np.array(authors), np.array(references, object)
    rates = {x: score(natives[authors == x], references[authors == x]).wer for x in set(authors)}
    return rates, score(natives, references).wer


def russian_alphabets(data, seed):
    """Each odd writer's posts are mixed with those of 20 ordinary typists."""
    rng = random.Random(seed)
    lines = read_lines(data / "native" / "ru-ud-taiga-devtest.txt.gz")
    drawn = {f"random {n}": random_alphabet(rng, k) for n, k in enumerate(CHANGED_LETTERS)}
    columns, plain = [], plain_russian(lines)
    for posts, adapt in ((60, False), (60, True), (15, True)):
        rows = list(typed_posts(lines[:600], 30))
        for name, alphabet in (NAMED | drawn).items():
            rows += [(name, typed_with(alphabet, x), x) for x in rng.sample(plain, posts)]
        authors, texts, references = map(list, zip(*rows, strict=True))
        rates, _ = wer_by_author(texts, authors, references, adapt)
        of_drawn = [rates[name] for name in drawn]
        columns.append([*(rates[name] for name in NAMED), np.mean(of_drawn), max(of_drawn)])
    names = [*NAMED, f"{len(drawn)} random alphabets, on average", "The worst of them"]
    print_table(
        ["WER of a Russian writer", "`--no-adapt`", "From 60 posts", "From 15"],
        [[name, *(f"{x:.1%}" for x in row)] for name, *row in zip(names, *columns, strict=True)],
    )


def swapped(text, reference, swap):
    """Words that stay Latin, links and mentions are typed as before."""
    signs = re.compile("|".join(swap))
    return " ".join(
        word
        if word in reference.split() or re.search("^[@#]|://|^[^a-zA-Z]*$", word)
        else signs.sub(lambda sign: swap[sign[0]], word)
        for word in text.split(" ")
    )


def egyptian_signs(data):
    texts, references, _ = gold(data, "arz-tweets")
    inputs = {"As typed": texts}
    for swap in SWAPS:
        label = ", ".join(f"`{new}` for `{old}`" for old, new in swap.items())
        inputs[label] = [swapped(*post, swap) for post in zip(texts, references, strict=True)]
    print_table(
        ["`arz-tweets`, with no authors", "WER"],
        [
            [label, f"{score(converted(typed, None, 'auto')['native'], references).wer:.1%}"]
            for label, typed in inputs.items()
        ],
    )


def real_writers(data):
    rows = []
    for name in ("ru-authors", "apc-harfi"):
        texts, references, authors = gold(data, name)
        _, plain = wer_by_author(texts, authors, references, adapt=False)
        rates, adapted = wer_by_author(texts, authors, references)
        rows.append([name, *(f"{x:.1%}" for x in (plain, adapted, max(rates.values())))])
    print_table(["WER of real writers", "`--no-adapt`", "Adapted", "The worst writer"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    russian_alphabets(arguments.data, arguments.seed)
    egyptian_signs(arguments.data)
    real_writers(arguments.data)
