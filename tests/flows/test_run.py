import json
from dataclasses import replace
from datetime import UTC, datetime

import duckdb
import polars
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from deroman.flows.run import Input, run
from deroman.flows.services import services
from deroman.flows.store import Store, layout
from deroman.models.errors import DeromanError
from deroman.normalize.engine import engine_for
from deroman.normalize.formats.posts import POSTS
from deroman.normalize.options import Options
from tests.flows.posts import contents, make_posts, rows, write_posts

ALL_UNSTATED = frozenset({"lang", "adapt", "words"})


def counted(summary):
    assert summary.read == summary.written + summary.repeated + summary.set_aside
    return summary.written, summary.repeated, summary.set_aside


def test_every_post_gets_one_row_that_any_reader_can_read(tmp_path, store, run_on):
    special = [
        {"id": "a", "author": "x", "text": "privet", "created_at": "2026-03-01T10:00:00Z", "n": 3},
        {"id": "b", "text": "spasibo"},
        {"id": "c", "author": "", "text": ""},
    ]
    summary = run_on(write_posts(tmp_path / "chat.jsonl", [*special, *make_posts(100)]))

    assert counted(summary) == (103, 0, 0)
    assert (summary.authors, summary.words, summary.stored) == (21, 602, 103)
    assert summary.languages == {"ru": 102, "left alone": 1}
    assert ds.dataset(store / "normalized").schema == layout.NORMALIZED_SCHEMA
    by_id = {row["id"]: row for row in rows(store)}
    assert [by_id[key]["native"] for key in "abc"] == ["привет", "спасибо", ""]
    assert by_id["a"]["source"] == "chat.jsonl"
    assert by_id["a"]["created_at"] == datetime(2026, 3, 1, 10, tzinfo=UTC)
    assert json.loads(by_id["a"]["extra"]) == {"n": 3}
    assert by_id["a"]["pack"] == engine_for(Options("ru")).versions()["ru"]
    for folder in ("normalized", "raw"):
        assert duckdb.sql(f"select count(*) from '{store}/{folder}/*.parquet'").fetchall() == [
            (103,)
        ]
        assert len(polars.scan_parquet(store / folder).collect()) == 103
    assert pq.read_table(store / "fits")["step"].to_pylist() == [1, 2, 3]
    assert not (store / "work").exists()

    fitted = engine_for(Options(str(store / "models" / "ru")))
    assert fitted.convert(pa.array(["privet"])).posts["native"].to_pylist() == ["привет"]


def test_only_the_same_post_is_a_repeat(tmp_path, store, run_on):
    nameless = {"author": "a", "text": "da"}
    monday = [{"id": 1, "author": "a", "text": "privet"}] * 2 + [nameless] * 2
    path = write_posts(tmp_path / "chat.jsonl", monday)
    assert counted(run_on(path)) == (3, 1, 0)
    before = rows(store)

    restarted = [
        {"id": 1, "author": "a", "text": "poka"},
        {"id": 1, "author": "b", "text": "privet"},
    ]
    write_posts(path, [*monday, nameless, *restarted])
    other_source = Input(write_posts(tmp_path / "other.jsonl", monday), "other", Options("ru"))
    assert counted(run_on(path, other_source)) == (3 + 3, 4 + 1, 0)
    assert all(row in rows(store) for row in before)


def test_overlapping_exports_in_a_folder_are_one_source(tmp_path, store, run_on):
    posts = [{"date": "2024-03-14", "text": text} for text in ("da", "da", "net", "da")]
    write_posts(tmp_path / "chat" / "short.jsonl", posts[:2])
    write_posts(tmp_path / "chat" / "long.jsonl", posts)
    assert counted(run_on(tmp_path / "chat")) == (4, 2, 0)
    assert {row["source"] for row in rows(store)} == {"chat"}
    assert run_on(tmp_path / "chat").unchanged_files == 2


def test_later_runs_convert_only_new_posts_and_keep_few_files(tmp_path, store, run_on):
    def total(folder):
        table = pq.read_table(store / folder).to_pylist()
        return sum(row["count"] for row in table if not row["native"].startswith("<"))

    path = write_posts(tmp_path / "chat.jsonl", make_posts(300))
    run_on(path)
    before, files, sums = rows(store), set(contents(store)), (total("habits"), total("counts"))
    summary = run_on(write_posts(path, make_posts(303)))

    assert counted(summary) == (3, 300, 0)
    assert (summary.converted, summary.words) == (3, 18)
    assert [row for row in rows(store) if int(row["id"]) < 300] == before
    assert set(contents(store)) == files
    for old, new in zip(sums, (total("habits"), total("counts")), strict=True):
        assert old < new < 1.05 * old

    written = contents(store)
    with services() as never_started:
        summary = run(store, [Input(path, options=Options("ru"))], services=never_started)
        assert not never_started.api_url
    assert "Nothing new." in str(summary)
    assert contents(store) == written


@pytest.mark.slow
def test_an_authors_habits_carry_over(tmp_path, run_on):
    def confidence(author):
        into = tmp_path / author
        habit = [{"author": "anna", "text": "xorowo, mawina naxoditsya v wkole"}] * 30
        run_on(write_posts(tmp_path / "chat.jsonl", habit), into=into)
        later = [{"id": "later", "author": author, "text": "nawa kawa"}]
        run_on(write_posts(tmp_path / "chat.jsonl", later), into=into)
        return next(row["confidence"] for row in rows(into) if row["id"] == "later")

    assert confidence("anna") > confidence("boris")


def test_options_are_remembered_and_only_a_rebuild_changes_rows(tmp_path, store, run_on):
    def egyptian():
        return [row["source"] for row in rows(store) if row["lang"] == "arz"]

    def models():
        return sorted(path.name for path in (store / "models").iterdir())

    posts = [{"text": "ezayak ya habibi 3amel eh"}, {"text": "ana mesh 3aref"}]
    first, second = (write_posts(tmp_path / name, posts[:1]) for name in ("1.jsonl", "2.jsonl"))
    run_on(first, Input(second, options=Options("egyptian")))
    run_on(Input(write_posts(second, posts), unstated=ALL_UNSTATED))
    assert (egyptian(), models()) == (["2.jsonl"] * 2, ["arz", "ru"])

    assert "--rebuild applies them" in str(run_on(Input(first, options=Options("arz"))))
    assert egyptian() == ["2.jsonl"] * 2
    assert run_on(rebuild=True).converted == 3
    assert (egyptian(), models()) == (["1.jsonl", "2.jsonl", "2.jsonl"], ["arz"])


def test_a_rebuild_renews_rows_from_an_older_pack(tmp_path, store, run_on):
    run_on(write_posts(tmp_path / "chat.jsonl", make_posts(40)))
    first = contents(store, "normalized", "habits", "counts")
    opened = Store(store)
    manifest = opened.manifest()
    manifest.parts = [replace(part, packs={"ru-old": part.rows}) for part in manifest.parts]
    opened.save(manifest)

    assert "40 posts came from an older pack" in str(run_on())
    assert run_on(rebuild=True).from_older_packs == 0
    assert contents(store, "normalized", "habits", "counts") == first


def test_bad_records_are_set_aside_and_bad_inputs_fail_alone(tmp_path, store, run_on):
    good = write_posts(
        tmp_path / "good.jsonl", [*make_posts(2), '{"text": "obor', *make_posts(1, 2)]
    )
    empty = write_posts(tmp_path / "empty.jsonl", [])
    missing = tmp_path / "missing.jsonl"
    summary = run_on(good, empty, missing, failed={"vk": "no token"})

    assert counted(summary) == (3, 0, 1)
    assert set(summary.failed) == {str(empty), str(missing), "vk"}
    [reject] = rows(store, "set-aside")
    assert (reject["file"], reject["record"]) == (str(good), '{"text": "obor')
    assert "3" in reject["place"]
    assert reject["reason"]

    good.touch()
    summary = run_on(good, empty)
    assert counted(summary) == (0, 3, 1)
    assert list(summary.failed) == [str(empty)]
    assert rows(store, "set-aside") == [reject]


def test_the_inbox_is_emptied_while_the_caller_holds_the_lock(store, run_on):
    opened = Store(store)
    with opened.lock():
        for first in (0, 3):
            opened.add_to_inbox("../a/b", pa.Table.from_pylist(make_posts(5, first), POSTS))
        opened.write_bytes("inbox/other/broken.parquet", b"not parquet")
        summary = run_on(into=opened, inbox=Options("ru"))

    assert counted(summary) == (8, 2, 0)
    assert {(row["source"], row["lang"]) for row in rows(store)} == {("../a/b", "ru")}
    assert list(opened.sizes("inbox")) == list(summary.failed) == ["inbox/other/broken.parquet"]


def test_a_huge_author_is_spread_over_bounded_parts(tmp_path, store, run_on, small_limits):
    posts = make_posts(1000, authors=100) + make_posts(1000, 1000, author="bot")
    posts = [{"author": post["author"], "text": post["text"]} for post in posts]
    path = write_posts(tmp_path / "chat.jsonl", posts + posts[-5:])
    summary = run_on(path)
    assert (counted(summary), summary.authors) == ((2005, 0, 0), 101)

    parts = [pq.read_table(file)["author"].to_pylist() for file in (store / "raw").iterdir()]
    assert max(map(len, parts)) < 350
    assert sum("bot" in part for part in parts) >= 4
    assert all(sum(f"user{n}" in part for part in parts) == 1 for n in range(100))

    summary = run_on(write_posts(path, posts + posts[-6:]))
    assert counted(summary) == (1, 2005, 0)
    before = [(row["id"], row["text"]) for row in rows(store)]
    summary = run_on(rebuild=True)
    assert (summary.converted, summary.authors) == (2006, 101)
    assert "adapt" in summary.stage_seconds
    assert [(row["id"], row["text"]) for row in rows(store)] == before
    assert len(set(before)) == 2006


def test_an_unknown_language_is_refused_before_a_store_is_made(tmp_path, store, run_on):
    path = write_posts(tmp_path / "chat.jsonl", make_posts(1))
    with pytest.raises(DeromanError, match="klingon"):
        run_on(Input(path, options=Options("klingon")))
    assert not store.exists()


def test_what_a_chat_marks_as_no_text_is_kept_as_convert_keeps_it(tmp_path, store, run_on):
    chat = tmp_path / "chat.txt"
    chat.write_text("14/03/2024, 09:05 - Vera: privet @\u2068Gleb Orlov\u2069 kak dela\n", "utf-8")
    run_on(chat)
    natives = ds.dataset(store / "normalized").to_table()["native"].to_pylist()
    assert natives == ["привет @\u2068Gleb Orlov\u2069 как дела"]
