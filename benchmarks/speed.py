"""Times whole processes, ours and the peers', on the same files: python -m benchmarks.speed DATA"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa

import deroman
from benchmarks import inputs
from benchmarks.tables import print_table

DEROMAN = [Path(sys.executable).with_name("deroman")]
PEER = [sys.executable, Path(__file__).with_name("peers.py")]
EXAMPLES = Path(__file__).parent.parent / "examples"
INPUTS = {
    "russian": ("ru", "transliterate"),
    "russian-unseen": ("ru", "transliterate"),
    "arabizi": ("ary", "arabizi"),
    "arabizi-unseen": ("ary", "arabizi"),
}
SLOWER_PEERS = [
    ("cyrtranslit", "russian", 5),
    ("aaransia", "arabizi", 5),
    ("egyptian-arabizi-franco", "arabizi", 500),
]


# A child's peak memory starts at its parent's, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def timed(*command, stdin=b"", **environment):
    """Seconds by the clock, and the largest process's peak memory in MB."""
    launcher = [sys.executable, "-c", _LAUNCHER, *command]
    done = subprocess.run(launcher, input=stdin, capture_output=True, env=os.environ | environment)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr.decode()}")
    return tuple(map(float, done.stdout.split()))


def read(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def in_python(path, kind):
    """For a process of its own: only the call is timed, loading the pack included."""
    posts = read(Path(path))
    texts, authors = ([post[key] for post in posts] for key in ("text", "author"))
    if kind == "Arrow array":
        texts, authors = pa.array(texts), pa.array(authors)
    start = time.perf_counter()
    deroman.convert(texts, "ru", authors=authors)
    print(time.perf_counter() - start)


def race(path, commands, repeats):
    """Each command's least time and its memory. They take turns, since a machine's speed drifts."""
    runs = [{name: timed(*command) for name, command in commands.items()} for _ in range(repeats)]
    words = sum(len(post["text"].split()) for post in read(path))
    for name in commands:
        seconds, memory = min(run[name] for run in runs)
        figures = f"{seconds:.1f}", f"{words / seconds:,.0f}", f"{memory:,.0f}"
        yield [f"{path.stem}, {words:,} words", name, *figures]


def files(folder, repeats):
    out, rows = folder / "out.jsonl", []
    for name, (lang, fastest) in INPUTS.items():
        path = folder / f"{name}.jsonl"
        commands = {"`convert`": [*DEROMAN, "convert", path, "-o", out, "--force"]}
        if "unseen" not in name:
            commands[f"`convert --lang {lang}`"] = [*commands["`convert`"], "--lang", lang]
        rows += race(path, commands | {fastest: [*PEER, fastest, lang, path, out]}, repeats)
    print_table(["Input", "Work", "Seconds", "Words a second", "Peak MB"], rows)


def slower_peers(folder, _):
    """On every so many posts, since they would take minutes."""
    rows = []
    for peer, name, stride in SLOWER_PEERS:
        posts = (post.values() for post in read(folder / f"{name}.jsonl")[::stride])
        path = inputs.write_posts(folder / f"{name}-sample.jsonl", posts)
        rows += race(path, {peer: [*PEER, peer, INPUTS[name][0], path, folder / "out.jsonl"]}, 1)
    print_table(["Input", "Work", "Seconds", "Words a second", "Peak MB"], rows)


def python(folder, _):
    path, rows = str(folder / "russian.jsonl"), []
    for kind in ("list", "Arrow array"):
        code = f"from benchmarks.speed import in_python; in_python({path!r}, {kind!r})"
        rows.append([kind, f"{float(subprocess.check_output([sys.executable, '-c', code])):.1f}"])
    print_table(["`deroman.convert()` on the Russian", "Seconds"], rows)


def one_post(path, lang):
    """The median over posts that were not converted before."""
    tens = (post["text"].split()[:10] for post in read(path)[:20_000])
    posts = list(dict.fromkeys(" ".join(words) for words in tens if len(words) == 10))[:1100]
    deroman.convert(posts[:100], lang)
    times = []
    for post in posts[100:]:
        start = time.perf_counter()
        deroman.convert(post, lang)
        times.append(time.perf_counter() - start)
    return f"{1000 * statistics.median(times):.2f} ms"


def latencies(folder, _):
    def median(*arguments, stdin=b""):
        seconds = [timed(*DEROMAN, *arguments, stdin=stdin)[0] for _ in range(5)]
        return f"{statistics.median(seconds):.2f} s"

    line = b"4to mowet bit' ly4we\n"
    first, _ = timed(*DEROMAN, "convert", stdin=line, NUMBA_CACHE_DIR=str(folder / "empty"))
    run = [*DEROMAN, "run", *sorted(EXAMPLES.glob("*.jsonl")), "--store"]
    first_run, _ = timed(*run, folder / "store", NUMBA_CACHE_DIR=str(folder / "also-empty"))
    runs = [timed(*run, folder / f"store-{n}")[0] for n in range(3)]
    rows = [
        ["`deroman --help`", median("--help")],
        ["One Russian line through `convert`", median("convert", stdin=line)],
        ["One Arabizi line", median("convert", stdin=b"ana 3ayez aroo7\n")],
        ["The very first line, which compiles", f"{first:.1f} s"],
        [
            "`deroman.convert()`, a new ten-word Russian post",
            one_post(folder / "russian.jsonl", "ru"),
        ],
        ["The same in Arabizi", one_post(folder / "arabizi.jsonl", "aeb")],
        ["`deroman run` on `examples/`", f"{statistics.median(runs):.1f} s"],
        ["The very first, which compiles", f"{first_run:.1f} s"],
    ]
    print_table(["Work", "Time"], rows)


def training(folder, _):
    material = ["--native", folder / "native.txt", "--romanized", folder / "russian.jsonl"]
    seconds, memory = timed(*DEROMAN, "train", *material, "-o", folder / "pack")
    print_table(
        ["Work", "Seconds", "Peak memory"],
        [["`train`, 10 million native words", f"{seconds:.0f}", f"{memory:,.0f} MB"]],
    )


TABLES = {x.__name__: x for x in (files, slower_peers, python, latencies, training)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(
            [sys.executable, "-m", "benchmarks.inputs", arguments.data, scratch], check=True
        )
        for lang in ("ru", "arz"):  # compile beforehand
            timed(*DEROMAN, "convert", EXAMPLES / "russian.jsonl", "--lang", lang)
        for name in arguments.only:
            TABLES[name](Path(scratch), arguments.repeats)
