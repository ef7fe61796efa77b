import re
from operator import attrgetter
from pathlib import Path

import pytest
from click.testing import CliRunner

from deroman.cli import main
from deroman.flows.crawling.config import load_config
from deroman.models.errors import DeromanError
from deroman.normalize.formats.options import ReadOptions
from tests.crawler.fixtures import source_settings
from tests.crawler.servers.base import TOKEN

FILES = {"kind": "files", "glob": "inbox/*.jsonl"}
EXAMPLE = Path(__file__).parents[3] / "examples" / "pipeline.toml"


@pytest.mark.parametrize("command", ["crawl", "run", "schedule"])
def test_a_mistake_is_named_before_any_request(vk, write_config, tmp_path, command):
    config = write_config(source_settings(vk), FILES | {"keep_day": 3}, schedule="0 * * * *")
    result = CliRunner().invoke(main, [command, "--config", str(config)])
    assert (result.exit_code, vk.calls) == (1, [])
    assert result.stderr == f"Error: {config}: sources[2].keep_day: there is no such key\n"
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("service", "changes", "message"),
    [
        ("vk", {"kind": "vkontakte"}, "kind: must be vk, mastodon"),
        ("vk", {"token": TOKEN}, "token: there is no such key"),
        ("vk", {"token_env": TOKEN}, "token_env: must be the name of an environment variable"),
        ("vk", {"token_env": "UNSET_TOKEN"}, "token_env: the environment variable UNSET_TOKEN"),
        ("vk", {"base_url": "http://vk.example"}, "base_url: must start with https://"),
        ("vk", {"base_url": f"https://me:{TOKEN}@vk.example"}, "base_url: must name one host"),
        ("vk", {"keep_days": 0}, "keep_days: Input should be greater than 0"),
        ("vk", {"queries": "privet"}, "queries: must be a list"),
        ("vk", {"queries": []}, "nothing to search for"),
        ("mastodon", {"base_url": "social.example"}, "base_url: must be an address"),
        ("youtube", {"videos": []}, "needs `channels` or `videos`"),
        ("youtube", {"channels": ["@handle"]}, "channels[1]: must be an id"),
        ("forum", {"url": "https://forum.example/search"}, "url: must hold {query}"),
        ("forum", {"selectors": {"post": "div[", "text": "p"}}, "selectors.post: is not a CSS"),
        ("forum", {"selectors": {"post": "div"}}, "selectors.text: this key is missing"),
    ],
)
def test_mistakes_in_a_source(request, write_config, service, changes, message):
    config = write_config(source_settings(request.getfixturevalue(service), **changes))
    with pytest.raises(DeromanError, match=rf"sources\[1\].*{re.escape(message)}") as raised:
        load_config(config)
    assert TOKEN not in str(raised.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"languages": ["ru", "klingon"]}, "languages[2]:"),
        ({"schedule": "hourly"}, "schedule: is not a cron line"),
        ({"schedule": "0 25 * * *"}, "schedule: is not a cron line"),
        ({"timezone": "Mars/Olympus"}, "timezone:"),
        ({"words": "missing.tsv"}, "words:"),
        ({"sources": [FILES | {"encoding": "ansii"}]}, "sources[1].encoding: there is no"),
        ({"sources": []}, "sources:"),
        ({"sources": [FILES, FILES]}, "sources[2].name: 'files' is taken"),
    ],
)
def test_other_mistakes(write_config, settings, message):
    with pytest.raises(DeromanError, match=re.escape(message)):
        load_config(write_config(FILES, **settings))


def test_a_files_source_has_the_reading_options(write_config):
    chosen = {"header": False, "encoding": "cp1251", "timezone": "+03:00", "date_order": "dmy"}
    (source,) = load_config(write_config(FILES | chosen)).sources
    assert source.read_options() == ReadOptions(**chosen)


def test_paths_start_at_the_configs_folder(write_config, tmp_path):
    folder = tmp_path / "odd [name]"
    (folder / "inbox").mkdir(parents=True)
    for name in ("a.jsonl", ".b.jsonl", "c.txt"):
        (folder / "inbox" / name).touch()
    path = folder / "pipeline.toml"
    path.write_text(write_config(FILES).read_text(), encoding="utf-8-sig")
    config = load_config(path)
    assert config.store == str(folder / "data")
    assert config.sources[0].files() == [folder / "inbox" / "a.jsonl"]


def test_the_example_crawls_nothing_until_its_comments_are_removed(tmp_path, monkeypatch):
    assert load_config(EXAMPLE).crawled == []
    for name in ("VK_TOKEN", "MASTODON_TOKEN", "YOUTUBE_KEY"):
        monkeypatch.setenv(name, TOKEN)
    path = tmp_path / "pipeline.toml"
    path.write_text(re.sub(r"(?m)^# (?=\[\[|\w+ =)", "", EXAMPLE.read_text()))
    limits = attrgetter(
        *("source", "generated_queries", "history_days"),
        *("requests_per_run", "requests_per_day", "requests_per_second"),
    )
    assert list(map(limits, load_config(path).crawled)) == [
        ("vk", 500, 365, 200, 300, 3),
        ("mastodon", 500, None, 200, 5000, 1),
        ("youtube", 0, None, 200, 5000, 5),
        ("forum.example", 500, None, 200, 5000, 0.5),
    ]
