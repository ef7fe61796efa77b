import itertools
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from deroman.cli import main
from deroman.flows.run import Input
from deroman.flows.store import Store, identity
from deroman.flows.store.forgetting import forget_author
from tests.flows.posts import contents, rows, write
from tests.flows.publish.stores import published
from tests.flows.store.test_store import Crash, CrashingStore

RELEASED = Path(__file__).parents[2] / "released"
KEPT = ("id", "source", "created_at", "text", "native", "lang", "confidence", "pack", "extra")


@pytest.fixture(autouse=True)
def old_store(store):
    shutil.copytree(RELEASED / "store", store)


@pytest.fixture
def inputs(tmp_path):
    return shutil.copytree(RELEASED / "inputs", tmp_path / "inputs")


def posts(store):
    def name(row):
        return (
            row.get("author_name")
            if row["author"] in ("user11", "user12", "user13")
            else row["author"]
        )

    return sorted(str([name(row), *(row[column] for column in KEPT)]) for row in rows(store))


def keys(store):
    return {(row["source"], row["id"], row["key"], row["read_at"]) for row in rows(store, "raw")}


def test_every_row_is_kept_and_ids_become_authors(store):
    opened = Store(store)
    with opened.lock():
        manifest = opened.manifest()
    assert (manifest.format, opened.damaged(manifest), manifest.unconverted()) == (2, [], [])
    assert (posts(store), keys(store)) == (posts(RELEASED / "store"), keys(RELEASED / "store"))

    chat = [row for row in rows(store) if row["source"] == "telegram-chat.json"]
    assert [(row["author"], row["author_name"], row["from_chat"]) for row in chat] == [
        *(("user11", "Vera", True), ("user12", "Gleb", True), ("user13", None, True))
    ]
    assert chat[1]["protected"][:2] == [0, len("@vera_primer")]
    old_habits = rows(RELEASED / "store", "habits")
    assert len(rows(store, "habits")) == len(old_habits)
    assert "user11" in {row["author"] for row in rows(store, "habits")}
    for part in manifest.parts:
        raw, twin = (opened.read_table(f"{f}/{part.name}") for f in ("raw", "normalized"))
        assert raw["id"] == twin["id"]
        assert set(identity.positions(raw) // identity.SHARD_SPAN) == {part.shard}


def test_reading_changes_nothing_and_gives_todays_columns(store):
    opened = Store(store)
    tables = [opened.read_table(name, ["author"]) for name in opened.sizes("normalized")]
    assert "user11" in {author for table in tables for author in table["author"].to_pylist()}
    assert contents(store) == contents(RELEASED / "store")


def test_commands_that_only_read_leave_it_as_it_is(store, tmp_path):
    for command in (["status"], ["report", "-o", str(tmp_path / "report.html")]):
        result = CliRunner().invoke(main, [*command, "--store", str(store)])
        assert result.exit_code == 0, result.output
    assert "russian.jsonl" in (tmp_path / "report.html").read_text("utf-8")
    assert Store(store).manifest().format == 1


@pytest.mark.slow
def test_it_can_be_exported(store, tmp_path):
    result = CliRunner().invoke(
        main, ["export", "--store", str(store), "-o", str(tmp_path / "set")]
    )
    assert result.exit_code == 0, result.output
    assert {row["source"] for row in published(tmp_path / "set")} >= {"russian.jsonl"}
    assert "telegram-chat.json" not in {row["source"] for row in published(tmp_path / "set")}


def test_its_inputs_add_no_rows_and_the_forgotten_stay_out(store, inputs, run_on, inline):
    before = posts(store)
    summary = run_on(*map(Input, sorted(inputs.iterdir())))
    assert (summary.failed, summary.written, summary.superseded) == ({}, 0, 0)
    assert summary.unwanted > 0
    assert len(posts(store)) == len(before)

    for path, line in {
        "undated.txt": "14/04/2024, 10:00 - Gleb: da, zahodi\n",
        "daily/03.csv": "text\ndobroe utro\n",
        "russian.jsonl": '{"id": "new", "author": "vera", "text": "ya vernulas"}\n',
    }.items():
        file = inputs / path
        write(file, (file.read_text() if file.exists() else "") + line)
    summary = run_on(*map(Input, sorted(inputs.iterdir())))
    assert (summary.written, summary.updated, summary.stored) == (2, 3, len(before) + 2)
    assert all(row["created_at"] for row in rows(store) if row["source"] == "undated.txt")
    assert forget_author(Store(store), "vera", "russian.jsonl").posts == 0


def test_an_interrupted_migration_loses_nothing(store, tmp_path):
    expected = posts(store)
    for allowed in itertools.count(0, 9):
        crashing = CrashingStore(shutil.copytree(store, tmp_path / str(allowed)))
        crashing.changes_left = itertools.repeat(True, allowed)
        try:
            with crashing.lock():
                break
        except Crash:
            pass
        with (opened := Store(crashing.url)).lock():
            assert opened.damaged(opened.manifest()) == []
        assert posts(opened.root) == expected
    assert allowed > 50


@pytest.mark.parametrize(
    "damaged",
    ["store.json", "raw/shard-01-000000.parquet", "normalized/shard-01-000000.parquet"],
)
def test_a_damaged_old_store_is_mended_by_a_rebuild(store, run_on, inline, damaged):
    expected = sorted((row["source"], row["id"]) for row in rows(store))
    (store / damaged).write_bytes(b"{")
    run_on(rebuild=True)
    assert sorted((row["source"], row["id"]) for row in rows(store)) == expected
