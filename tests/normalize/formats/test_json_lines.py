"""Arrow reads the plain blocks of a JSONL file. It must read them as any other block is read."""

import pytest

from deroman.models.errors import DeromanError
from deroman.normalize.formats.input_file import InputFile
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.tables import jsonl

FIRST = b'{"author": "vera", "text": "privet"}\n'


def outcome(path):
    try:
        batches = list(jsonl.JsonLines(InputFile.of(path, ReadOptions())).texts())
    except DeromanError as error:
        return str(error)
    return [(texts.to_pylist(), authors.to_pylist()) for texts, authors in batches]


@pytest.mark.parametrize(
    "rest",
    [
        b'{"text": "da\\u00e9\\n", "n": [1, {"text": 2}]}\r\n{"author": null, "text": null}',
        b'{"author": 7, "text": 2024}\n',
        b'{"author": "2024-03-14", "text": "a", "text": "b"}\n',
        b'{"author": "gleb", "text": "cut \\ud83d"}\n',
        b'{"author": "gleb", "text": "cut \\ude00", "n": NaN}\n',
        b'{"author": "gleb", "text": "\xe9"}\n',
        b'{"author": "gleb", "text": "a"} {"text": "b"}\n',
        b'{"author": "gleb", "n": {}\n,"text": "a"}\n',
        b'\n{"author": "gleb", "text": "a\tb"}\n',
    ],
)
def test_both_readers_agree(tmp_path, monkeypatch, rest):
    (path := tmp_path / "posts.jsonl").write_bytes(FIRST + rest)
    quick = outcome(path)
    monkeypatch.setattr(jsonl, "_string_members", lambda *_: None)
    assert quick == outcome(path)


def test_arrow_takes_a_plain_block():
    assert jsonl._string_members(FIRST, ["text"]).to_pylist() == [{"text": "privet"}]
