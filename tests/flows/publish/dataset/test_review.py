import re

import pyarrow as pa
import pytest

import deroman
from deroman.flows.publish.dataset.review import most_useful
from deroman.normalize.formats.posts import read_columns
from deroman.normalize.options import Options
from tests.flows.publish.stores import add_posts, many, post, published, word


def test_doubtful_frequent_words_come_first_and_only_once():
    posts = [
        post("sure thing here", confidence=0.99),
        post("rare odd words", confidence=0.6),
        *(post(f"barsha behi {word}", confidence=0.5) for word in ("a", "b", "c")),
    ]
    texts = most_useful(pa.Table.from_pylist(posts), 2)["text"].to_pylist()
    assert texts == ["barsha behi a", "rare odd words"]


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_the_sheet_is_private_and_reads_back_as_it_was_written(store, tmp_path, export_to, name):
    formula = '=SUM(1;2) "da",\n\tnet'
    add_posts(store, [post("privet", " @gleb"), post("", formula), post("a" * 40_000)])
    export_to(tmp_path / name, review=5)
    sheet = read_columns(tmp_path / name)
    assert sheet.column_names[:3] == ["author", "text", "reference"]
    assert {(row["text"], row["reference"]) for row in sheet.to_pylist()} == {
        ("privet <user>", "привет <user>"),
        (formula, formula),
    }
    assert sheet["author"][0].as_py().startswith("user-")
    assert name.endswith("xlsx") or "\"'=SUM" in (tmp_path / name).read_text("utf-8")


def test_with_a_folder_the_sheet_lies_beside_the_data_set(store, out, export_to):
    add_posts(store, many(30))
    export_to(review=7)
    assert (len(read_columns(out / "review.csv")), len(published(out))) == (7, 30)


def test_doubtful_words_are_marked_with_their_alternatives(store, tmp_path, export_to):
    text = "spasibo zhzcha tycsh krywz"
    add_posts(store, [post(text, native=deroman.convert(text, "ru"))])
    export_to(tmp_path / "sheet.csv", review=1)
    (row,) = read_columns(tmp_path / "sheet.csv").to_pylist()
    marked = re.findall("⟦(.*?)⟧", row["doubtful"])
    assert marked and "спасибо" not in marked
    assert re.sub("[⟦⟧]", "", row["doubtful"]) == row["reference"]
    for native, line in zip(marked, row["alternatives"].splitlines(), strict=True):
        typed = text.split()[row["reference"].split().index(native)]
        assert line.startswith(f"{typed}: ") and native in line and line.count("%") > 1


@pytest.mark.usefixtures("inline")
def test_a_stored_analysis_gives_the_readings_unless_it_holds_a_masked_name(
    store, tmp_path, export_to
):
    named = [word(0, 7, "спасибо"), word(8, 19, "глебсорокин", "глебсарокин")]
    posts = [
        post("privet", words=[word(0, 6, "привет", "превед")]),
        post(
            "spasibo glebsorokin", native="спасибо глебсорокин", words=named, author="glebsorokin"
        ),
    ]
    manifest = (opened := add_posts(store, posts, parts=2)).manifest()
    manifest.options = [Options("ru", analyze=True)]
    opened.save(manifest)
    export_to(tmp_path / "sheet.csv", review=2)
    sheet = read_columns(tmp_path / "sheet.csv").to_pylist()
    assert {row["doubtful"]: row["alternatives"].replace("\u200e", "") for row in sheet} == {
        "⟦привет⟧": "privet: привет 50%, превед 50%",
        "спасибо <user>": "",
    }
