"""Each reported input against its row in reports/README.md."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from deroman.cli import main

REPORTS = Path(__file__).parent / "reports"


def rows():
    table = (REPORTS / "README.md").read_text("utf-8")
    for name, options, fragments in re.findall(r"(?m)^\| `(.+?)` \|(.*?)\|(.*)\|$", table):
        yield pytest.param(
            name,
            options.replace("table", "-o out.jsonl").split(),
            re.findall("`(.+?)`", fragments),
            id=name,
        )


@pytest.mark.parametrize(("name", "options", "fragments"), list(rows()))
def test_the_output_holds(name, options, fragments):
    done = CliRunner().invoke(main, ["convert", str(REPORTS / name), *options])
    assert done.exit_code == 0, done.output
    output = Path("out.jsonl").read_text("utf-8") if "-o" in options else done.stdout
    assert [fragment for fragment in fragments if fragment not in output] == [], output
