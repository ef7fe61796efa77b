import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

from deroman.flows.run import Input, run
from deroman.flows.status import records, timetable
from deroman.flows.status.records import recorded
from deroman.flows.status.status import read_status
from deroman.flows.store import Store
from deroman.models.errors import DeromanError
from deroman.normalize.formats.posts import POSTS
from tests.flows.posts import contents, make_posts, write_posts

KILLED = """
import os, sys
from deroman.flows.status.records import recorded
from deroman.flows.store import Store
with (store := Store(sys.argv[1])).lock(), recorded(store, "run"):
    os._exit(9)
"""


@pytest.fixture
def status(command, store):
    def status():
        done = command("status", "--store", store, "--json")
        found = json.loads(done.stdout)
        assert done.exit_code == bool(found["problems"])
        assert done.stderr == "".join(f"Error: {problem}\n" for problem in found["problems"])
        return found

    return status


@pytest.fixture
def set_clock(monkeypatch):
    def set_clock(time):
        for module in (records, timetable):
            monkeypatch.setattr(module, "now", lambda: time)

    return set_clock


def test_runs_sources_and_waiting_work_show_while_the_store_is_locked(
    tmp_path, store, run_on, inline, status, command
):
    chat = write_posts(tmp_path / "chat.jsonl", [*make_posts(3), '{"text'])
    run_on(chat)
    first = status()
    assert (first["problems"], first["posts"], first["set_aside"]) == ([], 3, 1)
    assert [(r["state"], r["counts"]["written"]) for r in first["runs"]] == [("succeeded", 3)]
    [pack], [source] = first["packs"], first["sources"]
    assert (pack["posts"], pack["installed"]) == (3, pack["version"])
    assert (source["name"], source["posts"], source["error"]) == ("chat.jsonl", 3, None)

    chat.rename(tmp_path / "away")
    run_on(chat)
    with (opened := Store(store)).lock(), recorded(opened, "crawl"):
        opened.add_to_inbox("vk", pa.Table.from_pylist(make_posts(5), POSTS))
        second = status()
        shown = command("status", "--store", store).stdout
        opened.delete_folder("inbox")
    assert [r["state"] for r in second["runs"]] == ["running", "failed", "succeeded"]
    assert str(chat) in second["problems"][0]
    [failed] = second["sources"]
    assert failed["error"]
    assert failed["last_success"] == source["last_success"]
    assert "3 converted, 0 waiting to be, 5 in the inbox" in shown
    assert failed["error"] in shown


def test_a_run_that_is_stopped_by_an_error_fails_until_the_next_succeeds(store, status):
    run(store)
    with (opened := Store(store)).lock(), pytest.raises(DeromanError), recorded(opened, "run"):
        raise DeromanError("the disk\nis full")
    assert status()["problems"] == ["the last run failed: the disk is full"]
    run(store)
    assert status()["problems"] == []


def test_a_killed_run_has_failed(store, status, monkeypatch, set_clock):
    subprocess.run([sys.executable, "-c", KILLED, store])
    assert "it was killed" in status()["problems"][0]

    monkeypatch.setattr(records, "this_machine", lambda: "another")
    assert status()["runs"][0]["state"] == "running"
    set_clock(datetime.now(UTC) + timedelta(minutes=6))
    assert "it was killed" in status()["problems"][0]


@pytest.mark.parametrize(
    ("cron", "in_time", "late"),
    [("0 3 * * *", "00:04:59", "00:05:01"), ("* * * * *", "00:00:59", "00:01:01")],
)
def test_a_schedule_is_overdue_however_often_it_restarts(
    store, status, set_clock, cron, in_time, late
):
    def start_at(time):
        set_clock(datetime.fromisoformat(f"{time}Z"))
        timetable.expect_runs(Store(store), cron, ZoneInfo("Europe/Moscow"))

    start_at("2024-01-01 23:59:30")
    start_at(f"2024-01-02 {in_time}")
    assert status()["problems"] == []
    start_at(f"2024-01-02 {late}")
    assert status()["problems"] == ["the run due at 2024-01-02 00:00 UTC has not started"]
    run(store)
    assert status()["problems"] == []


def test_a_schedule_is_retired_by_deleting_its_file(store, status, set_clock):
    timetable.expect_runs(Store(store), "* * * * *", ZoneInfo("UTC"))
    set_clock(datetime.now(UTC) + timedelta(days=1))
    assert status()["schedule"]["overdue"]
    (store / "runs" / "schedule.json").unlink()
    assert (status()["problems"], status()["schedule"]) == ([], None)


def test_old_records_go_and_a_damaged_one_stops_nothing(store, monkeypatch):
    monkeypatch.setitem(records._KEPT, "ended", 4)
    for _ in range(6):
        run(store, [Input(store / "missing")])
    for path in (store / "runs").glob("*6-*"):
        path.write_text("{")
    run(store)
    found = read_status(Store(store))
    assert [record.number for record in found.runs] == [7, 5, 4]
    assert [source.name for source in found.sources] == ["missing"]
    assert len(contents(store, "runs")) == 4 + 3


def test_a_store_of_the_first_release_is_read_unchanged(store, status):
    shutil.copytree(Path(__file__).parents[2] / "released" / "store", store)
    before, found = contents(store), status()
    assert sum(source["posts"] for source in found["sources"]) == found["posts"] > 0
    assert (found["runs"], found["problems"]) == ([], [])
    assert contents(store) == before


def test_status_loads_none_of_the_heavy_libraries(store):
    run(store)
    command = [sys.executable, "-X", "importtime", "-m", "deroman", "status", "--store", store]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert not {"numba", "prefect", "distributed", "scrapy"} & set(imported)
