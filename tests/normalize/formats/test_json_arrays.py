"""JSON documents that hold records, and texts and authors nested inside records."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deroman.models.errors import DeromanError
from tests.normalize.formats.files import convert, csv_rows, posts, records, said, write

RECORDS = [{"author": "Вера", "text": "privet", "n": [1, {}]}, {"author": "g", "text": "spasibo"}]
SAID = [("Вера", "privet"), ("g", "spasibo")]


def without_results(value):
    if isinstance(value, list):
        return [without_results(item) for item in value]
    if not isinstance(value, dict):
        return value
    ours = ("native", "lang", "confidence")
    return {key: without_results(item) for key, item in value.items() if key not in ours}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        RECORDS,
        [RECORDS[0], None, RECORDS[1]],
        {"data": RECORDS, "includes": {"users": [{"name": "da"}] * 3}, "meta": {"count": 2}},
        {"formats": [{"url": "x"}] * 9, "tags": ["da"], "comments": RECORDS, "title": "privet"},
        {"message": "ok", "response": {"items": RECORDS}},
        {"posts": RECORDS[:1], "comments": RECORDS[1:]},
    ],
)
def test_records_gain_members_and_the_rest_stays(document, indent):
    path = write("in.json", json.dumps(document, indent=indent, ensure_ascii=False))
    assert said(path) == SAID
    output = convert(path).read_text("utf-8")
    assert without_results(json.loads(output)) == document
    assert output.count('"native":"привет"') == output.count('"native":"спасибо"') == 1


@pytest.mark.usefixtures("small_blocks")
def test_as_a_table():
    path = write("in.json", json.dumps({"data": RECORDS}, indent=1).replace("\n", "\r\n"))
    assert without_results(records(convert(path, "out.jsonl"))) == RECORDS
    assert [row[3] for row in csv_rows(convert(path, "out.csv"))] == ["native", "привет", "спасибо"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pages.jsonl", "".join(json.dumps({"data": [record]}) + "\n" for record in RECORDS)),
        ("tweets.js", "window.YTD.tweets.part0 = " + json.dumps([{"tweet": r} for r in RECORDS])),
        ("array.jsonl", json.dumps(RECORDS)),
        ("from-jq.json", "\n".join(json.dumps(record, indent=2) for record in RECORDS)),
        ("nan.json", json.dumps([record | {"score": float("nan")} for record in RECORDS])),
    ],
)
def test_other_ways_to_save_records(name, content):
    assert said(write(name, content)) == SAID


def test_a_column_may_name_its_array():
    path = write("in.json", json.dumps({"posts": RECORDS[:1], "comments": RECORDS[1:]}))
    assert said(path, text_column="comments.text", author_column="comments.author") == SAID[1:]


def test_a_lone_post_is_not_its_hashtags():
    tweet = {"text": "privet vsem #da", "entities": {"hashtags": [{"text": "da"}]}}
    assert said(write("tweet.json", json.dumps(tweet))) == [(None, "privet vsem #da")]


def test_an_empty_array_stays():
    assert convert(write("in.json", "[]\n")).read_text() == "[]\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[\n{"text": "da"},\n{"text": "n', r"line 3: not valid JSON.*cut short"),
        ('[\n{"text": "da"}\n{"text": "da"}]', r"line 3: not valid JSON"),
        ('[{"text": "da"}, {"text": ["da"]}]', r"record 2: text holds a list"),
        ('{"a":' * 5000, "nested too deeply"),
    ],
    ids=range(4),
)
def test_broken_documents(content, cause):
    with pytest.raises(DeromanError, match=cause):
        convert(write("in.json", content))


NESTED = [{"post": {"says": "privet", "by": {"id": "7", "name": "Sasha", "login": "s7"}}}]


@pytest.mark.parametrize("name", ["in.json", "in.jsonl", "in.parquet"])
def test_dotted_paths(name):
    path = write(name, json.dumps(NESTED if name == "in.json" else NESTED[0]))
    if name == "in.parquet":
        pq.write_table(pa.Table.from_pylist(NESTED), path)
    options = {"text_column": "post.says", "author_column": "post.by.name"}
    (post,) = posts(path, **options)
    assert [post[key] for key in ("author", "author_id", "handle")] == ["Sasha", "7", "s7"]
    assert records(convert(path, "out.jsonl", **options))[0]["native"] == "привет"
    with pytest.raises(DeromanError, match=r"among: post\.says, post\.by\.id"):
        convert(path)


def test_a_nested_text_is_found_with_its_author_id_and_time():
    comment = {"id": "c1", "author": "vera", "body": "privet", "created_utc": 1710406860}
    listing = {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": comment}]}}
    (post,) = posts(write("reddit.json", json.dumps(listing)))
    assert (post["id"], post["author"], post["created_at"].year) == ("c1", "vera", 2024)
