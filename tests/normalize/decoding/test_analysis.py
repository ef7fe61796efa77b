import csv
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deroman
from benchmarks.alphabets import PRIVATE
from deroman.normalize.formats.protected_parts import Masked
from tests.normalize.adaptation.test_alphabets import ORDINARY, typed
from tests.normalize.formats.files import SAMPLES

PIECES = [
    *" -,?;\né😀я",
    *[
        "w ",
        "el ",
        "b ",
        "3al ",
        "beit ",
        "3ayez ",
        "meeting ",
        "Privet ",
        "BIL ",
        "1,5",
        ":P ",
        "the ",
        "x.com/a?b ",
    ],
]
POSTS = st.lists(
    st.none() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=4
)


def rebuilt(text, words):
    for word in reversed(words or ()):
        assert word["kept"] == (word["lang"] is None)
        assert not word["kept"] or word["native"] == text[word["start"] : word["end"]]
        text = text[: word["start"]] + word["native"] + text[word["end"] :]
    return text


@given(POSTS, st.sampled_from(["auto", "ru", "arz"]), st.booleans())
def test_the_words_rebuild_the_conversion(texts, lang, punctuation):
    authors = [None, "b", "a", "b"][: len(texts)]
    choices = {"authors": authors, "arabic_punctuation": punctuation}
    table = deroman.analyze(texts, lang, **choices)
    table.validate(full=True)
    assert table["native"].to_pylist() == deroman.convert(texts, lang, **choices)
    assert list(map(rebuilt, texts, table["words"].to_pylist())) == table["native"].to_pylist()


def test_also_beside_a_writer_with_an_alphabet_and_in_a_spooled_stream(monkeypatch):
    monkeypatch.setattr("deroman.normalize.stream.GROUP_BYTES", 3000)
    texts = [*ORDINARY, *typed(PRIVATE, 30)]
    table = deroman.analyze(texts, "ru", authors=[None] * 100 + ["odd"] * 30)
    assert list(map(rebuilt, texts, table["words"].to_pylist())) == table["native"].to_pylist()


def test_a_proclitic_takes_in_its_space_and_is_listed_once():
    word = deroman.explain("w ana fel beit", "arz")[0]
    assert (word.typed, word.readings[0].native) == ("w ", "و")
    assert "و" not in [reading.native.strip() for reading in word.readings[1:]]


def test_a_post_that_is_left_alone_lists_its_words_as_kept():
    [row] = deroman.analyze(["see you at the station tomorrow"]).to_pylist()
    assert [(x["native"], x["kept"]) for x in row["words"][:2]] == [("see", True), ("you", True)]


def test_arabic_punctuation_is_only_for_arabic_stretches():
    text = "ezayak, 3amel eh? 1,5 ;) x.com/a?b tamam; what are you doing, my friend?"
    expected = ["،", "؟", ",", ";", "?", "؛", ",", "?"]
    native = deroman.convert(text, "arz", arabic_punctuation=True)
    assert [c for c in native if c in ",;?،؛؟"] == expected
    assert deroman.convert("privet, kak dela?", arabic_punctuation=True) == "привет, как дела?"


def test_words_find_their_places_around_protected_parts():
    texts = pa.array(["@Vera Lunina privet `a b` poka", "privet", None])
    masked = Masked(texts, pa.array([[0, 12, 20, 25], None, None]))
    words = deroman.analyze(masked.texts, "ru")["words"].combine_chunks()
    natives = map(rebuilt, texts.to_pylist(), masked.restore_words(words).to_pylist())
    assert list(natives) == ["@Vera Lunina привет `a b` пока", "привет", None]


def read_rows(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
    else:
        header, *rows = openpyxl.load_workbook(path).active.values
    records = [dict(zip(header, row, strict=True)) for row in rows]
    return [record | {"words": json.loads(record["words"] or "null")} for record in records]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet", "xlsx"])
def test_convert_writes_the_column_for_chats_and_tables(command, tmp_path, suffix):
    chat, plain, table = (tmp_path / f"{name}.{suffix}" for name in ("chat", "plain", "table"))
    assert (
        command("convert", SAMPLES / "telegram-chat.json", "--analyze", "-o", chat).exit_code == 0
    )
    assert command("convert", SAMPLES / "telegram-chat.json", "-o", plain).exit_code == 0
    assert command("convert", plain, "--analyze", "-o", table).exit_code == 0
    for path, native in ((chat, "native"), (table, "deroman_native")):
        rows = read_rows(path)
        assert any(row["words"] for row in rows)
        assert [rebuilt(row["text"], row["words"]) for row in rows] == [x[native] for x in rows]


def test_text_has_no_place_for_the_column(command):
    refused = command("convert", "--analyze", input="privet\n")
    assert (refused.exit_code, "write a table" in refused.stderr) == (1, True)
