"""Plain text, JSONL, Parquet, and what all tables share."""

import gzip
import json
import pickle
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deroman.models.errors import DeromanError
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.posts import pieces, read_columns
from deroman.normalize.formats.tables.writers import write_table
from tests.normalize.formats.files import (
    assert_converts,
    convert,
    posts,
    records,
    rejects,
    said,
    write,
)

SUFFIXES = ["jsonl", "csv", "tsv", "parquet", "xlsx"]


@pytest.mark.usefixtures("small_blocks")
def test_plain_text_keeps_its_lines():
    path = assert_converts(
        "posts.txt", "⟦privet⟧\r\n\n  ⟦spasibo⟧\u2028⟦privet⟧\r" * 9 + "⟦privet⟧"
    )
    assert len(posts(path)) == 19  # a blank line is no post


def test_a_line_that_is_not_utf8_is_named():
    path = write("posts.txt", b"privet\n\xe4\xe0\nda\n")
    assert [reject["place"] for reject in rejects(path)] == ["line 2"]
    with pytest.raises(DeromanError, match=r"posts\.txt, line 2: not UTF-8"):
        convert(path)


def test_a_line_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("deroman.normalize.formats.input_file.MAX_LINE_BYTES", 100)
    with pytest.raises(DeromanError, match="longer than the limit"):
        convert(write("posts.txt", "a" * 200))


def test_jsonl_lines_keep_their_bytes():
    lines = [
        r'{ "id": 1234567890123456789012, "price": 1.10, "text": "privet", "u": "\u0451\/"}',
        r'{"text": null, "score": NaN}',
        r'{"text": ""}',
        r'{"text": "spasibo \ud83d"}',
        "{}",
    ]
    output = convert(write("posts.jsonl", "\r\n\r\n".join(lines)))
    for typed, native in zip(lines, output.read_text().splitlines(), strict=True):
        assert native.startswith(typed[:-1])
    assert [r["native"] for r in records(output)] == ["привет", None, "", "спасибо \ufffd", None]


@pytest.mark.usefixtures("small_blocks")
def test_keys_that_come_late_in_jsonl(heard):
    late = {"text": "privet", "lang": "mine", "author": "vera", "body": "x"}
    output = convert(write("posts.jsonl", '{"text": "privet"}\n' * 20 + json.dumps(late)))
    assert records(output)[-1].items() >= (late | {"deroman_lang": "ru"}).items()
    assert heard[0][-1] == ("vera", "privet")


@pytest.mark.usefixtures("small_blocks")
def test_pieces_cover_a_file_once_and_rejects_know_their_line():
    lines = [json.dumps({"id": number, "text": "privet"}) for number in range(40)]
    lines[30:33] = ['{"text": "da', "[1]", '{"text": ["da"]}']
    path = write("posts.jsonl", "\ufeff" + "\n".join(lines))
    found = pieces(path, ReadOptions())
    assert len(found) > 3
    assert pickle.loads(pickle.dumps(found)) == found
    assert [int(post["id"]) for post in posts(path)] == [*range(30), *range(33, 40)]
    assert [(r["place"], r["record"]) for r in rejects(path)] == [
        (f"line {n + 1}", lines[n]) for n in (30, 31, 32)
    ]
    with pytest.raises(DeromanError, match=r"posts\.jsonl, line 31: not valid JSON"):
        convert(path)


def test_posts_have_one_schema():
    record = {
        "ID": 7,
        "user": {"id": 5, "followers": 1},
        "Created At": 1710406860,
        "body": "da",
        "tags": ["a"],
    }
    assert posts(write("posts.jsonl", json.dumps(record))) == [
        {
            "id": "7",
            "author": "5",
            "created_at": datetime(2024, 3, 14, 9, 1, tzinfo=UTC),
            "text": "da",
            "extra": '{"tags":["a"]}',
            "author_id": "5",
            "handle": None,
            "written_time": "1710406860",
            "protected": None,
            "from_chat": False,
            "chat_id": None,
        }
    ]


def test_jsonl_values_keep_their_types_in_parquet():
    rows = [
        {"text": "da", "id": 2**62 + 1, "score": 1, "mixed": 1, "huge": 10**25, "ok": True},
        {"text": "da", "id": 1, "score": 0.5, "mixed": "007", "deep": {"a": [1]}},
    ]
    path = write("posts.jsonl", "\n".join(map(json.dumps, rows)))
    table = pq.read_table(convert(path, "native.parquet")).drop_columns(
        ["text", "native", "lang", "confidence"]
    )
    assert table.to_pydict() == {
        "id": [2**62 + 1, 1],
        "score": [1.0, 0.5],
        "mixed": ["1", "007"],
        "huge": [str(10**25), None],
        "ok": [True, None],
        "deep": [None, '{"a":[1]}'],
    }


def test_parquet_keeps_its_schema(monkeypatch):
    monkeypatch.setattr("deroman.normalize.formats.tables.parquet.PIECE_BYTES", 1)
    table = pa.table(
        {
            "message": pa.array(["privet", None], pa.large_string()),
            "sender": pa.array(["vera", "gleb"]).dictionary_encode(),
            "date": pa.array([0, 1], pa.timestamp("ms", "Europe/Moscow")),
            "tags": [[1], None],
            "blob": [b"\xff", b""],
            "score": [float("inf"), 0.5],
        },
        metadata={"made": "here"},
    )
    path = Path("posts.parquet")
    pq.write_table(table, path, row_group_size=1)
    output = pq.read_table(convert(path))
    assert output.select(table.column_names).schema.equals(table.schema)
    assert output.select(table.column_names).to_pylist() == table.to_pylist()
    assert output.schema.metadata == table.schema.metadata
    assert output["native"].to_pylist() == ["привет", None]
    assert len(pieces(path, ReadOptions())) == 2
    assert said(path) == [("vera", "privet"), ("gleb", None)]
    assert json.loads(posts(path)[0]["extra"]) == {"tags": [1], "blob": "/w==", "score": None}
    assert records(convert(path, "native.jsonl"))[0]["date"] == "1970-01-01T03:00:00+0300"


@pytest.mark.parametrize("source", SUFFIXES)
@pytest.mark.parametrize("target", SUFFIXES)
def test_any_table_to_any_table(source, target):
    own = {
        "code": ["007", "8"],
        "id": [1234567890123456789, 2],
        "Lang": ["mine", "=1"],
        "text": ["= privet", ""],
    }
    write_table(Path(f"posts.{source}"), pa.table(own))
    table = read_columns(convert(Path(f"posts.{source}"), f"native.{target}"))
    assert table.column_names == [*own, "native", "deroman_lang", "confidence"]
    assert table.select(list(own)).to_pydict() == {k: list(map(str, v)) for k, v in own.items()}
    assert table["native"].to_pylist() == ["= привет", ""]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_table_without_rows(suffix):
    write_table(Path(f"posts.{suffix}"), pa.table({"text": pa.array([], pa.string())}))
    assert len(read_columns(convert(Path(f"posts.{suffix}")))) == 0
    assert posts(Path(f"posts.{suffix}")) == []


def test_compressed_in_and_out():
    path = write("posts.jsonl.gz", gzip.compress(b'{"text": "privet"}\n') * 2)
    assert gzip.decompress(convert(path).read_bytes()).decode().count("привет") == 2
    assert "привет" in pa.input_stream(convert(path, "native.csv.zst")).read().decode()


@pytest.mark.parametrize("codec", ["gzip", "zstd"])
def test_a_cut_compressed_file_is_refused(codec):
    path = write("posts.txt", pa.compress(b"privet\n" * 99, codec, asbytes=True)[:-6])
    with pytest.raises(DeromanError, match=r"posts\.txt: .*cut short"):
        convert(path)


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        (
            "message,body",
            {},
            "message or body could be the text.*--text-column among: message, body",
        ),
        ("a,b", {}, "no text column.*--text-column among: a, b"),
        ("text,user,from", {}, "user or from could be the author.*--author-column"),
        (
            "text,b",
            {"author_column": "who"},
            "no column 'who' for --author-column; there are: text, b",
        ),
    ],
)
def test_unclear_columns_are_listed(header, options, message):
    with pytest.raises(DeromanError, match=message):
        convert(write("posts.csv", f"{header}\nda,net\n"), **options)


def test_options_choose_the_columns():
    path = write("posts.csv", "text,Reply,user,from\na,b,c,d\n")
    assert said(path, text_column="reply", author_column="from") == [("d", "b")]
    assert said(path, author_column="") == [(None, "a")]
