import json

import pytest
from pydantic import TypeAdapter

from deroman.crawler.checkpoints import Checkpoint
from deroman.crawler.job import Job
from deroman.crawler.runner import run_spiders
from deroman.crawler.sources import AnyCrawledSource
from deroman.crawler.state_store import CHECKPOINT
from deroman.crawler.status import read_status
from deroman.normalize.engine import engine_for
from deroman.normalize.options import Options
from tests.crawler.fixtures import forum, mastodon, source_settings, vk, youtube  # noqa: F401


class Crawl:
    """Runs a real spider when called, and is the state store that it writes to."""

    place = "memory"

    def __init__(self):
        self.rows = []
        self.files = {}
        self._languages = engine_for(Options(lang="ru")).languages

    def __call__(self, service, **changes):
        source = TypeAdapter(AnyCrawledSource).validate_python(source_settings(service, **changes))
        return run_spiders([Job(source, list(source.queries), self, self.detect)])[0]

    def detect(self, posts):
        return self._languages(posts["text"], posts["author"])

    def add_posts(self, posts):
        self.rows += [row | json.loads(row["extra"]) for row in posts.to_pylist()]

    def read(self, name):
        return self.files.get(name)

    def write(self, name, content):
        self.files[name] = content

    @property
    def numbers(self):
        """The number at the end of each stored post's id, repeats included."""
        ids = (row["id"].replace("/", "_").split("_")[-1].lstrip("cp") for row in self.rows)
        return sorted(map(int, ids))

    @property
    def listings(self):
        return Checkpoint.model_validate_json(self.files[CHECKPOINT]).listings

    @property
    def status(self):
        return read_status(self.read)

    def until_done(self, service, **changes):
        """Crawl again while the budget is what ends a run. Returns the number of runs."""
        for runs in range(1, 60):
            outcome = self(service, **changes)
            assert outcome.failure is None
            if not any("budget" in note for note in outcome.notes):
                return runs
        raise AssertionError("the crawl makes no progress")


@pytest.fixture
def crawl():
    return Crawl()
