import gzip
import logging
import ssl
import time
from email.utils import formatdate
from itertools import pairwise

import pytest
import trustme

from deroman.crawler.spiders.base import MAX_REPLY_BYTES
from tests.crawler.servers.base import TOKEN, Reply, Service, entries
from tests.crawler.servers.vk import Vk


@pytest.fixture(params=["vk", "mastodon", "youtube"])
def api(request):
    service = request.getfixturevalue(request.param)
    service.posts = entries(3)
    return service


def test_the_token_travels_only_in_a_header(api, crawl, caplog):
    caplog.set_level(logging.DEBUG)
    assert crawl(api).kept == 3
    assert all(call.headers["User-Agent"].startswith("deroman/") for call in api.calls)
    assert TOKEN not in repr(
        ([call.line for call in api.calls], caplog.text, crawl.files, crawl.rows)
    )


def test_a_redirect_to_another_server_is_refused(api, crawl):
    with Service() as elsewhere:
        api.fail(Reply(status=307, headers={"Location": f"{elsewhere.url}/moved"}))
        assert "not the configured host" in crawl(api).failure
    assert elsewhere.calls == []


def test_a_redirect_within_the_server_is_followed_and_counted(youtube, crawl):
    youtube.posts = entries(3)
    youtube.mischief = lambda call: (
        "moved" not in call.query
        and Reply(status=302, headers={"Location": f"{call.line}&moved=1"})
    )
    outcome = crawl(youtube)
    assert (outcome.kept, outcome.requests) == (3, 2)


def test_a_proxy_never_sees_a_plain_token(vk, crawl, monkeypatch):
    with Service() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert crawl(vk).failure is None
    assert proxy.calls == []


@pytest.mark.parametrize("trusted", [True, False])
def test_certificates_are_verified(crawl, monkeypatch, tmp_path, trusted):
    monkeypatch.setenv("TEST_TOKEN", TOKEN)
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    server = Vk()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with server:
        failure = crawl(server, base_url=server.url.replace("http", "https")).failure
    if trusted:
        assert failure is None
    else:
        assert "certificate verify failed" in failure
        assert server.calls == []


@pytest.mark.parametrize("compressed", [False, True])
def test_a_huge_reply_is_refused(vk, crawl, compressed):
    body = b" " * (MAX_REPLY_BYTES + 1)
    zipped = Reply(gzip.compress(body, 1), headers={"Content-Encoding": "gzip"})
    vk.fail(zipped if compressed else Reply(body))
    outcome = crawl(vk)
    assert "16 MB" in outcome.failure or str(MAX_REPLY_BYTES) in outcome.failure
    assert outcome.requests == 1


def test_keeps_to_the_request_rate(youtube, crawl):
    youtube.posts = entries(400)
    crawl(youtube, requests_per_second=10)
    assert min(b.time - a.time for a, b in pairwise(youtube.calls)) >= 0.1


def test_obeys_retry_after(vk, crawl):
    vk.fail(Reply(status=429, headers={"Retry-After": 1}), times=1)
    assert crawl(vk).failure is None
    assert vk.calls[1].time - vk.calls[0].time >= 1


def test_a_long_retry_after_ends_the_run_and_binds_the_next(vk, crawl):
    tomorrow = formatdate(time.time() + 86_400, usegmt=True)
    vk.fail(Reply(status=503, headers={"Retry-After": tomorrow}), times=1)
    assert all("asks for a pause" in crawl(vk).failure for _ in range(2))
    assert len(vk.calls) == 1
