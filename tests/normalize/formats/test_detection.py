import random
from pathlib import Path

import pyarrow as pa
import pytest

from deroman.models.errors import DeromanError
from deroman.normalize.formats.detection import detect
from deroman.normalize.formats.input_file import InputFile
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.tables.writers import write_table
from tests.normalize.formats.files import SAMPLES, convert, posts, write


def format_of(content, name="input"):
    return detect(InputFile.of(write(name, content), ReadOptions()))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "privet, message",
        "budu v 18:30 -- ladno",
        "18:30 -- budu doma",
        "9:00 podjem\n10:00 zavtrak\n",
        "14.03.2024 budu doma",
        "[id1|Vera], privet",
        "<3 tebya",
        "<b>privet</b>",
        "{privet}",
        '"privet", skazal on',
        "PAR1 eto para",
        "vstrecha v 18:30\nprihodi\nbudu v 19:00\nladno\n",
        "Vstrecha zavtra (14.03.2024 18:30)\nprihodi\n",
        "9:00 Podjem\nvstat rano\n10:00 Zavtrak\nkasha\n",
        "1\n00:00:01,000 --> 00:00:04,000\nprivet\n\n2\n00:00:05,000 --> 00:00:06,000\nda\n",
        "Vera: privet\nGleb: poka\n",
    ],
)
def test_sentences_are_plain_text(text):
    assert format_of(text) == "text"


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ('{"text": "da"}', "jsonl"),
        ('{"text": "da\n{"text": "da"}\n{"text": "da"}', "jsonl"),
        ('{"text": "da", "from_id": 1, "messages": []}\n' * 2, "jsonl"),
        ("id,text\n1,da", "csv"),
        ("March\n\nFrom\tMessage\nvera\tda", "tsv"),
    ],
)
def test_tables_without_a_suffix(content, format):
    assert format_of(content) == format


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n "conversations": [\n  {"say": "privet"}\n ]\n}', "no text column"),
        ('["privet", "poka"]', "holds no records"),
        ('[\n {"user": "vera"},\n {"user": "gleb"}\n]', "no text column"),
        ('{"conversations": [{"say": "privet"}]}', "no text column"),
        ('{\n"messages": [{"from_id": 1, "body": "privet"}]}', "not laid out as Telegram's"),
        ("2024-03-14 | vera | privet\n2024-03-14 | gleb | da\n", "start with dates"),
        ("14.03.2024 09:05 poshel v magazin\n15.03.2024 10:00 spal\n", "start with dates"),
        ("From dima@mail.ru Mon Mar 14 10:00:00 2011\nSubject: da\n\nprivet\n", "to be mail"),
        ("Received: by mx\n\tfor a\nMessage-ID: <1>\n\nprivet\n", "to be mail"),
        ("From: Dima\nSent: Monday\nTo: Sveta\n\nprivet\n", "to be mail"),
        ("Vera\nda\nMar 14, 2024 9:05 pm\nGleb\nnet\nMar 14, 2024 9:06 pm\n", "not understood"),
        ("BEGIN:VCARD\nFN:Dima\nEND:VCARD\n", "contacts"),
        ("- author: vera\n  text: privet\n", "YAML"),
        ("INSERT INTO posts VALUES (1, 'privet');\n", "SQL"),
        ("privet\n" * 12 + "14/03/2024, 10:00 - Gleb: da\n" * 3, "chat log among other text"),
        ("{\\rtf1 privet}", "RTF"),
        ("<!DOCTYPE html>\n<html>privet</html>", "XML or HTML"),
        ("privet, kak dela".encode("utf-16-le"), "UTF-16 without"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), r"\.xls, .*save it as \.xlsx"),
    ],
)
def test_unknown_layouts_are_refused(content, cause):
    with pytest.raises(DeromanError, match=f"export: .*{cause}"):
        convert(write("export", content))


@pytest.mark.parametrize(
    "format",
    [
        "whatsapp",
        "telegram",
        "discord",
        "instagram",
        "irc",
        "sms",
        "vk",
        "log",
        "json",
        "parquet",
        "xlsx",
        "jsonl",
    ],
)
def test_a_wrong_format_is_an_error(format):
    with pytest.raises(DeromanError, match=r"notes\.txt"):
        convert(write("notes.txt", "privet\n"), format=format)


def damaged(data, chance):
    at = chance.randrange(len(data))
    return chance.choice(
        [
            data[:at],
            data[:at] + data[at + chance.randrange(1, 30) :],
            data[:at] + bytes([chance.randrange(256)]) + data[at + 1 :],
            data[:at] + chance.choice(b'" [ ] { } , \\ < : null'.split()) + data[at:],
        ]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *sorted(path.name for path in SAMPLES.glob("[a-z]*")),
        *(f"posts.{suffix}" for suffix in ("jsonl", "csv", "tsv", "parquet", "xlsx", "csv.gz")),
    ],
)
def test_damage_gives_a_result_or_one_line(name):
    original = SAMPLES / name
    if name.startswith("posts"):
        original = Path(f"whole-{name}")
        write_table(
            original,
            pa.table(
                {"date": ["14/03/2024"] * 3, "from": ["vera"] * 3, "text": ['privet, "da"'] * 3}
            ),
        )
    chance = random.Random(name)
    for _ in range(40):
        path = write(name, damaged(original.read_bytes(), chance))
        try:
            posts(path)
            convert(path, force=True)
            convert(path, "native.jsonl", force=True)
        except DeromanError as error:
            assert name in str(error)
            assert "\n" not in str(error)
