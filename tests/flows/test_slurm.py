"""infra/slurm.py, on a Slurm of one node that lives in a network namespace."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.flows.posts import make_posts, rows, write_posts
from tests.flows.processes import BIN, PATIENCE, environment, started

INFRA = Path(__file__).parents[2] / "infra"

CONFIG = """
ClusterName=test
SlurmctldHost=node(127.0.0.1)
NodeName=node NodeAddr=127.0.0.1 CPUs=2 RealMemory=5000
PartitionName=main Nodes=node Default=YES State=UP
AuthType=auth/none
CredType=cred/none
SlurmUser=root
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
ProctrackType=proctrack/pgid
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
"""
# Slurm resolves addresses only on a host that has one beside loopback's.
SCRIPT = """
hostname node
ip link set lo up
ip address add 192.0.2.1/32 dev lo
slurmctld -D 2>slurmctld.log &
slurmd -D 2>slurmd.log &
until sinfo --noheader | grep -q idle; do sleep 1; done
"$@"
while squeue --noheader | grep -q .; do sleep 1; done
"""


@pytest.mark.slow
def test_slurm_starts_the_workers_and_the_jobs_end_with_the_run(tmp_path, store):
    path = os.pathsep.join([str(BIN), os.environ["PATH"], "/usr/sbin"])
    if not shutil.which("slurmctld", path=path) or os.geteuid():
        pytest.skip("needs slurm-wlm, and root")
    (tmp_path / "slurm.conf").write_text(CONFIG.format(folder=tmp_path))
    env = environment(PATH=path, SLURM_CONF=str(tmp_path / "slurm.conf"), HOME=str(tmp_path))
    posts = write_posts(tmp_path / "chat.jsonl", make_posts(200))
    # With process ids of their own, the daemons end with the script.
    alone = [
        "unshare",
        "--net",
        "--uts",
        "--pid",
        "--fork",
        "--mount-proc",
        "sh",
        "-ec",
        SCRIPT,
        "sh",
    ]
    recipe = [INFRA / "with-secrets.sh", sys.executable, INFRA / "slurm.py", "--host", "192.0.2.1"]
    run = ["--jobs", 2, "--", "run", posts, "--lang", "ru", "--store", store]
    with started(*alone, *recipe, *run, env=env, cwd=tmp_path) as process:
        assert process.wait(2 * PATIENCE) == 0
    assert len(rows(store)) == 200
    assert len(list(tmp_path.glob("slurm-*.out"))) == 2
