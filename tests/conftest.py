import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from deroman.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="session")
def shared_material():
    if "DEROMAN_SHARED" not in os.environ:
        pytest.skip("DEROMAN_SHARED does not name the folder with the reference data")
    return Path(os.environ["DEROMAN_SHARED"])


@pytest.fixture(scope="session")
def command():
    """Run the command line in this process."""
    return lambda *arguments, **more: CliRunner().invoke(main, list(map(str, arguments)), **more)
