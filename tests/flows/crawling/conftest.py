import pytest
import tomli_w

from tests.crawler.fixtures import forum, mastodon, vk, youtube  # noqa: F401


@pytest.fixture
def write_config(tmp_path):
    """Writes a config with these sources, whose store is `tmp_path / "data"`."""

    def write(*sources, **settings):
        path = tmp_path / "pipeline.toml"
        path.write_text(tomli_w.dumps({"languages": ["ru"], "sources": list(sources)} | settings))
        return path

    return write
