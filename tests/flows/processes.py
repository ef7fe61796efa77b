"""Running the command, and servers on loopback, as real processes."""

import asyncio
import os
import socket
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest
from distributed import Security, rpc

BIN = Path(sys.executable).parent
PATIENCE = 300


def environment(**extra):
    """Ours, without anything that could point a test at somebody's real service."""
    foreign = ("AWS_", "PREFECT_", "DASK_", "FSSPEC_")
    return {k: v for k, v in os.environ.items() if not k.startswith(foreign)} | extra


def s3_settings(port):
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def deroman(*arguments, env=None):
    command = [BIN / "deroman", *map(str, arguments)]
    return subprocess.run(
        command, env=env or environment(), capture_output=True, text=True, timeout=PATIENCE
    )


@contextmanager
def started(*command, env=None, **options):
    """A process that is ended afterwards, with whatever it started."""
    process = subprocess.Popen(
        list(map(str, command)), env=env or environment(), start_new_session=True, **options
    )
    with process:
        try:
            yield process
        finally:
            for member in family(process) if process.poll() is None else ():
                with suppress(psutil.NoSuchProcess):
                    member.kill()


def family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def living(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def listening(processes):
    """The address of each port that these processes listen on."""
    return sorted(
        connection.laddr
        for process in living(processes)
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    )


def children(process, module):
    """The services of this kind that a run has started."""
    found = []
    for member in living(family(process)):
        with suppress(psutil.NoSuchProcess):
            if f"deroman.flows.services.{module}" in member.cmdline():
                found.append(member)
    return found


def assert_refuses_strangers(api_url, dask_addresses):
    """Neither service answers a client that has no secret, or another one."""
    for auth in (None, ("deroman", "wrong")):
        answer = httpx.post(f"{api_url}/flow_runs/filter", auth=auth, trust_env=False, timeout=60)
        assert answer.status_code == 401

    async def ask(address, security):
        arguments = security.get_connection_args("client")
        async with rpc(address, connection_args=arguments, timeout=1) as remote:
            await remote.identity()

    # This one is as trusting as can be, so that it is the server that ends the connection.
    trusting = ssl.create_default_context()
    trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
    keyless = SimpleNamespace(get_connection_args=lambda role: {"ssl_context": trusting})
    for host, port in dask_addresses:
        for scheme, security in (("tcp", Security()), ("tls", keyless)):
            with pytest.raises(OSError):
                asyncio.run(ask(f"{scheme}://{host}:{port}", security))


def wait_for(condition, seconds=PATIENCE, pause=0.005):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_port(port):
    def is_open():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_for(is_open, pause=0.1)


def with_own_mounts(script, *arguments):
    """A shell command whose mounts no other process sees."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    try:
        subprocess.run([*unshare, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs a private mount namespace")
    return [*unshare, "sh", "-ec", script, "sh", *map(str, arguments)]
