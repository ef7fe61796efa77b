"""How `deroman run` scales with workers and with size, and how it compares with `convert`.

    python benchmarks/scaling.py 5m-words.jsonl 50m-words.jsonl

Each file holds posts with `author` and `text`; give the smallest first. Every run is a process of
its own on a new store, and its time includes starting Prefect and Dask.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import click

SHARDED_STAGES = ("read", "overlap", "match", "shard", "decode")


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def measure_here(path, store, lang, workers):
    from deroman.flows.run import Input, run
    from deroman.flows.services import services
    from deroman.normalize.options import Options

    with services(int(workers)) as running:
        summary = run(store, [Input(Path(path), "posts", Options(lang))], services=running)
        peaks = running.start().run(peak_bytes)
    assert not summary.failed, summary.failed
    figures = {"worker_bytes": max(peaks.values()), "client_bytes": peak_bytes()}
    figures["store_bytes"] = sum(f.stat().st_size for f in Path(store).rglob("*") if f.is_file())
    print(json.dumps(figures | {"words": summary.words, "stages": summary.stage_seconds}))


def timed(*command):
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, command)], stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - started, done.stdout


def measure(label, path, store, lang, workers):
    seconds, output = timed(__file__, "--here", path, store, lang, workers)
    figures = json.loads(output) | {"seconds": seconds}
    figures["sharded"] = sum(figures["stages"][stage] for stage in SHARDED_STAGES)
    stages = ", ".join(f"{stage} {s:.1f}" for stage, s in figures["stages"].items())
    print(
        f"  {label:<12}{seconds:7.1f} s {figures['words'] / seconds:10,.0f} words/s  "
        f"worker {figures['worker_bytes'] / 1e9:.2f} GB, "
        f"client {figures['client_bytes'] / 1e9:.2f} GB, "
        f"store {figures['store_bytes'] / 1e6:,.0f} MB  ({stages})",
        flush=True,
    )
    return figures


def write_one_percent_more(path, target):
    """Every hundredth post again, under a new id."""
    with path.open(encoding="utf-8") as lines, target.open("w", encoding="utf-8") as out:
        for number, line in enumerate(islice(lines, 0, None, 100)):
            print(json.dumps(json.loads(line) | {"id": f"again-{number}"}), file=out)


def measure_file(path, lang):
    print(path.name, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        convert, _ = timed(
            "-m", "deroman", "convert", path, "--lang", lang, "-o", scratch / "o.jsonl"
        )
        one = measure("1 worker", path, scratch / "one", lang, 1)
        two = measure("2 workers", path, scratch / "two", lang, 2)
        write_one_percent_more(path, scratch / "more.jsonl")
        measure("1% more", scratch / "more.jsonl", scratch / "two", lang, 2)
    print(f"  {'convert':<12}{convert:7.1f} s {two['words'] / convert:10,.0f} words/s")
    return one, two, convert


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--lang", default="ru", show_default=True)
def main(files, lang):
    results = [measure_file(path, lang) for path in files]
    smallest, (one, two, convert) = results[0][1], results[-1]
    speedup, share = one["sharded"] / two["sharded"], convert / two["seconds"]
    growth = two["seconds"] / two["words"] / (smallest["seconds"] / smallest["words"])
    peak = max(run["worker_bytes"] for result in results for run in result[:2]) / 1e9
    for met, line in [
        (speedup >= 1.85, f"two workers do the sharded stages {speedup:.2f} times as fast (1.85)"),
        (share >= 0.65, f"run reaches {share:.0%} of convert's words a second (65%)"),
        (growth <= 1, f"a word takes {growth:.2f} times as long as in the smallest file (1)"),
        (peak < 1.5, f"the largest worker took {peak:.2f} GB (1.5)"),
    ]:
        print(f"{'met' if met else 'MISSED':<8}{line}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        measure_here(*sys.argv[2:])
    else:
        main()
