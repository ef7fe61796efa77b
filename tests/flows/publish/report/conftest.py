import pytest
from parsel import Selector

from deroman.flows.publish.report.page import report


@pytest.fixture
def page(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def reported(store, page):
    def reported(**options):
        report(store, page, force=True, **options)
        return Selector(page.read_text("utf-8"))

    return reported
