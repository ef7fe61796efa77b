import json
import os
import re
import signal
import subprocess
import sys
import time
from datetime import datetime
from itertools import pairwise
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pyarrow.dataset as ds
import pytest
from click.testing import CliRunner

from deroman.cli import main
from tests.crawler.fixtures import source_settings
from tests.crawler.servers.base import TOKEN, entries
from tests.crawler.servers.vk import vk_error


def eventually(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return result


def fetch(url, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
        return response.read().decode()


def test_a_config_without_a_cron_line_is_refused(vk, write_config):
    result = CliRunner().invoke(main, ["schedule", "--config", write_config(source_settings(vk))])
    assert result.exit_code == 1
    assert "schedule: this key is missing" in result.stderr


@pytest.mark.slow
def test_runs_fire_in_turn_and_a_failed_one_does_not_stop_the_next(vk, write_config, tmp_path):
    vk.posts = entries(3)
    vk.fail(vk_error(5, f"Bad token {TOKEN}"), times=1)
    config = write_config(source_settings(vk), schedule="* * * * *")
    log = tmp_path / "log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "deroman", "schedule", "--config", config],
            stdout=output,
            stderr=output,
            env={name: v for name, v in os.environ.items() if not name.startswith("PREFECT_")},
        )
    try:
        eventually(lambda: "Ctrl-C stops" in log.read_text() or process.poll() is not None)
        ui = re.search(r"Prefect UI: (http://127\.0\.0\.1:\d+)", log.read_text())[1]
        assert "<html" in fetch(ui)

        def records(kind, **filters):
            return json.loads(fetch(f"{ui}/api/{kind}/filter", filters))

        def ended_runs():
            ended = {"deployment_id": {"is_null_": False}, "end_time": {"is_null_": False}}
            return records("flow_runs", flow_runs=ended, sort="START_TIME_ASC")

        # A run asked for by hand comes due while the scheduled one is still at work.
        eventually(lambda: "Error: vk: VK error 5" in log.read_text())
        eventually(lambda: len(vk.calls) > 1)
        fetch(f"{ui}/api/deployments/{records('deployments')[0]['id']}/create_flow_run", {})
        runs = eventually(lambda: len(ended_runs()) >= 3 and ended_runs())
        assert [run["state_type"] for run in runs[:3]] == ["FAILED", "COMPLETED", "COMPLETED"]
        assert runs[1]["auto_scheduled"]
        moment = datetime.fromisoformat
        assert all(moment(a["end_time"]) <= moment(b["start_time"]) for a, b in pairwise(runs))
        kinds = ("flow_runs", "task_runs", "logs", "deployments", "artifacts")
        assert TOKEN not in repr([records(kind) for kind in kinds]) + log.read_text()
    finally:
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGTERM)
        process.wait(120)
    assert process.returncode == 0
    assert psutil.wait_procs(family, timeout=60)[1] == []
    native = ds.dataset(tmp_path / "data" / "normalized").to_table()["native"].to_pylist()
    assert len(native) == 3
    assert native[0].startswith("привет")
