"""Time `deroman convert` on the same posts in each format, and measure its memory on big files.

    python benchmarks/formats.py POSTS.jsonl --lang ru

POSTS.jsonl has `author` and `text` on each line. The big files repeat those posts.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

MB = 1 << 20
START = datetime(2024, 3, 14, tzinfo=UTC)


class Post(NamedTuple):
    id: int
    author: str
    created_at: str
    text: str


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def read(path: Path, times: int = 1) -> Iterator[Post]:
    number = 0
    for _ in range(times):
        with path.open(encoding="utf-8") as lines:
            for record in map(json.loads, lines):
                number += 1
                sent = (START + timedelta(seconds=20 * number)).isoformat()
                yield Post(number, record.get("author") or "nobody", sent, record["text"])


def write_jsonl(path: Path, posts: Iterable[Post]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(post._asdict(), ensure_ascii=False) + "\n" for post in posts)


def write_csv(path: Path, posts: Iterable[Post]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(Post._fields)
        writer.writerows(posts)


def write_parquet(path: Path, posts: Iterable[Post]) -> None:
    schema = pa.schema((name, pa.int64() if name == "id" else pa.string()) for name in Post._fields)
    posts = iter(posts)
    with pq.ParquetWriter(path, schema) as writer:
        while group := list(islice(posts, 100_000)):
            writer.write_table(pa.table(list(zip(*group, strict=True)), schema=schema))


def write_whatsapp(path: Path, posts: Iterable[Post]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for post in posts:
            sent = datetime.fromisoformat(post.created_at)
            file.write(f"{sent:%d/%m/%Y, %H:%M} - {post.author}: {post.text}\n")


def write_telegram(path: Path, posts: Iterable[Post]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('{\n "name": "chat",\n "type": "private_group",\n "id": 1,\n "messages": [')
        for post in posts:
            message = {
                "id": post.id,
                "type": "message",
                "date": post.created_at[:19],
                "date_unixtime": f"{datetime.fromisoformat(post.created_at).timestamp():.0f}",
                "from": post.author,
                "from_id": f"user{post.author}",
                "text": post.text,
                "text_entities": [{"type": "plain", "text": post.text}],
            }
            entry = "\n" + json.dumps(message, ensure_ascii=False, indent=1)
            file.write("," * (post.id > 1) + entry.replace("\n", "\n  "))
        file.write("\n ]\n}")


WRITERS: dict[str, Callable[[Path, Iterable[Post]], None]] = {
    "posts.jsonl": write_jsonl,
    "posts.csv": write_csv,
    "posts.parquet": write_parquet,
    "whatsapp.txt": write_whatsapp,
    "telegram.json": write_telegram,
}


def convert(path: Path, lang: str) -> Cost:
    """The whole process, from its start to its exit."""
    output = path.with_stem("native")
    started = time.perf_counter()
    command = [sys.executable, "-m", "deroman", "convert", path, "-o", output, "--lang", lang]
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - started
    if process.returncode:
        sys.exit(f"converting {path.name} failed")
    output.unlink()
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / MB)


def compare_speeds(posts: Path, folder: Path, lang: str, repeats: int) -> dict[str, int]:
    """Print each format's best time, and return each file's size."""
    words = sum(len(post.text.split()) for post in read(posts))
    print(
        f"{words:,} words\n\n| File | MB | Seconds | CPU seconds | Words a second | Times JSONL's |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    sizes, baseline = {}, 0.0
    for name, write in WRITERS.items():
        path = folder / name
        write(path, islice(read(posts), 100))
        convert(path, lang)  # any compiling is not the format's cost
        write(path, read(posts))
        sizes[name] = path.stat().st_size
        cost = min(convert(path, lang) for _ in range(repeats))
        baseline = baseline or cost.seconds
        print(
            f"| {name} | {sizes[name] / MB:.0f} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} "
            f"| {words / cost.seconds:,.0f} | {cost.seconds / baseline:.2f} |",
            flush=True,
        )
        path.unlink()
    return sizes


def measure_memory(posts: Path, path: Path, size: int, wanted_mb: int, lang: str) -> None:
    """`size` is that of the posts, written once in this file's format."""
    share = wanted_mb * MB / size
    count = round(share * sum(1 for _ in read(posts)))
    WRITERS[path.name](path, islice(read(posts, int(share) + 1), count))
    cost = convert(path, lang)
    mb = path.stat().st_size / MB
    print(f"| {path.name} | {mb:,.0f} | {cost.seconds:.0f} | {cost.peak_mb:,.0f} |", flush=True)
    path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("posts", type=Path)
    parser.add_argument("--lang", default="ru")
    parser.add_argument(
        "--repeats", type=int, default=3, help="runs of each format; the best counts"
    )
    parser.add_argument("--table-mb", type=int, default=2048, help="size of a big table; 0 skips")
    parser.add_argument("--chat-mb", type=int, default=200, help="size of a big chat; 0 skips")
    parser.add_argument(
        "--tables", nargs="+", default=["jsonl"], choices=["jsonl", "csv", "parquet"]
    )
    parser.add_argument("--scratch", type=Path, help="a folder with room for the big files")
    args = parser.parse_args()
    big = {f"posts.{suffix}": args.table_mb for suffix in args.tables}
    big |= dict.fromkeys(["whatsapp.txt", "telegram.json"], args.chat_mb)
    with TemporaryDirectory(dir=args.scratch) as scratch:
        sizes = compare_speeds(args.posts, Path(scratch), args.lang, args.repeats)
        if any(big.values()):
            print("\n| File | MB | Seconds | Peak memory, MB |\n|---|--:|--:|--:|")
        for name, wanted_mb in big.items():
            if wanted_mb:
                measure_memory(args.posts, Path(scratch, name), sizes[name], wanted_mb, args.lang)


if __name__ == "__main__":
    main()
