import re
import signal
import time
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import httpx
import pyarrow.dataset as ds
import pytest
from click.testing import CliRunner

from deroman.cli import main
from tests.crawler.fixtures import source_settings
from tests.crawler.servers.base import TOKEN, entries
from tests.crawler.servers.vk import vk_error
from tests.flows.processes import (
    BIN,
    assert_refuses_strangers,
    deroman,
    environment,
    family,
    free_port,
    living,
    started,
)


def eventually(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return result


@contextmanager
def scheduled(config, folder, **env):
    """Gives the log, and a client of the schedule's Prefect server."""
    log = folder / "log"
    env = environment(PREFECT_HOME=str(folder / "prefect"), **env)
    command = [BIN / "deroman", "schedule", "--config", config]
    with log.open("w") as file, started(*command, env=env, stdout=file, stderr=file) as process:
        eventually(lambda: "Ctrl-C stops" in log.read_text() or process.poll() is not None)
        found = re.search(r"Prefect UI: (\S+) \(password in (\S+)\)", log.read_text())
        assert process.poll() is None, log.read_text()
        assert Path(found[2]).stat().st_mode & 0o077 == 0
        assert_refuses_strangers(f"{found[1]}/api", [])
        auth = tuple(Path(found[2]).read_text().strip().split(":"))
        with httpx.Client(base_url=found[1], auth=auth, trust_env=False, timeout=60) as client:
            yield log, client
        members = family(process)
        process.send_signal(signal.SIGTERM)
        assert process.wait(120) == 0
        eventually(lambda: not living(members))


def records(server, kind, **filters):
    return server.post(f"/api/{kind}/filter", json=filters).raise_for_status().json()


def ended_runs(server):
    ended = {"deployment_id": {"is_null_": False}, "end_time": {"is_null_": False}}
    return records(server, "flow_runs", flow_runs=ended, sort="START_TIME_ASC")


def run_now(server):
    [deployment] = eventually(lambda: records(server, "deployments"))
    server.post(f"/api/deployments/{deployment['id']}/create_flow_run", json={}).raise_for_status()


def test_a_config_without_a_cron_line_is_refused(vk, write_config):
    result = CliRunner().invoke(main, ["schedule", "--config", write_config(source_settings(vk))])
    assert result.exit_code == 1
    assert "schedule: this key is missing" in result.stderr


@pytest.mark.slow
def test_runs_fire_in_turn_and_a_failed_one_does_not_stop_the_next(vk, write_config, tmp_path):
    vk.posts = entries(3)
    vk.fail(vk_error(5, f"Bad token {TOKEN}"), times=1)
    config = write_config(source_settings(vk), schedule="* * * * *")
    with scheduled(config, tmp_path) as (log, server):
        assert "<html" in server.get("/", follow_redirects=True).text
        # A run asked for by hand comes due while the scheduled one is still at work.
        eventually(lambda: "Error: vk: VK error 5" in log.read_text())
        eventually(lambda: len(vk.calls) > 1)
        run_now(server)
        runs = eventually(lambda: len(ended_runs(server)) >= 3 and ended_runs(server))
        assert [run["state_type"] for run in runs[:3]] == ["FAILED", "COMPLETED", "COMPLETED"]
        assert runs[1]["auto_scheduled"]
        moment = datetime.fromisoformat
        assert all(moment(a["end_time"]) <= moment(b["start_time"]) for a, b in pairwise(runs))
        flows = {flow["name"] for flow in records(server, "flows")}
        assert flows == {"deroman-pipeline", "deroman-crawl", "deroman-normalize"}
        tasks = {task["name"].rpartition("-")[0] for task in records(server, "task_runs")}
        assert tasks >= {"choose queries", "run spiders", "read", "shard", "decode"}
        kinds = ("flow_runs", "task_runs", "logs", "deployments", "artifacts")
        assert TOKEN not in repr([records(server, kind) for kind in kinds]) + log.read_text()
    native = ds.dataset(tmp_path / "data" / "normalized").to_table()["native"].to_pylist()
    assert len(native) == 3
    assert native[0].startswith("привет")

    # After a restart the history is there, and a SOCKS proxy does not stop local work.
    proxy = {"ALL_PROXY": f"socks5://127.0.0.1:{free_port()}", "no_proxy": "", "NO_PROXY": ""}
    with scheduled(config, tmp_path, **proxy) as (log, server):
        assert ended_runs(server)[:3] == runs[:3]
        eventually(lambda: "holds 3 posts" in log.read_text())
        assert "Error" not in log.read_text()
    assert 'Schedule: "* * * * *"' in deroman("status", "--store", tmp_path / "data").stdout
