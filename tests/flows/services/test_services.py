import os
import pickle
from urllib.request import getproxies

import httpx
import psutil
import pytest
from distributed.comm.addressing import get_address_host_port
from prefect.client.orchestration import get_client

from deroman.flows.ingest.ingest import Ingest
from deroman.flows.ingest.inputs import Survey
from deroman.flows.services.environment import quieten_prefect, socks_proxies_hidden, users_proxies
from deroman.flows.store import Store
from tests.flows.posts import make_posts, write_posts
from tests.flows.processes import assert_refuses_strangers, listening


def test_each_service_has_one_port_and_refuses_strangers(running):
    client = running.start()
    dask = [get_address_host_port(a) for a in (client.scheduler.address, *client.nthreads())]
    ours = psutil.Process()
    services = [p for p in ours.children() if "deroman.flows.services.child" in p.cmdline()]
    assert listening(services) == sorted(
        [("127.0.0.1", httpx.URL(running.api_url).port), *dask[1:]]
    )
    assert_refuses_strangers(running.api_url, dask)


def test_prefect_gets_nothing_of_a_flows_arguments_but_the_store(tmp_path, store, run_on):
    run_on(write_posts(tmp_path / "chat.jsonl", make_posts(1)))
    with get_client(sync_client=True) as client:
        recorded = [run.parameters for run in client.read_flow_runs(sort="START_TIME_DESC")]
    place = {"store": str(store)}
    assert recorded[0] == {"stages": place, "ingest": place}
    assert pickle.loads(pickle.dumps(Ingest(Store(store), Survey([]), {}))) == place


@pytest.mark.parametrize("proxy", ["socks5://127.0.0.1:1", "SOCKS4://127.0.0.1:1"])
def test_a_socks_proxy_is_hidden_from_prefect_alone(monkeypatch, proxy):
    monkeypatch.setenv("ALL_PROXY", proxy)
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "example.org")
    monkeypatch.setenv("no_proxy_FOR_CRAWLS", "")  # so that it is taken out again
    users = getproxies()
    quieten_prefect()
    before = dict(os.environ)
    with socks_proxies_hidden(), socks_proxies_hidden():
        httpx.Client().close()
        assert getproxies()["https"] == users["https"]
        with users_proxies():
            assert getproxies() == users
        assert "all" not in getproxies()
    assert os.environ == before
