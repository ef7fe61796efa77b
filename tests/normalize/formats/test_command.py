"""`deroman convert` as a process, and the safety of its output."""

import io
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deroman.models.errors import DeromanError
from deroman.normalize import progress
from deroman.normalize.formats import results
from deroman.normalize.formats.output import new_file
from tests.normalize.formats.files import SAMPLES, convert, write

COMMAND = [sys.executable, "-m", "deroman", "convert", "--lang", "ru"]


def run(*arguments, **streams):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, timeout=300, **streams)


def test_a_line_through_the_pipe_imports_little():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:]]
    done = subprocess.run(command, input=b"privet\n", capture_output=True, timeout=300)
    assert done.stdout.decode() == "привет\n"
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert not imported & {"prefect", "scrapy", "dask", "openpyxl", "tqdm", "pyarrow.dataset"}


def test_parquet_through_the_pipe():
    pq.write_table(pa.table({"text": ["privet"]}), "posts.parquet")
    done = run(input=Path("posts.parquet").read_bytes())
    assert pq.read_table(io.BytesIO(done.stdout))["native"].to_pylist() == ["привет"]


def test_a_broken_file_gets_one_line_and_no_output():
    done = run(write("posts.jsonl", '{"text": "privet"}\n{"text": \n'))
    assert (done.returncode, done.stdout) == (1, b"")
    (line,) = done.stderr.decode().splitlines()
    assert "posts.jsonl, line 2: not valid JSON" in line


def test_head_ends_it_quietly():
    path = write("posts.txt", "privet, kak dela\n" * 30_000)
    with subprocess.Popen(
        [*COMMAND, path], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline().decode() == "привет, как дела\n"
        process.stdout.close()
        assert [line for line in process.stderr if b"Compiling" not in line] == []


def test_standard_input_is_not_overwritten():
    with write("posts.txt", "privet").open("rb") as stdin:
        done = run("-o", "posts.txt", "--force", stdin=stdin)
    assert b"never overwritten" in done.stderr
    assert Path("posts.txt").read_text() == "privet"


def test_an_output_is_replaced_only_with_force():
    path, output = write("posts.txt", "privet"), write("native.txt", "old")
    output.chmod(0o600)
    with pytest.raises(DeromanError, match="--force"):
        convert(path, output)
    assert convert(path, output, force=True).read_text() == "привет"
    assert output.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_the_input_is_never_overwritten(link):
    path = write("posts.txt", "privet")
    link(Path("link.txt"), path)
    with pytest.raises(DeromanError, match="never overwritten"):
        convert(path, "link.txt", force=True)


def test_an_interrupted_write_leaves_what_was_there():
    output = write("native.txt", "old")
    with pytest.raises(KeyboardInterrupt), new_file(output, force=True) as sink:
        sink.write(b"half")
        raise KeyboardInterrupt
    assert (list(Path().iterdir()), output.read_text()) == ([output], "old")


@pytest.mark.parametrize("changed", ["privet\n", "privet\n" * 3])
def test_an_input_that_changes_meanwhile_is_an_error(changed, monkeypatch):
    path, convert_batches = write("posts.txt", "privet\n" * 2), results.Converter.convert_batches

    def meddling(converter, batches, progress):
        batches = list(batches)
        write(path, changed)
        return convert_batches(converter, batches, progress)

    monkeypatch.setattr(results.Converter, "convert_batches", meddling)
    with pytest.raises(DeromanError, match="changed while"):
        convert(path)
    assert list(Path().iterdir()) == [path]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("native.zip", "cannot be written as .zip"),
        ("missing/native.txt", "no folder missing"),
        (".", "folder"),
    ],
)
def test_an_impossible_output_is_refused(output, message):
    with pytest.raises(DeromanError, match=message):
        convert(SAMPLES / "irssi.log", output, force=True)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_shown_only_on_a_terminal(terminal, monkeypatch, capsys):
    monkeypatch.setattr(progress, "monotonic", itertools.count(step=2).__next__)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress.shown():
        convert(write("posts.txt", "privet\n"))
    shown = capsys.readouterr()
    assert ("post/s" in shown.err, shown.out) == (terminal, "")


@pytest.mark.parametrize("command", [["explain", "privet"], ["convert", "нет.txt"]])
def test_output_is_utf8_whatever_the_locale(command):
    done = subprocess.run(
        [sys.executable, "-m", "deroman", *command],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        timeout=300,
    )
    assert re.search("привет|нет.txt", (done.stdout + done.stderr).decode())
