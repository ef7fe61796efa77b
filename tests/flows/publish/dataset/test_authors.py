import pyarrow.parquet as pq
import pytest

from deroman.normalize.formats.posts import read_columns
from tests.flows.posts import write_posts
from tests.flows.publish.stores import published

pytestmark = pytest.mark.usefixtures("inline")

PHRASES = ["o{0}en horosho", "{0}to ty ho{0}esh", "po{0}emu ni{0}ego"]


def test_each_published_author_has_their_spellings(store, out, tmp_path, run_on, export_to):
    posts = [
        {"author": author, "text": phrase.format(ch), "created_at": day}
        for author, ch, day in [("Vera", "4", "2024-03-14"), ("Nina", "ch", "2024-03-15")]
        for phrase in PHRASES
    ]
    run_on(write_posts(tmp_path / "forum.jsonl", [*posts, {"author": "Oleg", "text": "privet"}]))
    export_to(authors=True, min_words=2)
    rows = pq.read_table(out / "authors.parquet").to_pylist()
    vera, nina = (
        next(row["author"] for row in published(out) if row["text"].startswith(start))
        for start in ("o4en", "ochen")
    )
    assert {(row["author"], row["posts"], row["lang"], row["style"]) for row in rows} == {
        (author, 3, "ru", "phonetic") for author in (vera, nina)
    }
    assert {
        row["author"]: (row["spelling"], round(row["count"]), round(row["share"], 1))
        for row in rows
        if row["letter"] == "ч"
    } == {vera: ("4", 5, 1), nina: ("ch", 5, 1)}
    assert {row["origin"] for row in rows if row["spelling"] == "4"} == {"shape"}
    assert all(len(row["letter"]) == 1 for row in rows)

    export_to(tmp_path / "authors.csv", authors=True, min_words=2)
    assert len(read_columns(tmp_path / "authors.csv")) == len(rows)
    export_to(force=True)
    assert not (out / "authors.parquet").exists()
