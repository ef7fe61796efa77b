"""A crawl that the first release left half done."""

import re
import shutil
from pathlib import Path

import pyarrow.dataset as ds
import pytest

from tests.crawler.released import fill

RELEASED = Path(__file__).parents[2] / "released" / "crawled-store"


@pytest.fixture
def store(tmp_path, forum):
    store = shutil.copytree(RELEASED, tmp_path / "data")
    linked = store / "crawl" / "linked" / "checkpoint.json"
    linked.write_text(re.sub(r"http://127.0.0.1:\d+", forum.url, linked.read_text()))
    return store


@pytest.fixture
def config(vk, mastodon, youtube, forum, write_config):
    return write_config(*fill(vk, mastodon, youtube, forum).values())


def numbers(table):
    return sorted(int(re.search(r"\d+$", key)[0]) for key in table["id"].to_pylist())


def expected(source):
    """All of a source's posts, but those of the Mastodon author who was forgotten."""
    count = {"vk": 450, "mastodon": 130, "youtube": 350, "numbered": 55, "linked": 55}[source]
    return [n for n in range(1, count + 1) if source != "mastodon" or n % 3 != 2]


def test_it_goes_on_where_it_stopped(store, config, command, vk, mastodon, youtube, forum):
    converted = ds.dataset(store / "raw").to_table()
    result = command("crawl", "--config", config)
    assert result.exit_code == 0, result.output
    for source in ("vk", "mastodon", "youtube", "numbered", "linked"):
        waiting = ds.dataset(store / "inbox" / source).to_table()
        earlier = converted.filter(ds.field("source") == source)
        assert sorted(numbers(waiting) + numbers(earlier)) == expected(source)
    assert "1789880000" in {call.query.get("end_time") for call in vk.calls}
    assert "117306372915265457" in {call.query.get("max_id") for call in mastodon.calls}
    assert sum("videoId" in call.query for call in youtube.calls) == 3
    assert not any(
        call.query.get("page") == "2" or call.query.get("start") == "10" for call in forum.calls
    )


def test_someone_forgotten_by_handle_does_not_come_back_with_an_id(store, config, command):
    assert command("forget", "--store", store, "--author", "User1@social.example").exit_code == 0
    command("crawl", "--config", config)
    waiting = ds.dataset(store / "inbox" / "mastodon").to_table()
    assert {number % 3 for number in numbers(waiting)} == {1}


@pytest.mark.slow
def test_posts_that_are_fetched_again_are_the_ones_already_stored(store, config, command):
    shutil.rmtree(store / "crawl")
    result = command("run", "--config", config, "--workers", 1)
    assert result.exit_code == 0, result.output
    posts = ds.dataset(store / "normalized").to_table()
    for source in ("vk", "mastodon", "youtube", "numbered", "linked"):
        assert numbers(posts.filter(ds.field("source") == source)) == expected(source)
    for name, left in ("user1@social.example", 44), ("Name 2", 0):
        assert command("forget", "--store", store, "--author", name).exit_code == 0
        sources = ds.dataset(store / "normalized").to_table()["source"].to_pylist()
        assert sources.count("mastodon") == left
