"""Run a deroman command on workers that Slurm starts, with dask-jobqueue.

    infra/with-secrets.sh python infra/slurm.py --jobs 20 -- run posts.jsonl --store data

Start it on a host that the compute nodes can reach. They need the same Python environment, the
secrets' folder and the store, as on a shared file system. The jobs end with the command.
"""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import click
from dask_jobqueue import SLURMCluster
from distributed import Security

from deroman.flows.services.nodes import Scheduler
from deroman.flows.services.prefect_server import start_server


@click.command(help=__doc__)
@click.option("--jobs", type=click.IntRange(min=1), required=True, help="Workers, of a core each.")
@click.option("--partition", help="Slurm's partition.")
@click.option("--account", help="Slurm's account.")
@click.option("--time", default="04:00:00", show_default=True, help="Each job's time limit.")
@click.option("--host", default=socket.gethostname(), help="This host, as the nodes know it.")
@click.argument("command", nargs=-1, required=True)
def main(jobs, partition, account, time, host, command):
    security = Security()
    if not security.require_encryption:
        raise click.UsageError("Start this through infra/with-secrets.sh.")
    with ExitStack() as stack:
        if not os.environ.get("PREFECT_API_URL"):
            server, url = start_server(os.environ["PREFECT_API_AUTH_STRING"], host=host)
            stack.callback(server.close)
            os.environ["PREFECT_API_URL"] = url
        cluster = SLURMCluster(
            n_workers=jobs,
            name="deroman",
            job_name="deroman",
            queue=partition,
            account=account,
            walltime=time,
            cores=1,
            memory="2GB",
            security=security,
            scheduler_cls=Scheduler,
            scheduler_options={"host": host, "dashboard": False},
            # Tasks bound their own memory. Dask could only pause a worker, for ever.
            worker_extra_args=[
                "--memory-limit=0",
                "--worker-class=deroman.flows.services.nodes.Worker",
                "--no-dashboard",
            ],
        )
        stack.enter_context(cluster)
        wait_for_a_worker(cluster)
        deroman = [sys.executable, "-m", "deroman", *command]
        sys.exit(subprocess.call([*deroman, "--scheduler", cluster.scheduler_address]))


def wait_for_a_worker(cluster):
    click.echo("Waiting for Slurm to start the first job.", err=True)
    ids = ",".join(job.job_id for job in cluster.workers.values())
    while subprocess.run(["squeue", "--noheader", "--jobs", ids], capture_output=True).stdout:
        with suppress(TimeoutError):
            return cluster.wait_for_workers(1, timeout=30)
    raise click.ClickException("the jobs ended without a worker; slurm-*.out says why")


if __name__ == "__main__":
    main()
