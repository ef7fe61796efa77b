"""Whose a post is: the stable id where the input has one, beside the name."""

import json

import pytest

from deroman.normalize.formats.detection import open_table
from deroman.normalize.formats.input_file import InputFile
from deroman.normalize.formats.options import ReadOptions
from tests.normalize.formats.files import SAMPLES, posts, write

CHANNEL = "UC" + "a" * 22


def who(path, **options):
    return [(post["author"], post["author_id"], post["handle"]) for post in posts(path, **options)]


@pytest.mark.parametrize(
    ("record", "options", "expected"),
    [
        ({"author": "Sasha", "user_id": 7, "username": "s7"}, {}, ("Sasha", "7", "s7")),
        ({"author": "Sasha", "user_id": ""}, {}, ("Sasha", None, None)),
        ({"author": "Sasha", "channel": CHANNEL}, {}, ("Sasha", CHANNEL, None)),
        ({"author": "Sasha", "channel_id": "general"}, {}, ("Sasha", None, None)),
        ({"user": {"id": 7, "screen_name": "s7"}}, {}, ("7", "7", "s7")),
        ({"name": "Sasha", "user_id": 7}, {"author_column": "name"}, ("Sasha", "7", None)),
        ({"city": "Tver", "user_id": 7}, {"author_column": "city"}, ("Tver", None, None)),
        ({"author": "Sasha", "user_id": 7}, {"author_column": ""}, (None, None, None)),
    ],
)
def test_a_table_gives_the_id_and_handle(record, options, expected):
    assert who(write("a.jsonl", json.dumps(record | {"text": "da"})), **options) == [expected]


def test_namesakes_are_two_authors_to_the_converter():
    path = write("a.csv", "author,user_id,text\nSasha,1,da\nSasha,2,net\nVera,,nu\n")
    [(_, authors)] = open_table(InputFile.of(path, ReadOptions()), "csv").texts()
    assert authors.to_pylist() == ["1", "2", "Vera"]


@pytest.mark.parametrize("name", ["telegram-chat.json", "discord.json", "discord.csv", "sms.xml"])
def test_a_chat_gives_ids_and_its_times_as_written(name):
    first = posts(SAMPLES / name)[0]
    assert first["author_id"] not in (None, first["author"])
    assert first["from_chat"]
    assert first["written_time"] in (SAMPLES / name).read_text("utf-8")
