import asyncio
import os
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from deroman.flows.services.supervisor import Supervisor
from deroman.models.errors import DeromanError


async def main(settings, started):
    """A service that can be started twice."""
    print("stray output")
    if settings["starts"] == 2:
        raise OSError("the port\nis taken")
    started(starts=settings["starts"] + 1, pid=os.getpid())
    await asyncio.Event().wait()


def test_a_service_is_restarted_until_it_fails_by_itself():
    from tests.flows.processes import wait_for  # the service imports this file too

    with closing(Supervisor("the service", __name__, os.environ, starts=0)) as supervisor:
        settings = supervisor.wait_until_started()
        psutil.Process(settings["pid"]).kill()
        wait_for(lambda: settings["starts"] == 2)
        supervisor.check()
        psutil.Process(settings["pid"]).kill()
        wait_for(lambda: "error" in settings)
        with pytest.raises(DeromanError, match="service cannot start: OSError: the port is taken"):
            supervisor.check()
    assert not Path(settings["scratch"]).exists()
