import pyarrow as pa
import pytest
from click.testing import CliRunner

from deroman.cli import main
from deroman.flows.publish.corrections import correct, read_corrections
from deroman.flows.store import Store
from deroman.flows.store.forgetting import forget_author
from deroman.models.errors import DeromanError
from deroman.normalize.formats.posts import read_columns
from deroman.normalize.formats.tables.writers import write_table
from tests.flows.posts import write_posts
from tests.flows.publish.stores import add_posts, many, post, published

pytestmark = pytest.mark.usefixtures("inline")


@pytest.fixture
def sheet(tmp_path):
    return tmp_path / "sheet.xlsx"


def edit(sheet, changes):
    """Keep the rows with these texts, changed so."""
    rows = read_columns(sheet).to_pylist()
    rows = [row | changes[row["text"]] for row in rows if row["text"] in changes]
    write_table(sheet, pa.Table.from_pylist(rows), force=True)


def verified(out):
    return {row["text"]: row["native"] for row in published(out) if row["verified"]}


def test_corrections_are_exported_as_verified_and_not_reviewed_again(store, out, sheet, export_to):
    doubtful = [post(text, " @gleb", confidence=0.2) for text in ("kosa", "dom", "les")]
    add_posts(store, [*doubtful, *many(5)], parts=2)
    export_to(sheet, review=8)
    keys = set(read_columns(sheet)["key"].to_pylist())
    fixed = {"reference": "коза <user>"}
    edit(sheet, {"kosa <user>": fixed, "dom <user>": {}, "les <user>": {"reference": ""}})
    result = CliRunner().invoke(main, ["correct", str(sheet), "--store", str(store)])
    assert result.output == "Verified posts stored: 2.\n"

    add_posts(store, many(2, 5))
    assert export_to(min_confidence=0.5).kept == 2 + 7
    assert verified(out) == {"kosa <user>": "коза <user>", "dom <user>": "дом <user>"}
    assert "`verified` is true (2 of the rows)" in (out / "README.md").read_text("utf-8")

    edit(sheet, {"kosa <user>": {"reference": "коса! <user>"}})
    correct(store, sheet)
    export_to(force=True, review=20)
    assert verified(out) == {"kosa <user>": "коса! <user>", "dom <user>": "дом <user>"}
    later = set(read_columns(out / "review.csv")["key"].to_pylist())
    assert (len(later), len(later & keys)) == (8, 6)


def test_a_correction_that_would_give_away_a_new_author_is_passed_over(
    store, out, sheet, export_to
):
    add_posts(store, [post("sprosi glebsorokin")])
    export_to(sheet, review=1)
    correct(store, sheet)
    add_posts(store, [post("da", author="glebsorokin")])
    export_to()
    assert {row["native"] for row in published(out)} == {"спроси <user>", "да"}
    assert verified(out) == {}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reference": "дом Глеб"}, "needs the placeholders"),
        ({"reference": " "}, "no row has a reference"),
        ({"key": ""}, "has no key"),
        ({"key": f"post-{'0' * 16}"}, "none of its posts"),
        ({"lang": "klingon"}, "has the lang 'klingon'"),
    ],
)
def test_a_faulty_sheet_stores_nothing(store, tmp_path, change, message):
    add_posts(store, many(1))
    row = {"key": f"post-{'1' * 16}", "text": "dom <user>", "reference": "дом <user>", "lang": "ru"}
    write_table(tmp_path / "sheet.csv", pa.Table.from_pylist([row | change]))
    with pytest.raises(DeromanError, match=message):
        correct(store, tmp_path / "sheet.csv")
    assert not (store / "corrections").exists()


def test_they_survive_a_rebuild_and_go_with_their_author(store, out, sheet, run_on, export_to):
    posts = [
        {"author": "Vera Lunina", "author_id": "user11", "text": "moya kosa"},
        {"author": "glebsorokin", "author_id": "user12", "text": "tvoya kosa"},
        {"author": "Nina", "author_id": "user13", "text": "sprosi glebsorokin ili Vera Lunina"},
    ]
    source = write_posts(sheet.with_name("forum.jsonl"), posts)
    run_on(source)
    export_to(sheet, review=3)
    edit(sheet, {"moya kosa": {"reference": "моя коза"}, "tvoya kosa": {"reference": "твоя коза"}})
    correct(store, sheet)
    run_on(source, rebuild=True)
    forget_author(Store(store), "glebsorokin")

    export_to()
    assert verified(out) == {"moya kosa": "моя коза"}
    assert {row["native"] for row in published(out)} == {"моя коза", "спроси <user> или <user>"}
    assert "user1" not in str(published(out))
    assert read_corrections(Store(store))["reference"].to_pylist() == ["моя коза"]
    assert correct(store, sheet) == (1, 1)


def test_a_verified_post_stays_before_its_older_copy_and_has_the_sheets_language(
    store, out, sheet, export_to
):
    add_posts(store, [post("kupi slona", source="blog")])
    add_posts(store, [post("kupi slona")])
    export_to(sheet, review=1, sources=("forum",))
    edit(sheet, {"kupi slona": {"lang": "arz"}})
    correct(store, sheet)
    export_to()
    [row] = published(out)
    assert (row["source"], row["lang"], row["confidence"]) == ("forum", "arz", 1)
