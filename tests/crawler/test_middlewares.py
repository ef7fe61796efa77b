import gzip
import logging
import os
import socket
import ssl
import time
from email.utils import formatdate
from itertools import pairwise

import pytest
import trustme
from aiohttp import ThreadedResolver

from deroman.crawler.middlewares import proxy_for
from deroman.crawler.spiders.base import MAX_REPLY_BYTES
from tests.crawler.servers.base import TOKEN, Reply, Service, entries
from tests.crawler.servers.vk import Vk

ELSEWHERE = "http://forum.test/search?q={query}&page={page}"


@pytest.fixture(params=["vk", "mastodon", "youtube"])
def api(request):
    service = request.getfixturevalue(request.param)
    service.posts = entries(3)
    return service


@pytest.fixture
def looked_up(monkeypatch):
    """The host names that are looked up. None resolves, so nothing leaves this machine."""
    names, resolve = [], socket.getaddrinfo

    def getaddrinfo(host, *arguments, **more):
        if host != "127.0.0.1":
            names.append(host)
            raise socket.gaierror
        return resolve(host, *arguments, **more)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr("aiohttp.connector.DefaultResolver", ThreadedResolver)  # not c-ares
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return names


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


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_a_proxy_never_sees_a_plain_token(vk, crawl, monkeypatch, looked_up, variable):
    with Service() as proxy:
        monkeypatch.setenv(variable, proxy.url)
        assert crawl(vk).failure is None
    assert proxy.calls == []


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY", "all_proxy"])
def test_a_proxy_is_used(forum, crawl, monkeypatch, looked_up, variable):
    forum.posts = entries(15)
    monkeypatch.setenv(variable, forum.url.replace("//", "//me:secret@"))  # it plays both parts
    assert crawl(forum, url=ELSEWHERE).kept == 15
    assert {call.headers["Proxy-Authorization"] for call in forum.calls} == {"Basic bWU6c2VjcmV0"}
    assert looked_up == []


def test_a_tunnel_is_asked_for_without_the_token(vk, crawl, monkeypatch, looked_up):
    monkeypatch.setenv("ALL_PROXY", vk.url.replace("//", "//me:secret@"))
    vk.fail(Reply(status=407))
    failure = crawl(vk, base_url="https://api.test").failure
    assert ("407" in failure, "secret" in failure) == (True, False)
    assert {(call.line, call.headers["Authorization"]) for call in vk.calls} == {
        ("api.test:443", None)
    }
    assert looked_up == []


@pytest.mark.parametrize("variable", ["ALL_PROXY", "HTTP_PROXY"])
def test_a_socks_proxy_is_refused_and_not_bypassed(forum, crawl, monkeypatch, looked_up, variable):
    monkeypatch.setenv(variable, forum.url.replace("http://", "socks5://me:secret@"))
    outcome = crawl(forum, url=ELSEWHERE)
    assert outcome.failure.startswith(f"{variable} names a proxy that a crawl cannot use")
    assert (outcome.requests, looked_up, "secret" in outcome.failure) == (0, [], False)
    monkeypatch.setenv("NO_PROXY", "forum.test")
    assert proxy_for(ELSEWHERE) is None


def test_a_name_that_does_not_resolve_is_a_failure(vk, crawl, looked_up):
    failure = crawl(vk, base_url=vk.url.replace("127.0.0.1", "localhost")).failure
    assert ("the connection failed" in failure, set(looked_up)) == (True, {"localhost"})


def test_a_session_cookie_is_kept_without_asking_other_hosts(forum, crawl, looked_up):
    forum.posts = entries(15)
    welcome = {"Set-Cookie": "sid=42; Path=/", "Location": "/search?q=privet&page=1"}
    forum.fail(Reply(status=302, headers=welcome), after=1, times=1)
    assert crawl(forum).kept == 15
    assert [call.headers["Cookie"] for call in forum.calls] == [None, None, "sid=42", "sid=42"]
    assert looked_up == []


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
