import pytest

from deroman.flows.publish.dataset.choices import Choices
from deroman.flows.publish.dataset.exporting import export


@pytest.fixture
def out(tmp_path):
    return tmp_path / "corpus"


@pytest.fixture
def export_to(running, store, out):
    def export_to(output=out, force=False, **choices):
        return export(store, output, Choices(**choices), force=force, services=running)

    return export_to
