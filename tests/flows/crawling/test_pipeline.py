import json
import subprocess
import sys

import pyarrow.dataset as ds
import pytest

from deroman.flows.crawling.pipeline import run_config
from tests.crawler.fixtures import source_settings
from tests.crawler.servers.base import TOKEN, entries
from tests.crawler.servers.youtube import youtube_error


def run(config):
    command = [sys.executable, "-m", "deroman", "run", "--config", config]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def normalized(tmp_path):
    rows = ds.dataset(tmp_path / "data" / "normalized").to_table().to_pylist()
    return {(row["source"], row["id"]): row for row in rows}


def write_post(path, **post):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"text": "spasibo bolshoe"} | post) + "\n")


def test_crawled_and_dropped_posts_are_normalized_though_a_source_fails(
    vk, youtube, write_config, tmp_path
):
    vk.posts = entries(2)
    youtube.fail(youtube_error(403, "quotaExceeded"))
    write_post(tmp_path / "dumps" / "monday.jsonl", id="m")
    write_post(tmp_path / "dumps" / "old.jsonl", id="o", created_at="2020-01-01T00:00:00Z")
    files = {"kind": "files", "glob": "dumps/*.jsonl", "keep_days": 30}
    result = run(write_config(source_settings(youtube), source_settings(vk), files))
    assert result.returncode == 1
    assert "Error: youtube: HTTP 403 quotaExceeded" in result.stderr
    rows = normalized(tmp_path)
    assert rows.keys() == {("vk", "1_1"), ("vk", "1_2"), ("files", "m")}
    assert rows["vk", "1_1"]["native"].startswith("привет, как дела?")
    extra = json.loads(rows["vk", "1_1"]["extra"])
    assert extra == {"url": "https://vk.ru/wall1_1", "query": "privet"}
    stored = [file.read_bytes() for file in (tmp_path / "data").rglob("*") if file.is_file()]
    assert TOKEN not in repr((stored, result))


@pytest.mark.slow
def test_later_runs_take_only_what_is_new(vk, write_config, tmp_path):
    vk.posts = entries(2)
    config = write_config(source_settings(vk), {"kind": "files", "glob": "**/*.jsonl"})
    assert "files: no file outside the store matches" in run(config).stdout
    vk.posts += entries(1, first_id=3, age=1)
    write_post(tmp_path / "dumps" / "tuesday.jsonl", id="t")
    assert "Read 2 = 2 written" in run(config).stdout
    assert "Nothing new." in run(config).stdout
    assert len(normalized(tmp_path)) == 4


@pytest.mark.usefixtures("inline")
def test_the_configs_options_reach_the_rows(write_config, tmp_path):
    write_post(tmp_path / "dumps" / "monday.jsonl", id="m", text="ezayak ya habibi?")
    (tmp_path / "words.txt").write_text("habibi\tصاحبي\n", "utf-8")
    files = {"kind": "files", "glob": "dumps/*.jsonl", "languages": ["arz"]}
    run_config(write_config(files, words="words.txt", arabic_punctuation=True, analyze=True))
    row = normalized(tmp_path)["files", "m"]
    assert (row["lang"], row["native"].split()[-1]) == ("arz", "صاحبي؟")
    assert [word["native"] for word in row["words"][-2:]] == ["صاحبي", "؟"]
