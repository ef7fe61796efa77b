"""A run across hosts that share no folder, with SeaweedFS as its S3 server."""

import io
import json
import shutil
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deroman.flows.run import Input
from deroman.normalize.adaptation.corpus import save_fitted
from deroman.normalize.adaptation.counts import COUNTS
from deroman.normalize.options import Options
from tests.flows.hosts import Host, Network
from tests.flows.posts import make_posts, rows, write_posts
from tests.flows.processes import PATIENCE, s3_settings, wait_for

pytestmark = pytest.mark.slow

WITH_SECRETS = Path(__file__).parents[2] / "infra" / "with-secrets.sh"
NODES = "deroman.flows.services.nodes"
STORE = "s3://bucket/posts"

READ_ROWS = f"""
import sys, pyarrow as pa, pyarrow.parquet as pq
from deroman.flows.store import Store
store = Store("{STORE}")
rows = pa.concat_tables(map(store.read_table, store.sizes("normalized")))
pq.write_table(rows, sys.stdout.buffer)
"""
WAIT_FOR_WORKERS = """
import sys, distributed
distributed.Client(sys.argv[1]).wait_for_workers(2)
"""
# Contenders that have all found the lock free, and then take it at once.
RACE = """
import threading
from concurrent.futures import ThreadPoolExecutor
from deroman.flows.store import Store
found_free, tried = threading.Barrier(4), threading.Barrier(4)

class Contender(Store):
    has_looked = False
    def sizes(self, folder):
        found = super().sizes(folder)
        if folder == "lock" and not self.has_looked:
            self.has_looked = True
            found_free.wait(60)
        return found

def contend(_):
    try:
        with Contender("s3://bucket/race").lock():
            tried.wait(60)
        return "won"
    except Exception as error:
        tried.wait(60)
        return str(error)

print(*ThreadPoolExecutor(4).map(contend, range(4)), sep="\\n")
"""


@pytest.fixture
def network(tmp_path):
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS")
    (tmp_path / "disk").mkdir()
    settings = s3_settings(0) | {"AWS_ENDPOINT_URL": "http://192.0.2.1:8333"}
    with Network(tmp_path / "disk", **settings) as network:
        storage, log = Host(network), network.enter_context((tmp_path / "weed.log").open("w"))
        options = ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=50"]
        weed = ["weed", "server", "-s3", "-dir=.", f"-ip={storage.ip}", *options]
        storage.start(*weed, stdout=log, stderr=log)
        wait_for(lambda: storage.reaches(storage, 8333), pause=1)
        storage.run(sys.executable, "-c", "import s3fs; s3fs.S3FileSystem().mkdir('bucket')")
        yield network


def rewritten_within_a_second(network):
    """Keys, by the server's own log of changes. Some object stores refuse such writes."""
    storage = network.hosts[0]
    tail = ["weed", "filer.meta.tail", f"-filer={storage.ip}:8888", "-pathPrefix=/buckets/bucket/"]
    log = storage.run(*tail, "-timeAgo=1h", "-untilTimeAgo=1ms").stdout.decode()
    writes = defaultdict(list)
    for change in json.loads("[" + log.replace("}\n{", "},{") + "]"):
        entry = change["eventNotification"].get("newEntry")
        if entry and not entry.get("isDirectory"):
            writes[f"{change['directory']}/{entry['name']}"].append(int(change["tsNs"]) / 1e9)
    assert any(len(times) > 1 for times in writes.values())
    return [key for key, times in writes.items() if any(b - a < 1 for a, b in pairwise(times))]


def test_one_contender_gets_the_lock_and_the_others_are_told_so(network):
    outcomes = Host(network).run(sys.executable, "-c", RACE).stdout.decode().splitlines()
    assert outcomes.count("won") == 1
    assert sum("is in use by another run" in outcome for outcome in outcomes) == 3, outcomes
    assert rewritten_within_a_second(network) == []


@pytest.fixture
def own_pack(tmp_path):
    """A fitted corpus, which refers to a pack of the user's in another folder."""
    base = shutil.copytree(
        Path(__file__).parents[1] / "released/packs/extended-ru", tmp_path / "base"
    )
    counts = pa.table([["ru"], ["phonetic"], ["ч"], ["4"], [99.0]], schema=COUNTS)
    save_fitted(tmp_path / "fitted", Options(str(base)), counts)
    return tmp_path / "fitted"


def test_rows_are_those_of_a_local_run_though_a_link_is_cut(
    network, tmp_path, store, run_on, own_pack
):
    posts = write_posts(tmp_path / "chat.jsonl", make_posts(18_000, authors=300, words=20))
    (tmp_path / "words.txt").write_text("privet\tздорово\n", "utf-8")
    run_on(Input(posts, options=Options(str(own_pack), words=(("privet", "здорово"),))))

    client, head, *workers = hosts = [Host(network) for _ in range(4)]
    subprocess.run([WITH_SECRETS, "true"], env=network.env | {"HOME": tmp_path}, check=True)
    for host in hosts:
        host.copy_in(tmp_path / ".deroman")
    for path in (posts, tmp_path / "words.txt", tmp_path / "base", own_pack):
        client.copy_in(path)
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    client.run("sed", "-i", f"s|{tmp_path}|{network.disk}|", "fitted/pack.json")

    scheduler = f"tls://{head.ip}:8786"
    network.env |= {"PREFECT_API_URL": f"http://{head.ip}:4200/api", "DO_NOT_TRACK": "1"}
    network.env |= {"PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
    log = network.enter_context((tmp_path / "cluster.log").open("w"))
    logged = {"stdout": log, "stderr": log}
    head.start(WITH_SECRETS, "prefect", "server", "start", "--host", head.ip, "--no-ui", **logged)
    spec = {"cls": f"{NODES}.Scheduler", "opts": {"host": scheduler}}
    head.start(WITH_SECRETS, "dask", "spec", "--spec", json.dumps(spec), **logged)
    wait_for(lambda: client.reaches(head, 8786), pause=1)
    for worker, threads in zip(workers, (1, 3), strict=True):
        options = ["--nthreads", threads, "--memory-limit", 0, "--worker-class", f"{NODES}.Worker"]
        worker.start(WITH_SECRETS, "dask", "worker", scheduler, *options, **logged)
    wait_for(lambda: client.reaches(head, 4200), pause=1)
    client.run(WITH_SECRETS, sys.executable, "-c", WAIT_FOR_WORKERS, scheduler)

    options = ["--lang", own_pack.name, "--words", "words.txt", "--scheduler", scheduler]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    run = client.start(
        WITH_SECRETS, "deroman", "run", posts.name, "--store", STORE, *options, **pipes
    )
    output = ""
    while "decode: 0/" not in output:
        output += (line := run.stdout.readline())
        assert line, output
    workers[0].cut_off()
    output += run.communicate(timeout=2 * PATIENCE)[0]
    assert run.returncode == 0, output

    stored = pq.read_table(io.BytesIO(client.run(sys.executable, "-c", READ_ROWS).stdout))
    assert stored.sort_by("id").to_pylist() == rows(store)
    assert any("здорово" in native for native in stored["native"].to_pylist())
    assert rewritten_within_a_second(network) == []
    assert b"18,000 converted" in head.run("deroman", "status", "--store", STORE).stdout
