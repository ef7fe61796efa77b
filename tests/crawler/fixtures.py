"""Fixtures for the tests of the spiders and of the flows that run them."""

import pytest

from tests.crawler.servers.base import TOKEN
from tests.crawler.servers.forum import Forum
from tests.crawler.servers.mastodon import Mastodon
from tests.crawler.servers.vk import Vk
from tests.crawler.servers.youtube import YouTube


def serving(kind):
    @pytest.fixture
    def fixture(monkeypatch):
        monkeypatch.setenv("TEST_TOKEN", TOKEN)
        with kind() as service:
            yield service

    return fixture


vk, mastodon, youtube, forum = map(serving, (Vk, Mastodon, YouTube, Forum))


def source_settings(service, **changes):
    """A source that talks to `service` only, searches for one word and does not wait."""
    quick = {"queries": ["privet"], "generated_queries": 0, "requests_per_second": 10_000}
    return quick | service.settings() | changes
