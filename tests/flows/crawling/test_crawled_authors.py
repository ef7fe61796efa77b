import pyarrow.dataset as ds
import pytest

from tests.crawler.fixtures import source_settings
from tests.crawler.servers.base import entries


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("vk", "name n13"),
        ("vk", "user13"),
        ("youtube", "@user13"),
        ("mastodon", "Name 13"),
        ("mastodon", "@user13@social.example"),
        ("mastodon", "https://social.example/ap/users/13"),
    ],
)
def test_forget_takes_a_name_or_handle_and_outlasts_a_change_of_both(
    request, command, write_config, tmp_path, kind, name
):
    service = request.getfixturevalue(kind)
    service.posts = entries(1, author=13) + entries(1, first_id=2, author=14)
    config, store = write_config(source_settings(service)), tmp_path / "data"
    command("crawl", "--config", config)
    result = command("forget", "--store", store, "--author", name)
    assert result.exit_code == 0, result.output
    service.profiles = {13: {"last_name": "Other", "screen_name": "other"}}
    service.accounts = {13: {"display_name": "Other", "acct": "other"}}
    service.posts += entries(1, first_id=3, author=13, age=1)
    assert command("crawl", "--config", config).exit_code == 0
    [author] = ds.dataset(store / "inbox").to_table()["author"].to_pylist()
    assert author.endswith("14")
