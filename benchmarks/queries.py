"""How many real posts the top query words find, and how many foreign ones.

python benchmarks/queries.py DATA [--top 200]

DATA holds gold/*.tsv (author, text, reference) and tags/*.tsv.gz (sentence, author, token, tag).
"""

import argparse
import gzip
import re
from itertools import groupby
from pathlib import Path

from deroman.crawler.queries import ranked_queries

GOLD = {
    "ru-chat": "ru",
    "arz-tweets": "arz",
    "apc-tweets": "apc",
    "aeb-tarc": "aeb",
    "ary-comments": "ary",
    "arq-comments": "arq",
}
NEUTRAL_TAGS = {"other", "shared"}


def rows(text):
    return [line.split("\t") for line in text.split("\n")[1:] if line]


def foreign_posts(data):
    """Wholly English posts, and the French words of each post: few are wholly French."""
    english, french = [], []
    for path in sorted(data.glob("tags/*.tsv.gz")):
        for _, group in groupby(rows(gzip.decompress(path.read_bytes()).decode()), lambda r: r[0]):
            tokens = [row[2:4] for row in group]
            if {tag for _, tag in tokens} - NEUTRAL_TAGS == {"english"}:
                english.append(" ".join(token for token, _ in tokens))
            french.append(" ".join(token for token, tag in tokens if tag in ("fr", "french")))
    return english, french


def matched(posts, queries):
    """Of the posts of three or more words, as a search engine would: whole words, in any case."""
    words = [set(re.findall(r"\w+", post.lower())) for post in posts if len(post.split()) >= 3]
    hits = sum(not queries.isdisjoint(post) for post in words)
    return f"{hits / len(words):.1%} of {len(words):,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--top", type=int, default=200)
    arguments = parser.parse_args()
    foreign = foreign_posts(arguments.data)
    print("| Set | Its posts | English | French |\n|---|---|---|---|")
    for name, lang in GOLD.items():
        queries = {query.typed.lower() for query in ranked_queries(lang)[: arguments.top]}
        gold = [row[1] for row in rows((arguments.data / f"gold/{name}.tsv").read_text("utf-8"))]
        shares = [matched(posts, queries) for posts in (gold, *foreign)]
        print(f"| `{name}` | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
