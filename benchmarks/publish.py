"""Time, peak memory and output size of `deroman export` and `deroman report` on a made-up store.

    python benchmarks/publish.py --posts 5000000

Words are drawn from the packs by frequency. A third of the posts have a mention, a link or a phone
number, and a twentieth are spam: copies of 200 messages, with another link and another last word.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.store import Store, layout
from deroman.flows.store.manifest import KnownInput, Manifest, Part
from deroman.models.arrays.columns import concatenate
from deroman.models.pack import load_pack
from deroman.normalize.adaptation.counts import COUNTS, add
from deroman.normalize.options import Options

SOURCES = ("vk", "mastodon", "youtube", "forum.jsonl")
PART_POSTS = 80_000
MEAN_WORDS = 12
VOCABULARY = 30_000
SPAM_MESSAGES, SPAM_WORDS, SPAM_SHARE = 200, 20, 0.05
START, SPAN = 1_600_000_000, 100_000_000


class Language:
    def __init__(self, lang, random):
        self.pack = load_pack(lang)
        self.style = self.pack.styles[0]
        spellings = self.pack.spellings(self.style).sort_by("probability")
        self.spellings = spellings.filter(pc.greater(spellings["probability"], 0.03))
        usual = {row["native"]: row["typed"] for row in self.spellings.to_pylist()}
        words, frequencies = zip(*self.pack.frequent_words(VOCABULARY), strict=True)
        self.native = pa.array(words)
        self.typed = pa.array(["".join(usual.get(c, "") for c in word) or "a" for word in words])
        self.shares = np.array(frequencies) / sum(frequencies)
        self.spam = random.choice(len(words), (SPAM_MESSAGES, SPAM_WORDS), p=self.shares)

    def posts(self, count, random):
        is_spam = random.random(count) < SPAM_SHARE
        lengths = np.where(is_spam, SPAM_WORDS + 1, random.geometric(1 / MEAN_WORDS, count))
        starts = np.append(0, np.cumsum(lengths))
        words = random.choice(len(self.shares), starts[-1], p=self.shares)
        messages = self.spam[random.integers(SPAM_MESSAGES, size=is_spam.sum())]
        words[starts[:-1][is_spam, None] + np.arange(SPAM_WORDS)] = messages
        kinds = np.where(is_spam, 2, random.choice(4, count, p=[0.7, 0.18, 0.1, 0.02]))
        leads = pa.array(["", " @user", " https://example.org/", " +7 9"]).take(kinds)
        numbers = strings(random.integers(10**8, 10**9, count))
        tails = pc.if_else(kinds > 0, concatenate(leads, numbers), "")
        return [
            concatenate(
                pc.binary_join(pa.ListArray.from_arrays(starts, side.take(words)), " "), tails
            )
            for side in (self.typed, self.native)
        ]

    def habits(self, authors, posts_an_author, random):
        rows = self.spellings.take(np.tile(np.arange(len(self.spellings)), len(authors)))
        who = authors.take(np.arange(len(authors)).repeat(len(self.spellings)))
        counts = rows["probability"].to_numpy() * random.gamma(0.5, 4 * posts_an_author, len(rows))
        labels = [pa.repeat(label, len(rows)) for label in (self.pack.lang, self.style)]
        columns = [*who.columns, *labels, rows["native"], rows["typed"], counts]
        return pa.table(columns, schema=layout.HABITS_SCHEMA).filter(counts > 0.5)


def strings(numbers):
    return pa.array(numbers).cast(pa.string())


def made_rows(language, first, count, posts_an_author, random):
    numbers = first + np.arange(count)
    people = numbers // posts_an_author
    text, native = language.posts(count, random)
    seconds = START + SPAN * np.sqrt(random.random(count))
    columns = {
        "id": strings(numbers),
        "source": pa.array(SOURCES).take(people % len(SOURCES)),
        "author": concatenate("author", strings(people)),
        "created_at": pa.array((seconds * 1e6).astype(np.int64), layout.TIME),
        "text": text,
        "native": native,
        "lang": pa.repeat(language.pack.lang, count),
        "confidence": random.beta(6, 1.2, count).astype(np.float32),
        "pack": pa.repeat(language.pack.version, count),
        "extra": concatenate('{"url":"https://example.org/', strings(numbers), '","query":"kak"}'),
        "input": (people % len(SOURCES)).astype(np.int32),
        "read_at": pa.repeat(pa.scalar((START + SPAN) * 10**6, layout.TIME), count),
        "key": pa.Array.from_buffers(
            pa.binary(16), count, [None, pa.py_buffer(random.bytes(16 * count))]
        ),
    }
    return pa.table(columns)


def make_store(folder, posts, langs, posts_an_author):
    random = np.random.default_rng(0)
    languages = [Language(lang, random) for lang in langs]
    store = Store(folder)
    manifest = Manifest(runs=1, options=[Options(lang) for lang in langs])
    manifest.inputs = [KnownInput(source, None, 0) for source in SOURCES]
    parts = max(layout.SHARDS, -(-posts // PART_POSTS))
    share, counts, first = posts // parts // len(languages), [], 0
    for number in range(parts):
        tables, habits = [], []
        for language in languages:
            tables.append(made_rows(language, first, share, posts_an_author, random))
            authors = tables[-1].group_by(["source", "author"]).aggregate([])
            habits.append(language.habits(authors, posts_an_author, random))
            first += share
        rows, habits = pa.concat_tables(tables), pa.concat_tables(habits)
        size = pc.sum(pc.binary_length(rows["text"])).as_py()
        packs = {language.pack.version: share for language in languages}
        part = Part(*divmod(number, layout.SHARDS)[::-1], len(rows), size, len(rows), size, packs)
        manifest.put([part])
        store.write_table(f"{layout.RAW}/{part.name}", layout.labelled(rows, layout.RAW_SCHEMA))
        normalized = layout.labelled(rows, layout.NORMALIZED_SCHEMA, from_chat=False)
        store.write_table(f"{layout.NORMALIZED}/{part.name}", normalized)
        store.write_table(f"{layout.HABITS}/{part.name}", habits)
        counts.append(add([habits.select(COUNTS.names)]))
    store.write_table(layout.counts_file("auto"), add(counts))
    fit = [{"run": 1, "model": "auto", "step": s, "likelihood": -10 - 1 / s} for s in (1, 2, 3)]
    fits = pa.Table.from_pylist(fit, layout.FITS_SCHEMA)
    store.write_table(f"{layout.FITS}/part-000000.parquet", fits)
    store.save(manifest)


def measure(name, output, *arguments):
    command = [sys.executable, "-m", "deroman", *arguments, "-o", output, "--force"]
    started, peak, cpu = time.monotonic(), 0, {}
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for member in [process, *process.children(recursive=True)]:
                    peak = max(peak, member.memory_info().rss)
                    cpu[member.pid] = sum(member.cpu_times()[:2])
            time.sleep(0.05)
        said = process.stdout.read().decode()
    if process.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    files = [output] if output.is_file() else filter(Path.is_file, output.rglob("*"))
    print(
        f"{name}: {time.monotonic() - started:.1f} s, {sum(cpu.values()):.1f} s of CPU, largest "
        f"process {peak / 1e6:,.0f} MB, output {sum(f.stat().st_size for f in files) / 1e6:,.2f} MB"
    )
    print(*(f"    {line}" for line in said.splitlines()), sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--posts", type=int, default=5_000_000)
    parser.add_argument("--langs", nargs="+", default=["ru", "arz", "apc", "ary", "arq", "aeb"])
    parser.add_argument("--posts-an-author", type=int, default=20)
    parser.add_argument("--format", default="parquet")
    parser.add_argument("--only", choices=["export", "report"])
    parser.add_argument("--keep", type=Path, help="a folder for the store, used again if it exists")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        store = folder / "store"
        if not store.exists():
            make_store(store, given.posts, given.langs, given.posts_an_author)
        print(f"{sum(part.rows for part in Store(store).manifest().parts):,} posts", flush=True)
        if given.only != "export":
            measure("report", folder / "report.html", "report", "--store", store)
        if given.only != "report":
            options = ["--store", store, "--format", given.format, "--review", "300"]
            measure("export", folder / "corpus", "export", *options)


if __name__ == "__main__":
    main()
