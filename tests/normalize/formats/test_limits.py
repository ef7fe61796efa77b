"""Each limit that docs/formats.md states, at its real size, under caps on memory and time."""

import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from deroman.normalize.formats.compression import zstd
from tests.normalize.formats.files import write

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts all memory as data"),
]

MB = 1 << 20
CHAT = b"14/03/2024, 10:00 - Gleb: privet\n"
# The process limits itself: memory that it may write to, and seconds of CPU.
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv.pop(1)),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv.pop(1)),) * 2)
from deroman.cli import main
main()
"""


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    """Compiling is no part of what the caps are for."""
    command = [sys.executable, "-m", "deroman", "convert", "--lang", "ru"]
    subprocess.run(command, input=b"id,text\n1,privet\n", capture_output=True, check=True)


def convert(path, output, memory_mb=1200, seconds=20):
    caps = [str(memory_mb * MB), str(seconds)]
    command = [sys.executable, "-c", CAPPED, *caps, "convert", path, "-o", output, "--lang", "ru"]
    # Otherwise address space that is only reserved, by the gigabyte or for each core, would count.
    plain = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        command, env=os.environ | plain, capture_output=True, encoding="utf-8", timeout=900
    )


def assert_refused(path, cause, output="out", **caps):
    done = convert(path, output, **caps)
    assert done.returncode == 1, done.stderr
    assert cause in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert not Path(output).exists()


def packed(name, start, megabyte, count):
    """A small file that unpacks to so many megabytes."""
    return write(name, zstd.compress(start) + zstd.compress(megabyte) * count)


@pytest.mark.parametrize(
    ("name", "start"), [("a.txt", b"da\n"), ("a.csv", b"id,text\n1,"), ("a.jsonl", b'{"text":"')]
)
def test_a_line_without_end(name, start):
    assert_refused(packed(f"{name}.zst", start, b"a" * MB, 10_000), "limit of 64 MB")


def test_a_line_just_below_the_limit():
    path = packed("a.jsonl.zst", b'{"text":"privet","padding":"', b"a" * MB, 63)
    path.write_bytes(path.read_bytes() + zstd.compress(b'"}\n'))
    assert convert(path, "out.jsonl", memory_mb=2000).returncode == 0
    assert "привет".encode() in Path("out.jsonl").read_bytes()[-100:]


@pytest.mark.parametrize(("megabytes", "rows"), [(15, 1), (40, 41)])
def test_a_quote_that_stays_open_past_the_limit_is_a_character(megabytes, rows):
    cell = b"\nda," + b"-" * (MB - 4)
    path = write("a.csv", b'text,padding\nda,"' + cell * megabytes + b'"\n')
    assert convert(path, "out.jsonl", memory_mb=2000).returncode == 0
    assert Path("out.jsonl").read_bytes().count(b"\n") == rows


@pytest.mark.parametrize(
    "start", [CHAT * 2000, b'{"data": [\n' + b'{"text": "da"},\n' * 5000], ids=["chat", "json"]
)
def test_a_file_too_large_to_hold(start):
    with write("a", start).open("r+b") as file:
        file.truncate(100_000 * MB)
    assert_refused(Path("a"), "1,024 MB")
    assert_refused(packed("a.zst", start, b"\n" * MB, 100_000), "1,024 MB", memory_mb=2400)


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
def test_an_archive_that_expands_too_far(name):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_chat.txt", bytes(257 * MB))
    assert_refused(name, "limit of 256 MB")


def test_an_archive_with_too_many_members():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for number in range(200_001):
            archive.writestr(f"{number}.txt", "")
    assert_refused(write("a.zip", content.getvalue()), "limit of 200,000")


def test_more_than_a_sheet_holds():
    assert_refused(write("rows.txt", "1\n" * 1_048_576), "1,048,576 rows", "out.xlsx")
    assert_refused(write("cell.txt", "1" * 32_768), "32,767 characters", "out.xlsx")
