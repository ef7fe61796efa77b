import subprocess
from importlib import import_module
from uuid import uuid4

import pytest
import s3fs

from deroman.flows.run import Input, run
from deroman.flows.services import Services, services
from deroman.flows.services.environment import quieten_prefect
from deroman.normalize.options import Options
from tests.flows.processes import BIN, environment, free_port, s3_settings, started, wait_for_port

SMALL_LIMITS = {
    ("ingest.reading", "SPILL_BYTES"): 50_000,
    ("ingest.spills", "GROUP_ROWS"): 50,
    ("ingest.ingest", "MATCH_POSTS"): 700,
    ("ingest.sharding", "SLICE_BYTES"): 60_000,
    ("ingest.sharding", "JOB_BYTES"): 100_000,
    ("store.parts", "PART_BYTES"): 30_000,
    ("store.parts", "PART_TEXT_BYTES"): 10_000,
    ("ingest.sharding", "OPEN_ROWS"): 50,
    ("decode.planning", "MAX_JOB_BYTES"): 30_000,
}


@pytest.fixture(scope="session")
def running():
    """One real Prefect server and two Dask workers, for every test that runs the flow in here."""
    with services(workers=2) as provided:
        yield provided


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def run_on(running, store):
    """Run on files as Russian, or on ready-made inputs."""

    def run_on(*inputs, into=store, **settings):
        inputs = [i if isinstance(i, Input) else Input(i, options=Options("ru")) for i in inputs]
        return run(into, inputs, services=running, **settings)

    return run_on


@pytest.fixture
def inline(monkeypatch):
    """Do a flow's tasks in this process, for tests that make many small runs."""
    quieten_prefect()
    monkeypatch.setattr(Services, "start", lambda *args: None)
    stages = import_module("deroman.flows.runtime.stages")

    def run_jobs(self, task, jobs, label=None, on_client=False):
        manifest = self.store.read_bytes("store.json")
        stage = task.fn.__name__
        return [task.fn(stages.Resumable(self.store, stage, job, manifest)) for job in jobs]

    monkeypatch.setattr(stages.Stages, "map", run_jobs)
    monkeypatch.setattr(stages.Stages, "run_flow", lambda self, flow, *args: flow.fn(self, *args))
    monkeypatch.setattr("deroman.flows.normalize.conclude", lambda *args: None)


def set_limits(limits):
    before = {}
    for (module, name), value in limits.items():
        loaded = import_module(f"deroman.flows.{module}")
        before[module, name] = getattr(loaded, name)
        setattr(loaded, name, value)
    return before


@pytest.fixture
def small_limits(running):
    """Make a few thousand posts take the paths that millions do."""
    client = running.start()
    client.run(set_limits, SMALL_LIMITS)
    usual = set_limits(SMALL_LIMITS)
    yield
    client.run(set_limits, usual)
    set_limits(usual)


@pytest.fixture(scope="session")
def s3_port():
    port = free_port()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    env = environment(**s3_settings(port))
    with started(BIN / "moto_server", "-H", "127.0.0.1", "-p", port, env=env, **quiet):
        wait_for_port(port)
        yield port


@pytest.fixture
def s3_store(s3_port, monkeypatch):
    """A URL in a new bucket on loopback, which this process is set up to reach."""
    for name, value in s3_settings(s3_port).items():
        monkeypatch.setenv(name, value)
    for name in ("AWS_PROFILE", "AWS_ENDPOINT_URL_S3", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    s3fs.S3FileSystem.clear_instance_cache()
    bucket = uuid4().hex
    s3fs.S3FileSystem().mkdir(bucket)
    return f"s3://{bucket}/posts"
