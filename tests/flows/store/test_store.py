import itertools
import json
import os
import subprocess
import sys
import time
from collections import defaultdict

import pyarrow as pa
import pytest

from deroman.flows.store import Store, files, locking, logs
from deroman.flows.store.files import MIN_REWRITE_SECONDS
from deroman.flows.store.locking import StoreBusy
from deroman.models.errors import DeromanError
from tests.flows.processes import started


@pytest.fixture(params=["store", pytest.param("s3_store", marks=pytest.mark.slow)])
def url(request):
    return str(request.getfixturevalue(request.param))


@pytest.fixture(autouse=True)
def unpaced(monkeypatch):
    monkeypatch.setattr(files, "MIN_REWRITE_SECONDS", 0)


class Crash(BaseException):
    pass


class CrashingStore(Store):
    """Stops for good at one of its changes to the files."""

    def __init__(self, url):
        super().__init__(url)
        self.changes_left = itertools.repeat(True)

    def _change(self):
        if not next(self.changes_left, False):
            raise Crash

    def move(self, old, new):
        self._change()
        super().move(old, new)

    def delete(self, name):
        self._change()
        super().delete(name)


def commit(store, content, deleted=()):
    names = [f"raw/{content}", "raw/[both]", "normalized/both"]
    for name in names:
        store.write_bytes(f"work/{name}", content.encode())
    manifest = store.manifest()
    manifest.runs += 1
    store.commit(manifest, {name: f"work/{name}" for name in names}, deleted)


def test_a_commit_happens_wholly_or_not_at_all(url):
    outcomes = []
    for allowed in itertools.count():
        store = CrashingStore(f"{url}/{allowed}")
        try:
            with store.lock():
                commit(store, "old")
                store.changes_left = itertools.repeat(True, allowed)
                commit(store, "newer", deleted=["raw/old"])
            break
        except Crash:
            pass
        store = Store(store.url)
        with store.lock():
            outcomes.append({1: "old", 2: "newer"}[store.manifest().runs])
            names = [*store.sizes("raw"), *store.sizes("normalized")]
            assert [store.read_bytes(name).decode() for name in names] == outcomes[-1:] * 3
            assert store.damaged(store.manifest()) == []
    assert "newer" in outcomes


def test_the_lock_nests_excludes_and_is_freed(url):
    store = Store(url)
    with store.lock():
        with store.lock():
            pass
        with pytest.raises(StoreBusy, match="in use by another run"), Store(url).lock():
            pass
    with Store(url).lock():
        pass


def test_a_killed_holder_does_not_block(url):
    hold = (
        "import sys; from deroman.flows.store import Store\n"
        "with Store(sys.argv[1]).lock(): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with started(sys.executable, "-c", hold, url, env=dict(os.environ), **pipes) as holder:
        assert holder.stdout.readline()
        with pytest.raises(StoreBusy), Store(url).lock():
            pass
        holder.kill()
        holder.wait()
        with Store(url).lock():
            pass


def test_another_machine_keeps_the_lock_only_while_it_beats(s3_store, monkeypatch):
    monkeypatch.setattr(locking, "BEAT_SECONDS", 0.05)
    monkeypatch.setattr(locking, "this_machine", map(str, itertools.count()).__next__)
    stalled = Store(s3_store)
    with stalled.lock():
        with pytest.raises(StoreBusy), Store(s3_store).lock():
            pass
        stalled._lock._released.set()
        stalled._lock._heart.join()
        monkeypatch.setattr(locking, "SILENCE_SECONDS", 0.2)
        with Store(s3_store).lock(), pytest.raises(StoreBusy):
            commit(stalled, "late")
    assert stalled.sizes("raw") == {}


def test_a_missing_bucket_is_named_and_not_created(s3_store):
    store = Store("s3://no-such-bucket/posts")
    with pytest.raises(DeromanError, match="no-such-bucket"), store.lock():
        pass
    assert not store.fs.exists("no-such-bucket")


@pytest.mark.parametrize("folder", ["work", "tmp", "raw", "models"])
def test_a_users_folder_is_not_made_a_store(tmp_path, folder):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "mine.txt").write_text("precious")
    with pytest.raises(DeromanError, match="is not a store"), Store(tmp_path).lock():
        pass
    assert [path.name for path in tmp_path.rglob("*")] == [folder, "mine.txt"]


def test_a_store_that_lost_its_manifest_is_not_started_afresh(store):
    opened = Store(store)
    with opened.lock():
        commit(opened, "posts")
    opened.delete("store.json")
    with pytest.raises(DeromanError, match=r"store.json is damaged .it is missing"), opened.lock():
        pass


@pytest.mark.parametrize(
    ("content", "message"), [(json.dumps({"format": 99}), "format 99"), ("{", "is damaged")]
)
def test_an_unknown_manifest_is_refused(tmp_path, content, message):
    (tmp_path / "store.json").write_text(content)
    with pytest.raises(DeromanError, match=message), Store(tmp_path).lock():
        pass
    assert (tmp_path / "store.json").read_text() == content


def test_a_log_grows_in_bounded_files(store, monkeypatch):
    monkeypatch.setattr(logs, "OPEN_BYTES", 20)
    opened = Store(store)
    with opened.lock():
        for number in range(7):
            staged = logs.stage_appended(opened, "fits", [pa.table({"n": [number]})])
            opened.commit(opened.manifest(), staged)
    files = [opened.read_table(name)["n"].to_pylist() for name in opened.sizes("fits")]
    assert files == [[0, 1, 2], [3, 4, 5], [6]]


@pytest.mark.slow
def test_the_loser_of_a_race_is_told_so_whatever_the_server_answers(s3_store, monkeypatch):
    store = Store(s3_store)
    create = store.fs.pipe_file

    def lose(path, data, **options):
        create(path, data)
        raise OSError(22, "At least one of the pre-conditions you specified did not hold")

    monkeypatch.setattr(store.fs, "pipe_file", lose)
    with pytest.raises(StoreBusy), store.lock():
        pass


@pytest.mark.slow
def test_no_object_is_rewritten_within_a_second(s3_store, monkeypatch):
    monkeypatch.setattr(files, "MIN_REWRITE_SECONDS", MIN_REWRITE_SECONDS)
    store, times = Store(s3_store), defaultdict(list)

    def noted(write, place):
        def call(*arguments, **options):
            times[arguments[place]].append(time.monotonic())
            return write(*arguments, **options)

        return call

    monkeypatch.setattr(store.fs, "pipe_file", noted(store.fs.pipe_file, 0))
    monkeypatch.setattr(store.fs, "cp_file", noted(store.fs.cp_file, 1))
    with store.lock():
        commit(store, "old")
        commit(store, "newer")
    assert len(times[store.path("store.json")]) == 3
    assert min(b - a for some in times.values() for a, b in itertools.pairwise(some)) >= 1
