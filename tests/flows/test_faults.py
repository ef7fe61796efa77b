"""Kills, Ctrl-C, a full disk and a second run, all with real processes."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import pyarrow.dataset as ds
import pytest

from tests.flows.posts import contents, make_posts, rows, write_posts
from tests.flows.processes import (
    BIN,
    PATIENCE,
    children,
    deroman,
    family,
    listening,
    living,
    started,
    wait_for,
    with_own_mounts,
)

pytestmark = pytest.mark.slow

STEPS = ["read", "shard", "sample", "count", "decode"]
POSTS = 18_000
BALANCE = f"Read {POSTS + 2:,} = {POSTS:,} written + 1 repeated + 1 set aside."


@pytest.fixture(scope="module")
def posts(tmp_path_factory):
    """Enough for several tasks in every stage. Most of it is padding, which is quick."""
    made = make_posts(POSTS, authors=300, words=20, padding="x" * 4000)
    return write_posts(tmp_path_factory.mktemp("in") / "chat.jsonl", [*made, made[0], '{"text'])


def arguments(posts, store, workers=1):
    return "run", posts, "--lang", "ru", "--store", store, "--workers", workers


def results(store):
    return contents(store, "normalized", "habits", "counts")


@pytest.fixture(scope="module")
def undisturbed(posts, tmp_path_factory):
    store = tmp_path_factory.mktemp("undisturbed")
    done = deroman(*arguments(posts, store, workers=2))
    assert BALANCE in done.stdout, done.stderr
    return results(store)


@contextmanager
def running_on(posts, store):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with started(BIN / "deroman", *arguments(posts, store), **pipes) as process:
        yield process


def finished_tasks(store, step):
    with suppress(FileNotFoundError):  # a commit empties the folder
        return list(store.glob(f"work/{step}-*/done.json"))
    return []


def wait_inside(step, store, process):
    wait_for(lambda: finished_tasks(store, step) or process.poll() is not None, pause=0.001)
    assert process.poll() is None, process.communicate()


def visible_ids(store):
    table = ds.dataset(store / "normalized").to_table()
    return table["id"].to_pylist() if len(table) else []


@pytest.mark.parametrize("step", STEPS)
def test_a_killed_run_is_finished_by_the_next(posts, store, undisturbed, step):
    with running_on(posts, store) as process:
        wait_inside(step, store, process)
        members = family(process)
        process.kill()
        wait_for(lambda: not living(members))
    assert visible_ids(store) == []
    kept = len(finished_tasks(store, "*"))

    done = deroman(*arguments(posts, store))
    assert BALANCE in done.stdout, done.stderr
    assert f"Kept {kept} finished task" in done.stdout
    assert results(store) == undisturbed
    assert len(rows(store, "set-aside")) == 1


def test_a_run_killed_as_rows_appear_shows_none_twice(posts, store, undisturbed):
    with running_on(posts, store) as process:
        wait_inside("decode", store, process)
        wait_for(lambda: any((store / "normalized").iterdir()), pause=0)
        process.kill()
    seen = visible_ids(store)
    assert 0 < len(seen) == len(set(seen))
    assert deroman("run", "--store", store).returncode == 0
    assert results(store) == undisturbed


def test_a_worker_may_be_killed_in_every_stage(posts, store, undisturbed):
    with running_on(posts, store) as process:
        for step in STEPS:
            wait_inside(step, store, process)
            [worker] = children(process, "own_cluster")
            finished = {path: path.stat().st_mtime_ns for path in finished_tasks(store, step)}
            worker.kill()
            if step == "count":  # these stay in place until the run ends
                wait_inside("decode", store, process)
                assert {path: path.stat().st_mtime_ns for path in finished} == finished
        output, errors = process.communicate(timeout=PATIENCE)
    assert BALANCE in output, errors
    assert results(store) == undisturbed


def test_a_dead_prefect_server_is_started_again(posts, store, undisturbed):
    with running_on(posts, store) as process:
        wait_inside("shard", store, process)
        [server] = children(process, "prefect_server")
        server.kill()
        output, errors = process.communicate(timeout=PATIENCE)
    assert (process.returncode, BALANCE in output) == (0, True), errors
    assert results(store) == undisturbed


def test_a_run_is_private_exclusive_and_ends_cleanly_on_ctrl_c(posts, store):
    with running_on(posts, store) as process:
        wait_inside("shard", store, process)
        members = family(process)
        # Prefect, the scheduler and the worker have one port each.
        assert [address.ip for address in listening(members)] == ["127.0.0.1"] * 3

        process.send_signal(signal.SIGSTOP)
        for second in (arguments(posts, store), ("forget", "--store", store, "--author", "user1")):
            refused = deroman(*second)
            assert refused.returncode == 1
            assert "in use by another run" in refused.stderr
        process.send_signal(signal.SIGCONT)

        wait_inside("count", store, process)
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode != 0
    assert "Traceback" not in errors, errors
    wait_for(lambda: not living(members), seconds=10)


def test_a_full_disk_loses_nothing(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    first = write_posts(tmp_path / "first.jsonl", make_posts(100))
    second = write_posts(tmp_path / "second.jsonl", make_posts(20_000))
    script = """
        mount -t tmpfs -o size=1m none "$2"
        "$1" run "$3" --lang ru --store "$2"
        "$1" run "$4" --lang ru --store "$2" && exit 1
        cp -r "$2" "$2-full"
        mount -o remount,size=50m none "$2"
        "$1" run "$4" --lang ru --store "$2"
        cp -r "$2" "$2-after"
    """
    command = with_own_mounts(script, BIN / "deroman", disk, first, second)
    with started(*command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        _, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, errors
    assert f"Error: cannot write to the store {disk}: No space left on device" in errors
    assert "Traceback" not in errors
    before, after = rows(tmp_path / "disk-full"), rows(tmp_path / "disk-after")
    assert (len(before), len(after)) == (100, 20_000)  # the second file continues the first
    assert all(row in after for row in before)
