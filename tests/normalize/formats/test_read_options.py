"""--encoding and --no-header."""

import openpyxl
import pytest

from deroman.models.errors import DeromanError
from deroman.normalize.formats.options import ReadOptions
from tests.normalize.formats.files import SAMPLES, convert, csv_rows, records, said, write


@pytest.mark.parametrize(
    ("name", "content", "encoding", "author"),
    [
        ("a.csv", "автор;текст\r\nМиша;privet\r\n", "cp1251", "Миша"),
        ("a.csv", "author,text\r\nسلمى,privet\r\n", "windows-1256", "سلمى"),
        ("a.txt", "14.03.2024, 09:05 - Миша: privet\n", "koi8-r", "Миша"),
        ("a.json", '[{"author": "Миша", "text": "privet"}]', "cp1251", "Миша"),
        ("a.csv", "author,text\nМиша,privet\n", "utf-16-le", "Миша"),
    ],
)
def test_an_encoding_is_named_and_never_guessed(name, content, encoding, author):
    path = write(name, content.encode(encoding))
    with pytest.raises(DeromanError, match="--encoding") as refusal:
        convert(path)
    assert "\ufffd" not in str(refusal.value)
    assert said(path, encoding=encoding) == [(author, "privet")]
    output = convert(path, encoding=encoding).read_text("utf-8")
    assert author in output
    assert "привет" in output


def test_a_file_that_states_its_encoding_keeps_it():
    marked = write("a.csv", "author,text\nМиша,da\n".encode("utf-8-sig"))
    assert said(marked, encoding="cp1251") == [("Миша", "da")]
    page = SAMPLES / "vk-messages0.html"
    assert convert(page, "a", encoding="cp1251").read_bytes() == convert(page, "b").read_bytes()


@pytest.mark.parametrize(
    "wrong", [{"encoding": "ansii"}, {"encoding": "hex"}, {"timezone": "Mars"}, {"date_order": "d"}]
)
def test_a_wrong_value_is_refused(wrong):
    with pytest.raises(DeromanError):
        ReadOptions(**wrong)


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("delimiter", [";", "\t", "|"])
def test_columns_go_by_number(name, delimiter):
    path = write(name, "1;vera;privet, da, text\n0;gleb;nu, da, ladno\n".replace(";", delimiter))
    options = {"header": False, "text_column": "3", "author_column": "2"}
    assert said(path, **options) == [("vera", "privet, da, text"), ("gleb", "nu, da, ladno")]
    assert records(convert(path, "out.jsonl", **options))[1]["column_1"] == "0"


def test_a_table_without_a_header_gets_none():
    path = write("a.csv", "privet, da\nspasibo\nda\n")
    assert [row[1] for row in csv_rows(convert(path, header=False))] == [
        "привет, да",
        "спасибо",
        "да",
    ]


def test_a_sheet_without_a_header():
    book = openpyxl.Workbook()
    book.active.append([1, "privet"])
    book.save(path := write("a.xlsx", ""))
    (row,) = openpyxl.load_workbook(convert(path, header=False, text_column="2")).active.values
    assert row[:3] == (1, "privet", "привет")


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({}, "first row is data, add --no-header"),
        ({"text_column": "2"}, "first row is data, add --no-header"),
        ({"header": False}, "number, from 1 to 2"),
        ({"header": False, "text_column": "3"}, "number, from 1 to 2"),
    ],
)
def test_a_first_row_of_data_is_not_lost(options, advice):
    with pytest.raises(DeromanError, match=advice):
        convert(write("a.csv", "1;privet\n0;poka\n"), **options)
