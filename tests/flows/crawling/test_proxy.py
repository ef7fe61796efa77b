import pytest

from deroman.crawler import middlewares
from tests.crawler.fixtures import source_settings


@pytest.mark.slow
def test_a_run_hides_a_socks_proxy_from_prefect_but_not_from_the_crawl(
    forum, write_config, command, monkeypatch
):
    monkeypatch.setattr(middlewares, "is_loopback", lambda url: False)
    for name in ("http_proxy", "no_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("ALL_PROXY", forum.url.replace("http", "socks5"))
    result = command("run", "--config", write_config(source_settings(forum)), "--workers", 1)
    assert (result.exit_code, forum.calls) == (1, [])
    assert "ALL_PROXY names a proxy that a crawl cannot use" in result.stderr
