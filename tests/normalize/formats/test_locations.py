"""URLs, globs, partitions and compression."""

import bz2
import gzip
import lzma
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deroman.models.errors import DeromanError
from deroman.normalize.formats.compression import zstd
from deroman.normalize.formats.conversion import convert_file
from deroman.normalize.formats.locations import list_files, locate
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.posts import pieces, read_posts
from deroman.normalize.options import Options
from tests.normalize.formats.files import convert, posts, records, said, write

CSV = b"author,text\nvera,privet\n"


def run(given, output, force=False):
    convert_file(locate(given), locate(output), Options("ru"), ReadOptions(), force=force)


@pytest.fixture
def memory():
    fs = fsspec.filesystem("memory")
    fs.pipe({"/in/1.csv": CSV, "/in/deep/2.csv": CSV, "/in/photo.jpg": b"\xff"})
    yield fs
    fs.rm("/", recursive=True)


@pytest.fixture
def web(tmp_path, monkeypatch):
    """Python's own server, which cannot send a part of a file."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_from_a_url_to_a_url(memory):
    run("memory://in/1.csv", "memory://out/native.csv.gz")
    assert "привет" in gzip.decompress(memory.cat("/out/native.csv.gz")).decode()
    with pytest.raises(DeromanError, match="--force"):
        run("memory://in/1.csv", "memory://out/native.csv.gz")


def test_a_remote_folder(memory):
    run("memory://in", "memory://out")
    assert memory.find("/out") == ["/out/1.csv", "/out/deep/2.csv", "/out/photo.jpg"]
    assert "привет" in memory.cat("/out/deep/2.csv").decode()


@pytest.mark.parametrize(
    ("pattern", "names"), [("*.csv", ["1.csv"]), ("**/*.csv", ["1.csv", "deep/2.csv"])]
)
@pytest.mark.parametrize("folder", ["memory://in", "in"])
def test_a_glob_is_a_folder_of_its_matches(folder, pattern, names, memory):
    memory.get("/in", "in", recursive=True)
    run(f"{folder}/{pattern}", "all.jsonl")
    assert [row["file"] for row in records(Path("all.jsonl"))] == names
    assert said(locate(f"{folder}/{pattern}")) == [("vera", "privet")] * len(names)


def test_a_url_inside_another():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("in/1.csv", CSV)
    assert said("zip://**/*.csv::a.zip") == said("zip://in/1.csv::a.zip") == [("vera", "privet")]


def test_a_name_that_only_looks_like_a_glob():
    assert said(write("chat [1].csv", CSV)) == [("vera", "privet")]


@pytest.mark.parametrize(
    ("given", "output", "cause"),
    [
        ("memory://in/1.csv", "memory://in/1.csv", "never overwritten"),
        ("memory://in/*.csv", "memory://in", "never overwritten"),
        ("*.csv", ".", "never overwritten"),
        ("*.csv", "1.csv", "never overwritten"),
        ("memory://in/*.tsv", "out", "no file matches"),
        ("memory://in/3.csv", "out.csv", "no such file"),
        ("nothing://in/1.csv", "out.csv", "Protocol not known"),
    ],
)
def test_refusals(given, output, cause, memory):
    write("1.csv", CSV)
    with pytest.raises(DeromanError, match=cause):
        run(given, output, force=True)
    assert memory.cat("/in/1.csv") == Path("1.csv").read_bytes() == CSV


def test_a_web_server(web):
    pq.write_table(pa.table({"text": ["privet"]}), "posts.parquet")
    run(f"{web}/posts.parquet?signature=secret", "out.jsonl")
    assert records(Path("out.jsonl"))[0]["native"] == "привет"
    with pytest.raises(DeromanError, match="404") as refusal:
        run(f"{web}/missing.csv?signature=secret", "other.csv")
    assert "secret" not in str(refusal.value)


def test_a_stamp_changes_with_the_file(memory):
    before = list_files("memory://in")
    memory.pipe("/in/1.csv", CSV * 2)
    assert [a == b for a, b in zip(before, list_files("memory://in"), strict=True)] == [0, 1, 1]


def test_a_folder_in_pieces_passes_over_what_is_skipped_or_broken():
    write("in/chat.txt", "14/03/2024, 10:01 - Gleb: list.txt (file attached)\n")
    write("in/list.txt", "privet")
    write("in/z.xlsx", "privet")
    attached, broken = pieces(Path("in"), ReadOptions(), lambda file: file.name == "chat.txt")
    assert (attached.format, attached.broken) == (None, False)
    with pytest.raises(DeromanError, match=r"z\.xlsx"):
        list(read_posts(broken))


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".jsonl"])
def test_hive_partitions_are_columns(suffix):
    for author in ("vera%20l", "__HIVE_DEFAULT_PARTITION__"):
        part = write(f"data/year=2024/user={author}/part-0{suffix}", '{"text": "privet"}\n')
        if suffix == ".csv":
            part.write_text("text\nprivet\n")
        elif suffix == ".parquet":
            pq.write_table(pa.table({"text": ["privet"]}), part)
    found = [(post["author"], post["extra"]) for post in posts(Path("data"))]
    assert found == [(None, '{"year":"2024"}'), ("vera l", '{"year":"2024"}')]
    row = records(convert(Path("data"), "all.jsonl"))[1]
    assert (row["year"], row["user"], row["native"]) == ("2024", "vera l", "привет")
    assert b"year" not in (convert(Path("data")) / part.relative_to("data")).read_bytes()


def test_a_partition_yields_to_the_files_own_column():
    path = write("user=gleb/posts.csv", CSV)
    assert said(path) == [("vera", "privet")]
    assert said(path, author_column="user") == [("gleb", "privet")]


@pytest.mark.parametrize(("suffix", "module"), [(".bz2", bz2), (".xz", lzma), (".zst", zstd)])
def test_compression_in_and_out(suffix, module):
    packed = module.compress(CSV[:9]) + module.compress(CSV[9:])
    output = convert(write(f"posts.csv{suffix}", packed))
    assert "привет" in module.decompress(output.read_bytes()).decode()
    with pytest.raises(DeromanError, match="cut short"):
        convert(write(f"cut.csv{suffix}", packed[:-5]))


def test_zstd_with_a_long_window():
    # A frame that asks for a window of 2 GB, and holds one raw block.
    line = b'{"author": "[deleted]", "body": "privet"}\n'
    frame = b"\x28\xb5\x2f\xfd\x00\xa8" + (len(line) << 3 | 1).to_bytes(3, "little") + line
    assert said(write("RC_2024-03.zst", frame)) == [(None, "privet")]
