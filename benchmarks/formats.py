"""Time `deroman convert` on the same posts in each format, and measure its memory on big files.

    python benchmarks/formats.py POSTS.jsonl --lang ru

POSTS.jsonl has `author` and `text` on each line. The big files repeat those posts.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from html import escape
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from deroman.normalize.formats.compression import compressed

MB = 1 << 20
START = datetime(2024, 3, 14, tzinfo=UTC)
TELEGRAM_MESSAGE = """
     <div class="message default clearfix" id="message{0.id}">
      <div class="pull_left userpic_wrap">
       <div class="userpic userpic7" style="width: 42px; height: 42px">
        <div class="initials" style="line-height: 42px">\nA\n        </div>
       </div>
      </div>
      <div class="body">
       <div class="pull_right date details" title="{1:%d.%m.%Y %T} UTC+00:00">\n{1:%R}\n     </div>
       <div class="from_name">\n{0.author}\n       </div>
       <div class="text">\n{2}\n       </div>
      </div>
     </div>
"""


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
    with path.open("wb") as file, compressed(file, path) as sink:
        while group := list(islice(posts, 10_000)):
            lines = (json.dumps(post._asdict(), ensure_ascii=False) + "\n" for post in group)
            sink.write("".join(lines).encode())


def write_json(path: Path, posts: Iterable[Post]) -> None:
    with path.open("w", encoding="utf-8") as file:
        json.dump({"data": [post._asdict() for post in posts]}, file, ensure_ascii=False, indent=2)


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


def write_log(layout: str, path: Path, posts: Iterable[Post], preamble: str = "") -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(preamble)
        for post in posts:
            sent = datetime.fromisoformat(post.created_at)
            file.write(layout.format(sent=sent, author=post.author, text=post.text))


def write_telegram_pages(folder: Path, posts: Iterable[Post]) -> None:
    folder.mkdir()
    for number, page in enumerate(iter(lambda: list(islice(posts, 1000)), []), 1):
        messages = (
            TELEGRAM_MESSAGE.format(
                post,
                datetime.fromisoformat(post.created_at),
                escape(post.text).replace("&#x27;", "&apos;"),
            )
            for post in page
        )
        body = f'<div class="page_body chat_page">{"".join(messages)}</div>'
        (folder / f"messages{number}.html").write_text(f"<html>{body}</html>", "utf-8")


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
    "posts.json": write_json,
    **{f"posts.jsonl.{suffix}": write_jsonl for suffix in ("zst", "xz", "bz2")},
    "whatsapp.txt": partial(write_log, "{sent:%d/%m/%Y, %R} - {author}: {text}\n"),
    "qip.txt": partial(write_log, "-" * 38 + ">-\n{author} ({sent:%T %d/%m/%Y})\n{text}\n\n"),
    "discord.txt": partial(
        write_log,
        "[{sent:%m/%d/%Y %I:%M %p}] {author}\n{text}\n\n\n",
        preamble="=" * 62 + "\nGuild: g\n",
    ),
    "hexchat.log": partial(
        write_log,
        "{sent:%b %d %T} <{author}>\t{text}\n",
        preamble=f"**** BEGIN LOGGING AT {START.ctime()}\n",
    ),
    "telegram.json": write_telegram,
    "telegram-html": write_telegram_pages,
}


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))


def convert(path: Path, lang: str, to: str | None = None) -> Cost:
    """The whole process, from its start to its exit."""
    output = path.with_name(f"native.{to}" if to else f"native-{path.name}")
    started = time.perf_counter()
    command = [sys.executable, "-m", "deroman", "convert", path, "-o", output, "--lang", lang]
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - started
    if process.returncode:
        sys.exit(f"converting {path.name} failed")
    remove(output)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / MB)


def compare_speeds(args: argparse.Namespace, folder: Path) -> dict[str, int]:
    """Print each format's least CPU time, and return each file's size."""
    words = sum(len(post.text.split()) for post in read(args.posts))
    print(f"{words:,} words\n\n| File | MB | Seconds | CPU seconds | Over JSONL's | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    sizes, baseline = {}, 0.0
    for name in dict.fromkeys(["posts.jsonl", *args.formats]):
        path, write = folder / name, WRITERS[name]
        write(path, islice(read(args.posts), 100))
        convert(path, args.lang)  # any compiling is not the format's cost
        remove(path)
        write(path, read(args.posts))
        sizes[name] = size_of(path)
        costs = (convert(path, args.lang, args.to) for _ in range(args.repeats))
        cost = min(costs, key=lambda cost: cost.cpu_seconds)
        baseline = baseline or cost.cpu_seconds
        print(
            f"| {name} | {sizes[name] / MB:.0f} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} "
            f"| {cost.cpu_seconds / baseline:.2f} | {cost.peak_mb:,.0f} |",
            flush=True,
        )
        remove(path)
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
    parser.add_argument("--formats", nargs="+", default=WRITERS, choices=WRITERS, metavar="FILE")
    parser.add_argument("--to", help="a table's suffix, to write that instead of the same format")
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
        sizes = compare_speeds(args, Path(scratch))
        if any(big.values()):
            print("\n| File | MB | Seconds | Peak memory, MB |\n|---|--:|--:|--:|")
        for name, wanted_mb in big.items():
            if wanted_mb and name in sizes:
                measure_memory(args.posts, Path(scratch, name), sizes[name], wanted_mb, args.lang)


if __name__ == "__main__":
    main()
