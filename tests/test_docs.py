"""The docs' examples, run as a reader would run them.

In a `console` block, lines that start with `$ ` are commands, and the others must be in their
output. `pycon` blocks are doctests.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, kind):
    return re.findall(rf"(?ms)^```{kind}\n(.*?)^```$", page.read_text("utf-8"))


def case(page):
    starts_services = re.search("deroman (run|crawl)", "".join(blocks(page, "console")))
    is_slow = starts_services and page.name != "README.md"
    return pytest.param(page, id=page.name, marks=[pytest.mark.slow] if is_slow else [])


@pytest.mark.parametrize("page", [case(page) for page in PAGES if blocks(page, "console")])
def test_commands(page, examples, tmp_path):
    shutil.copytree(examples, tmp_path / "examples")
    environment = {name: value for name, value in os.environ.items() if "PREFECT" not in name}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment["PREFECT_HOME"] = str(tmp_path / "prefect")
    for block in blocks(page, "console"):
        for step in re.split(r"(?m)^\$ ", block.replace("\\\n", ""))[1:]:
            command, *expected = step.splitlines()
            done = subprocess.run(
                ["bash", "-o", "pipefail", "-c", command.replace("uv run ", "")],
                cwd=tmp_path,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                timeout=600,
            )
            assert done.returncode == 0, f"{command}\n{done.stdout}"
            assert [line for line in expected if line not in done.stdout] == [], done.stdout


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda x: x.name
)
def test_python(page):
    test = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    assert not doctest.DocTestRunner().run(test).failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
