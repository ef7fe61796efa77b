import subprocess
import sys
import threading

import pyarrow.dataset as ds
from click.testing import CliRunner

from deroman.cli import main
from deroman.flows.crawling.state import query_yields
from deroman.flows.status.status import read_status
from deroman.flows.store import Store
from deroman.flows.store.forgetting import forget_author
from tests.crawler.fixtures import source_settings
from tests.crawler.servers.base import entries
from tests.crawler.servers.vk import vk_error

SAVING_OFTEN = """
from deroman.cli import main
from deroman.crawler import item_pipeline
item_pipeline.SAVE_POSTS = 400
main()
"""


def crawl(config):
    return CliRunner().invoke(main, ["crawl", "--config", str(config)])


def inbox(tmp_path, column="id"):
    return sorted(ds.dataset(tmp_path / "data" / "inbox").to_table()[column].to_pylist())


def test_a_failed_source_is_named_and_the_others_go_on(vk, mastodon, forum, write_config, tmp_path):
    vk.posts = mastodon.posts = forum.posts = entries(3)
    vk.fail(vk_error(29, "Rate limit reached"))
    result = crawl(write_config(*map(source_settings, (vk, mastodon, forum))))
    assert result.exit_code == 1
    assert result.stderr.endswith("vk: VK error 29: Rate limit reached (VK's quota is spent)\n")
    assert "mastodon@127.0.0.1: kept 3 of" in result.stdout
    assert Store(tmp_path / "data").inbox().keys() == {"mastodon", "127.0.0.1"}

    status = read_status(Store(tmp_path / "data"))
    assert (status.in_inbox, status.runs[0].counts) == (6, {"crawled": 6})
    assert status.problems[0].startswith("the last run failed: vk: VK error 29")
    assert [bool(source.last_success) for source in status.sources] == [True, True, False]
    assert [source.crawl.requests_today for source in status.sources] == [
        len(server.calls) for server in (forum, mastodon, vk)
    ]


def test_yields_are_stored(vk, write_config, tmp_path):
    vk.posts = entries(10)
    settings = source_settings(vk, name="vk/../ru", queries=["poka", "privet"])
    assert crawl(write_config(settings)).exit_code == 0
    yields = query_yields(Store(tmp_path / "data"))
    assert yields.select(["source", "query", "requests", "kept", "yield"]).to_pylist() == [
        {"source": "vk/../ru", "query": "privet", "requests": 2, "kept": 10, "yield": 5.0},
        {"source": "vk/../ru", "query": "poka", "requests": 1, "kept": 0, "yield": 0.0},
    ]


def test_a_forgotten_author_is_neither_kept_nor_followed(vk, write_config, tmp_path):
    config = write_config(source_settings(vk))
    crawl(config)
    forget_author(Store(tmp_path / "data"), "13", unseen=True)
    vk.posts = entries(1, author=13, age=1) + entries(1, author=14, age=1)
    crawl(config)
    assert inbox(tmp_path, "author") == ["14"]
    assert [call.query["domain"] for call in vk.calls_to("wall.get")] == ["14"]


def test_a_busy_store_is_not_crawled(vk, write_config, tmp_path):
    with Store(tmp_path / "data").lock():
        result = crawl(write_config(source_settings(vk)))
    assert (result.exit_code, vk.calls) == (1, [])
    assert "in use by another run" in result.stderr


def test_damaged_state_is_named(vk, write_config, tmp_path):
    config = write_config(source_settings(vk))
    crawl(config)
    (tmp_path / "data/crawl/vk/checkpoint.json").write_text("{")
    result = crawl(config)
    assert result.exit_code == 1
    assert "crawl/vk" in result.stderr


def test_a_kill_loses_no_post_and_keeps_the_stored_ones(vk, write_config, tmp_path):
    vk.posts = entries(1500)
    config = write_config(source_settings(vk, follow_authors=False))
    reached, killed = threading.Event(), threading.Event()

    def stall_on_the_fourth_page(call):
        if call.query.get("start_from", "").startswith("600"):
            reached.set()
            killed.wait(60)

    vk.mischief = stall_on_the_fourth_page
    with subprocess.Popen([sys.executable, "-c", SAVING_OFTEN, "crawl", "--config", config]) as run:
        assert reached.wait(300)
        run.kill()
    killed.set()
    stored = len(inbox(tmp_path))
    assert 0 < stored <= 600
    vk.calls.clear()
    assert f"kept {1500 - stored:,} of" in crawl(config).stdout
    assert int(vk.calls[1].query["end_time"]) == vk.posts[stored - 1].time
    assert inbox(tmp_path) == sorted(f"1_{n}" for n in range(1, 1501))
