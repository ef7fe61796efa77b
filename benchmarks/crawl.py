"""Posts a second and peak memory of `deroman crawl`, against a VK on loopback with no limits.

python benchmarks/crawl.py [--posts 100000 1000000]

The server runs in this process and invents its posts: frequent Russian words in the pack's
spellings, 80 posts to an author. It shares the machine with the crawl, as a real one would not.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import pyarrow.dataset as ds
import tomli_w

from deroman.models.pack import load_pack

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.crawler.servers.base import TOKEN, Entry
from tests.crawler.servers.vk import Vk

WORDS_PER_POST = 12


class Invented(Sequence):
    """The posts of a span of seconds, one to a second, newest first, made when asked for."""

    def __init__(self, seconds, words, weights):
        self.seconds, self.words, self.weights = seconds, words, weights

    def __len__(self):
        return len(self.seconds)

    def __getitem__(self, page):
        draw = random.Random(self.seconds.start + page.start)
        return [
            Entry(
                second,
                second,
                author=second // 80,
                text=" ".join(draw.choices(self.words, cum_weights=self.weights, k=WORDS_PER_POST)),
            )
            for second in self.seconds[page]
        ]


class EndlessVk(Vk):
    def __init__(self, posts, words, weights):
        super().__init__()
        self.newest = int(time.time()) - 60
        self.oldest = self.newest - posts + 1
        self.vocabulary = words, weights

    def matches(self, word, since, until):
        seconds = range(min(until, self.newest), max(since, self.oldest) - 1, -1)
        return Invented(seconds, *self.vocabulary)


def vocabulary():
    pack = load_pack("ru")
    spelled = {
        typed: frequency * probability
        for word, frequency in pack.frequent_words(10_000)
        for typed, probability in pack.spell(word, pack.styles[0], 3)
    }
    return list(spelled), list(accumulate(spelled.values()))


def measure(posts, words, weights):
    with EndlessVk(posts, words, weights) as vk, tempfile.TemporaryDirectory() as folder:
        limits = dict.fromkeys(
            ["requests_per_run", "requests_per_day", "requests_per_second"], 10**9
        )
        search = {"queries": ["privet"], "generated_queries": 0, "follow_authors": False}
        config = Path(folder, "pipeline.toml")
        source = vk.settings() | limits | search
        config.write_text(tomli_w.dumps({"languages": ["ru"], "sources": [source]}))
        started = time.monotonic()
        command = [sys.executable, "-m", "deroman", "crawl", "--config", config]
        environment = os.environ | {"TEST_TOKEN": TOKEN}
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as crawl:
            _, status, usage = os.wait4(crawl.pid, 0)
        seconds = time.monotonic() - started
        if status:
            sys.exit("the crawl failed")
        stored = ds.dataset(Path(folder, "data", "inbox")).count_rows()
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    cpu = usage.ru_utime + usage.ru_stime
    figures = posts, stored, seconds, cpu, stored / seconds, peak
    return "| {:,} | {:,} | {:.1f} | {:.1f} | {:,.0f} | {:.0f} |".format(*figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--posts", type=int, nargs="+", default=[100_000, 1_000_000])
    sizes = parser.parse_args().posts
    words, weights = vocabulary()
    print("| Served | Stored | Seconds | CPU seconds | Stored a second | Peak MB |")
    print("|---|---|---|---|---|---|")
    for posts in sizes:
        print(measure(posts, words, weights), flush=True)


if __name__ == "__main__":
    main()
