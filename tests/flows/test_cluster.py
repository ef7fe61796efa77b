"""A cluster that was started apart from the run: by infra/start.sh, or by hand."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

import httpx
import pyarrow as pa
import pytest
import yaml
from distributed import Client, LocalCluster, Security

from deroman.flows.crawling.config import load_config
from deroman.flows.run import Input, run
from deroman.flows.services import services
from deroman.flows.store import Store
from deroman.models.errors import DeromanError
from deroman.models.registry import PACKS
from tests.flows.posts import make_posts, rows, write_posts
from tests.flows.processes import (
    BIN,
    PATIENCE,
    assert_refuses_strangers,
    deroman,
    environment,
    family,
    free_port,
    listening,
    living,
    s3_settings,
    started,
    wait_for,
    wait_for_port,
    with_own_mounts,
)

INFRA = Path(__file__).parents[2] / "infra"
WITH_SECRETS = INFRA / "with-secrets.sh"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def test_the_compose_file_is_valid_and_publishes_only_on_loopback():
    compose = INFRA / "compose.yaml"
    check = [BIN / "check-jsonschema", "--builtin-schema", "vendor.compose-spec", compose]
    subprocess.run(check, check=True)
    services = yaml.safe_load(compose.read_text())["services"]
    assert set(services) == {"prefect", "scheduler", "worker", "schedule"}
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port.split(":")[0] for port in ports} == {"127.0.0.1"}
    assert load_config(INFRA / "config" / "pipeline.toml").schedule


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_the_systemd_unit_is_valid(tmp_path):
    unit = tmp_path / "deroman.service"
    unit.write_text((INFRA / unit.name).read_text().replace("/opt/deroman/bin", str(BIN)))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (done.returncode, unit.name in done.stderr) == (0, False), done.stderr


class Cluster:
    def __init__(self, home, s3_port):
        prefect, dask = free_port(), free_port()
        self.api = f"http://127.0.0.1:{prefect}/api"
        self.scheduler = f"tls://127.0.0.1:{dask}"
        self.secrets = home / "secrets"
        self.clients_folder = home / "client"
        self.clients_folder.mkdir()
        self.env = environment(
            **s3_settings(s3_port),
            PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}",
            PREFECT_API_URL=self.api,
            PREFECT_HOME=str(home / "prefect"),
            PREFECT_SERVER_UI_STATIC_DIRECTORY=str(home / "ui"),
            PREFECT_PORT=str(prefect),
            DASK_PORT=str(dask),
            DEROMAN_SECRETS=str(self.secrets),
        )

    def run(self, *arguments):
        command = [WITH_SECRETS, "deroman", "run", *arguments, "--scheduler", self.scheduler]
        return subprocess.run(
            command, env=self.env, capture_output=True, text=True, timeout=PATIENCE
        )

    def wait_for_workers(self, count):
        key = str(self.secrets / "dask.pem")
        security = Security(tls_ca_file=key, tls_client_cert=key)
        with Client(self.scheduler, security=security, set_as_default=False) as client:
            wait_for(lambda: len(client.nthreads()) == count, pause=0.1)

    def find(self, kind, **filters):
        auth = tuple((self.secrets / "prefect-password").read_text().strip().split(":"))
        url = f"{self.api}/{kind}/filter"
        return httpx.post(url, json=filters, auth=auth, trust_env=False, timeout=60).json()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, s3_port):
    """Started by infra/start.sh, with an empty folder in place of the client's."""
    home = tmp_path_factory.mktemp("cluster")
    cluster = Cluster(home, s3_port)
    hidden = 'mount -t tmpfs none "$1"; exec "$2"'
    command = with_own_mounts(hidden, cluster.clients_folder, INFRA / "start.sh")
    log = home / "log"
    with log.open("w") as file, started(*command, env=cluster.env, stdout=file, stderr=file) as top:
        wait_for(lambda: "Ready" in log.read_text() or top.poll() is not None, pause=0.1)
        assert top.poll() is None, log.read_text()
        cluster.wait_for_workers(2)
        cluster.members = members = family(top)
        yield cluster
        top.terminate()
        top.wait(PATIENCE)
        wait_for(lambda: not living(members), seconds=30)


@pytest.mark.slow
def test_the_services_open_only_the_ports_they_use_and_refuse_strangers(cluster):
    ports = listening(cluster.members)
    # Prefect, the scheduler, and two workers with their nannies.
    assert [address.ip for address in ports] == ["127.0.0.1"] * 6
    assert_refuses_strangers(
        cluster.api, [a for a in ports if a.port != httpx.URL(cluster.api).port]
    )
    assert {path.stat().st_mode & 0o077 for path in cluster.secrets.iterdir()} == {0}


def stored_rows(url):
    store = Store(url)
    table = pa.concat_tables(map(store.read_table, store.sizes("normalized")))
    return table.sort_by("id").to_pylist()


@pytest.mark.slow
def test_remote_workers_fill_an_s3_store_and_report_to_prefect(cluster, s3_store, store):
    path = cluster.clients_folder / "chat.jsonl"
    for count in (200, 210):
        write_posts(path, make_posts(count))
        done = cluster.run(path, "--lang", "ru", "--store", s3_store)
        assert done.returncode == 0, done.stderr
        assert deroman("run", path, "--lang", "ru", "--store", store).returncode == 0
    assert "10 written + 200 repeated" in done.stdout
    assert stored_rows(s3_store) == rows(store)

    latest = cluster.find("flow_runs", sort="START_TIME_DESC")[0]
    assert latest["state_type"] == "COMPLETED"
    of_run = {"flow_runs": {"id": {"any_": [latest["id"]]}}}
    [artifact] = cluster.find("artifacts", **of_run)
    assert "10 written + 200 repeated" in artifact["data"]

    def completed_stages():
        tasks = cluster.find("task_runs", **of_run)
        return {t["name"].rpartition("-")[0] for t in tasks if t["state_type"] == "COMPLETED"}

    stages = {"read", "shard", "sample", "fit ru, step 3", "decode"}
    wait_for(lambda: completed_stages() >= stages, seconds=60, pause=0.5)

    forgotten = deroman("forget", "--store", s3_store, "--author", "user1", env=cluster.env)
    assert "Removed 11 posts" in forgotten.stdout
    assert stored_rows(s3_store) == [row for row in rows(store) if row["author"] != "user1"]


@pytest.mark.slow
def test_a_lost_scheduler_ends_the_run_with_a_message(tmp_path, store):
    path = write_posts(tmp_path / "chat.jsonl", make_posts(20_000))
    port = free_port()
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [BIN / "deroman", "run", path, "--store", store, "--scheduler", f"127.0.0.1:{port}"]
    with (
        started(BIN / "dask", "scheduler", "--port", port, *private, **QUIET) as scheduler,
        started(BIN / "dask", "worker", f"127.0.0.1:{port}", "--no-nanny", *private, **QUIET),
    ):
        wait_for_port(port)
        with started(*command, stderr=subprocess.PIPE, text=True) as process:
            while not (line := process.stderr.readline()).startswith("fit"):
                assert re.match(r"\w+: \d+/\d+$", line), line + process.stderr.read()
            scheduler.kill()
            errors = process.stderr.read()
    assert "Error: the connection to the Dask scheduler was lost" in errors, errors
    assert "20,000 written" in deroman("run", "--store", store).stdout


@pytest.mark.slow
def test_threads_are_noted_and_a_run_ends_once_no_worker_is_left(tmp_path, store, monkeypatch):
    path = write_posts(tmp_path / "chat.jsonl", make_posts(3))
    private = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **private) as cluster,
        services(scheduler=cluster.scheduler_address) as running,
    ):
        assert "one task at a time" in str(run(store, [Input(path)], services=running))
        cluster.scale(0)
        wait_for(lambda: not running.start().nthreads(), pause=0.1)
        monkeypatch.setattr("deroman.flows.runtime.stages.PATIENCE_SECONDS", 0)
        with pytest.raises(DeromanError, match="no workers left; the next run will continue"):
            run(store, rebuild=True, services=running)


@pytest.mark.slow
def test_workers_that_cannot_see_the_store_are_named(cluster):
    path = write_posts(cluster.clients_folder / "few.jsonl", make_posts(3))
    done = cluster.run(path, "--store", cluster.clients_folder / "store")
    assert done.returncode == 1
    assert "worker worker-1 does not see the store" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("difference", ["package", "pack"])
def test_a_worker_with_another_version_is_named(cluster, tmp_path, store, difference):
    path = write_posts(tmp_path / "chat.jsonl", make_posts(3))
    ours, theirs = PACKS / "ru" / "pack.json", tmp_path / "pack.json"
    changed = {"version": "ru-other"} if difference == "pack" else {}
    theirs.write_text(json.dumps(json.loads(ours.read_bytes()) | changed))
    env = dict(cluster.env)
    if difference == "package":
        (tmp_path / "deroman-0.0.1.dist-info").mkdir()
        (tmp_path / "deroman-0.0.1.dist-info/METADATA").write_text(
            "Name: deroman\nVersion: 0.0.1\n"
        )
        env["PYTHONPATH"] = str(tmp_path)
    worker = [WITH_SECRETS, "dask", "worker", cluster.scheduler, "--name", "odd", "--no-nanny"]
    worker += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    swapped = 'mount --bind "$1" "$2"; shift 2; exec "$@"'
    with ExitStack() as stack:
        stack.callback(cluster.wait_for_workers, 2)
        stack.enter_context(
            started(*with_own_mounts(swapped, theirs, ours, *worker), env=env, **QUIET)
        )
        cluster.wait_for_workers(3)
        done = cluster.run(path, "--lang", "ru", "--store", store)
    problem = {"package": f"deroman 0.0.1, not {version('deroman')}", "pack": "the pack ru-other"}
    assert done.returncode == 1
    assert f"Error: worker odd has {problem[difference]}" in done.stderr
    assert "worker-1" not in done.stderr
    assert not any((store / "normalized").iterdir())
