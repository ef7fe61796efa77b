"""Test hosts: network namespaces on a bridge of their own, which has no link to anything else."""

import os
import subprocess
from contextlib import ExitStack

import pytest

from tests.flows.processes import BIN, PATIENCE, environment, started

_HOLD = "ip link set lo up; echo ready; exec sleep infinity"


class Network(ExitStack):
    """Each host has an empty disk of its own at `disk`, which is its home and working folder."""

    def __init__(self, disk, **env):
        super().__init__()
        self.disk, self.hosts = disk, []
        self.env = {k: v for k, v in environment().items() if not k.lower().endswith("_proxy")}
        self.env |= env | {"HOME": str(disk), "TMPDIR": str(disk)}
        self.env["PATH"] = os.pathsep.join([str(BIN), os.environ["PATH"], "/usr/sbin"])
        unshare = ["unshare", "--map-root-user", "--net", "sh", "-ec"]
        bridge = "ip link add switch type bridge; ip link set switch up"
        if subprocess.run([*unshare, bridge], env=self.env, capture_output=True).returncode:
            pytest.skip("needs network namespaces and iproute2")
        self.switch = _enter(self.hold(*unshare, f"{bridge}; {_HOLD}"), "--net")

    def hold(self, *command):
        holder = self.enter_context(started(*command, env=self.env, stdout=subprocess.PIPE))
        assert holder.stdout.readline() == b"ready\n"
        return holder

    def configure(self, script):
        subprocess.run([*self.switch, "sh", "-ec", script], env=self.env, check=True)


class Host:
    def __init__(self, network):
        network.hosts.append(self)
        number = len(network.hosts)
        self.network, self.link, self.ip = network, f"link{number}", f"192.0.2.{number}"
        script = f'mount -t tmpfs none "{network.disk}"; hostname host{number}; {_HOLD}'
        own = ["unshare", "--net", "--mount", "--uts", "sh", "-ec", script]
        holder = network.hold(*network.switch, *own)
        self._prefix = [*_enter(holder, "--net", "--mount", "--uts"), "env", "-C", network.disk]
        network.configure(
            f"ip link add {self.link} type veth peer name eth0 netns {holder.pid};"
            f"ip link set {self.link} master switch up"
        )
        self.run("sh", "-ec", f"ip address add {self.ip}/24 dev eth0; ip link set eth0 up")

    def start(self, *command, **options):
        process = started(*self._prefix, *command, env=self.network.env, **options)
        return self.network.enter_context(process)

    def run(self, *command, input=None, check=True):
        command = list(map(str, [*self._prefix, *command]))
        done = subprocess.run(
            command, env=self.network.env, input=input, capture_output=True, timeout=PATIENCE
        )
        assert not (check and done.returncode), done.stderr.decode()
        return done

    def copy_in(self, path):
        packed = subprocess.check_output(["tar", "-cC", path.parent, path.name])
        self.run("tar", "-x", input=packed)

    def reaches(self, host, port):
        probe = f": </dev/tcp/{host.ip}/{port}"
        return self.run("bash", "-c", probe, check=False).returncode == 0

    def cut_off(self):
        self.network.configure(f"ip link set {self.link} down")


def _enter(holder, *namespaces):
    return ["nsenter", f"--target={holder.pid}", "--user", "--preserve-credentials", *namespaces]
