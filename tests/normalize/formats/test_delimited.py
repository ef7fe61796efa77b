import csv
import gzip
import io
import os
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from deroman.models.errors import DeromanError
from deroman.normalize.formats.posts import read_columns
from deroman.normalize.formats.tables.writers import write_table
from tests.normalize.formats.files import convert, csv_rows, records, rejects, said, write

ROWS = [["id", "Author", "Text"], ["007", "vera", 'privet, "spasibo"\nprivet'], ["1" * 19, "", ""]]
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)


def saved(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def test_rows_and_cells_survive():
    output = convert(write("posts.csv", saved()))
    header, first, second = csv_rows(output)
    assert header == [*ROWS[0], "native", "lang", "confidence"]
    assert first[:5] == [*ROWS[1], 'привет, "спасибо"\nпривет', "ru"]
    assert second[:5] == [*ROWS[2], "", ""]
    assert output.read_bytes().startswith(b"\xef\xbb\xbf")  # for Excel


@pytest.mark.parametrize(
    "content",
    [
        saved(delimiter=";"),
        saved(delimiter="\t").encode("utf-16"),
        saved(delimiter="|"),
        saved(lineterminator="\n").encode("utf-8-sig"),
        saved(quoting=csv.QUOTE_ALL).replace("\r\n", "\r"),
        saved(quoting=csv.QUOTE_ALL).replace('","', '", "'),
        "sep=;\r\n" + saved(delimiter=";"),
        "Messages, March\n\n" + saved(delimiter=";"),
        "# Exported: today\n" + saved([["Text", "", ""], ["", "", ""], *ROWS]),
        saved([ROWS[0], [], ROWS[1], [" "], ROWS[2], ["", "", ""]]),
        saved([[*row, ""] for row in ROWS]),
        gzip.compress(saved().encode()),
        pa.compress(saved().encode(), "zstd", asbytes=True),
    ],
    ids=lambda _: "",
)
def test_files_as_people_save_them_give_the_clean_result(content):
    clean = convert(write("clean.csv", saved())).read_bytes()
    assert convert(write("POSTS.CSV", content)).read_bytes() == clean


def test_excels_unicode_text_is_a_table():
    assert said(write("posts.txt", saved(delimiter="\t").encode("utf-16")))[0] == tuple(ROWS[1][1:])


@pytest.mark.parametrize(
    "texts",
    [
        ['"privet', "kak dela", 'poka"', "da"],
        ['"privet" skazal on', 'truba 5"', '"'],
        ['"privet"', "da"],
    ],
)
def test_unquoted_tsv_keeps_its_quotes_and_rows(texts):
    path = write("posts.tsv", "author\ttext\n" + "".join(f"vera\t{text}\n" for text in texts))
    assert said(path) == [("vera", text) for text in texts]
    assert [line.split("\t")[1] for line in convert(path).read_text().splitlines()[1:]] == texts


@pytest.mark.parametrize("text", ['on skazal "da"', "raz\ndva", "raz\tdva", '"da"'])
def test_tsv_quoted_as_excel_does(text):
    path = write(
        "posts.tsv", saved([["author", "text"], ["vera", text], ["gleb", "da"]], delimiter="\t")
    )
    assert said(path) == [("vera", text), ("gleb", "da")]
    assert csv_rows(convert(path), "\t")[1][1] == text


@pytest.mark.usefixtures("small_blocks")
def test_a_stray_quote_in_csv_swallows_nothing():
    path = write("posts.csv", 'id,text\n1,"privet\n2,"da, net"\n3,"poka\n' + "4,da\n" * 30)
    assert [text for _, text in said(path)] == ['"privet', "da, net", '"poka', *["da"] * 30]


def test_one_column_needs_no_quotes():
    assert said(write("posts.csv", "text\nprivet, kak dela\n")) == [(None, "privet, kak dela")]


def test_unnamed_and_repeated_columns_survive():
    path = write("posts.csv", ",text,note,note,\n0,privet,a,b,c\n1,da\n")
    assert csv_rows(convert(path))[0][:6] == ["", "text", "note", "note", "", "native"]
    first, second = records(convert(path, "native.jsonl"))
    assert list(first.values())[:6] == ["0", "privet", "a", "b", "c", "привет"]
    assert second["note"] is None


@pytest.mark.usefixtures("small_blocks")
def test_malformed_rows_are_rejects_or_an_error():
    good = b'1,"raz\ndva"\r\n' * 20
    path = write("posts.csv", b"id,text\r\n" + good + b"2,da,net\r\n3,\xe4\xe0\r\n4,poka\r\n")
    assert [(r["place"], r["record"][:4]) for r in rejects(path)] == [
        ("line 42", "2,da"),
        ("line 43", "3,\ufffd\ufffd"),
    ]
    assert len(said(path)) == 21
    with pytest.raises(DeromanError, match=r"posts\.csv, line 42: 3 cells under a header of 2"):
        convert(path)


@pytest.mark.parametrize(
    ("text", "guarded"),
    [
        ("=1+1", True),
        ("+ да", True),
        ("- да", True),
        ("\t=1", True),
        ("@SUM(1)", True),
        ("@a +HYPERLINK(1)", True),
        ("@a +cmd|' /C calc'!A0", True),
        ("'=1", True),
        ("@vera да (нет)", False),
        ("@vera", False),
        ("-5", False),
        ("'да'", False),
    ],
)
@pytest.mark.parametrize(("suffix", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_formula_guard(text, guarded, suffix, delimiter):
    path = Path(f"sheet.{suffix}")
    write_table(path, pa.table({"id": [-1], "text": [text]}))
    assert csv_rows(path, delimiter)[1] == ["-1", "'" * guarded + text]
    assert read_columns(path)["text"].to_pylist() == [text]


def test_only_added_cells_are_guarded():
    rows = csv_rows(convert(write("posts.csv", "sum,text\n=1+1,= privet\n'=2,'= privet\n")))
    assert [row[:3] for row in rows[1:]] == [
        ["=1+1", "= privet", "'= привет"],
        ["'=2", "'= privet", "'= привет"],
    ]


@seeded
@example(texts=["\t\r"], suffix="tsv")
@given(
    st.lists(st.text("aя \"',;\t\r\n=@"), min_size=1, max_size=8),
    st.sampled_from(["csv", "tsv", "jsonl", "parquet"]),
)
def test_any_cell_is_read_back(small_blocks, texts, suffix):
    table = pa.table({"id": list(map(str, range(len(texts)))), "text": texts, "note": texts[::-1]})
    write_table(Path(f"sheet.{suffix}"), table, force=True)
    assert read_columns(Path(f"sheet.{suffix}")).equals(table)


@pytest.mark.slow
@pytest.mark.skipif("DEROMAN_SHARED" not in os.environ, reason="needs the corpus folder")
def test_no_row_of_the_corpora_is_lost():
    data = Path(os.environ["DEROMAN_SHARED"], "data")
    for path in [*data.glob("gold/*.tsv"), *data.glob("romanized/*.tsv.gz")]:
        raw = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        texts = [line.split(b"\t")[1].decode() for line in raw.splitlines()[1:]]
        assert read_columns(path)["text"].to_pylist() == texts, path
