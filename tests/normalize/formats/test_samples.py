"""Each sample export against what samples/README.md says about it."""

import json
import re
import zipfile
from typing import NamedTuple

import pyarrow.parquet as pq
import pytest

from tests.normalize.formats.files import SAMPLES, convert, posts

ARABIC = {"wa-android-ar.txt", "wa-ios-en.txt", "discord.json", "instagram.json"}
ARABIC |= {"messenger-e2ee.json", "wa-android-fr.zip"}
NATIVE = "[а-я\u0621-\u064a]"


class Sample(NamedTuple):
    name: str
    messages: int
    fragments: list[str]

    @property
    def lang(self):
        return "arz" if self.name in ARABIC else "ru"


def described():
    for section in (SAMPLES / "README.md").read_text(encoding="utf-8").split("\n## ")[1:]:
        name = section.split()[0]
        fragments = re.findall("`(.+?)`", re.search("- Convert: (.*)", section)[1])
        yield pytest.param(
            Sample(name, int(re.search(r"Messages: (\d+)", section)[1]), fragments), id=name
        )


def content(path):
    if path.suffix != ".zip":
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(f"\n{name}\n".encode() + archive.read(name) for name in archive.namelist())


def decoded(name, raw):
    if name in ("messenger.json", "instagram.json"):
        return json.loads(b'"%b"' % raw).encode("latin-1").decode()
    return raw.decode("cp1251" if name.startswith("vk") else "utf-8")


@pytest.mark.parametrize("sample", list(described()))
def test_only_the_fragments_change(sample):
    fragments = sample.fragments
    if sample.name == "telegram-chat.json":  # text_entities repeats each message's text
        first, *middle, last = fragments
        fragments = [first, first, *middle, *middle, last, last]
    pattern, rest = b"", content(SAMPLES / sample.name)
    for fragment in fragments:
        found = re.search(rb"(?<![a-z])%b(?![a-z])" % re.escape(fragment.encode()), rest)
        pattern, rest = pattern + re.escape(rest[: found.start()]) + b"(.+?)", rest[found.end() :]
    output = content(convert(SAMPLES / sample.name, lang=sample.lang))
    converted = re.fullmatch(pattern + re.escape(rest), output)
    assert converted, output.decode(errors="replace")
    for raw in converted.groups():
        assert re.search(NATIVE, decoded(sample.name, raw))


@pytest.mark.parametrize("sample", list(described()))
def test_a_table_has_a_row_for_each_message(sample):
    table = pq.read_table(convert(SAMPLES / sample.name, "native.parquet", lang=sample.lang))
    assert len(table) == sample.messages
    assert table.column_names[-3:] == ["native", "lang", "confidence"]
    texts = table["text"].to_pylist()
    assert all(fragment in "\n".join(texts) for fragment in sample.fragments)
    assert [post["text"] for post in posts(SAMPLES / sample.name)] == texts
    for row in table.to_pylist():
        if any(fragment in row["text"] for fragment in sample.fragments):
            assert re.search(NATIVE, row["native"])
        else:
            assert (row["native"], row["lang"]) == (row["text"], None)


@pytest.mark.parametrize(
    "name", ["wa-android-traps.txt", "telegram-chat.json", "sms.xml", "znc.log", "discord.csv"]
)
def test_batch_borders_change_nothing(name, request):
    expected = posts(SAMPLES / name), convert(SAMPLES / name, "whole").read_bytes()
    request.getfixturevalue("small_blocks")
    assert (posts(SAMPLES / name), convert(SAMPLES / name, "parts").read_bytes()) == expected


@pytest.mark.parametrize(
    ("name", "authors", "first_time"),
    [
        ("wa-android-en.txt", {"Vera Lunina", "Gleb"}, "2024-03-14 09:05:00"),
        ("wa-android-ar.txt", {"سلمى", "Tarek"}, "2024-03-14 09:05:00"),
        ("wa-android-traps.txt", {"Gleb", "+1 202-555-0143"}, "2024-03-14 10:01:00"),
        ("wa-ios-en.txt", {"Salma", "~\u202fTarek"}, "2024-03-14 09:05:40"),
        ("wa-android-fr.zip", {"Yasmine", "Mehdi"}, "2024-03-14 18:00:00"),
        ("telegram-chat.json", {"Vera", "Gleb", None}, "2024-03-14 09:02:00"),
        ("discord.json", {"salma_x", "tarek_x"}, "2024-03-14 09:02:00"),
        ("discord.csv", {"vera_x", "gleb_x"}, "2024-03-14 09:01:00"),
        ("messenger.json", {"Вера Лунина", "Gleb"}, "2024-03-14 09:05:00"),
        ("messenger-e2ee.json", {"سلمى", "Tarek"}, "2024-03-14 09:01:00"),
        ("irssi.log", {"vera", "gleb"}, "2024-03-14 09:02:00"),
        ("sms.xml", {"Vera", "me"}, "2024-03-14 09:03:00"),
        ("vk-messages0.html", {"Вы", "Вера Лунина"}, "2024-03-14 09:07:00"),
    ],
)
def test_authors_and_times(name, authors, first_time):
    found = posts(SAMPLES / name)
    assert {post["author"] for post in found} == authors
    assert str(found[0]["created_at"]) == f"{first_time}+00:00"
