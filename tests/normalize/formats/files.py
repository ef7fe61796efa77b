"""Shortcuts for writing a file, converting it and reading it back."""

import csv
import io
import json
from pathlib import Path

from deroman.normalize.formats.conversion import convert_file
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.posts import pieces, read_posts
from deroman.normalize.options import Options

SAMPLES = Path(__file__).parent / "samples"


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def convert(path, output=None, *, lang="ru", force=False, **read_options):
    output = Path(output or f"native-{path.name}")
    convert_file(path, output, Options(lang), ReadOptions(**read_options), force=force)
    return output


def batches(path, **read_options):
    return [b for piece in pieces(path, ReadOptions(**read_options)) for b in read_posts(piece)]


def posts(path, **read_options):
    return [post for batch in batches(path, **read_options) for post in batch.posts.to_pylist()]


def rejects(path):
    return [reject for batch in batches(path) for reject in batch.rejects.to_pylist()]


def said(path, **read_options):
    return [(post["author"], post["text"]) for post in posts(path, **read_options)]


def records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def csv_rows(path, delimiter=","):
    text = io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")
    return list(csv.reader(text, delimiter=delimiter))


def assert_converts(name, template, encoding="utf-8", **read_options):
    """Exactly the marked words change: ⟦privet⟧ and ⟦spasibo⟧. Unmarked ones must stay."""
    typed = template.replace("⟦", "").replace("⟧", "")
    native = template.replace("⟦privet⟧", "привет").replace("⟦spasibo⟧", "спасибо")
    path = write(name, typed.encode(encoding))
    assert convert(path, **read_options).read_bytes().decode(encoding) == native
    return path
