import subprocess
import sys

import pytest

from deroman.cli import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example(command, name):
    help_text = command(name, "--help").output
    assert "Example" in help_text
    assert f"deroman {name}" in help_text.partition("Example")[2]


def test_help_imports_nothing_heavy():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "deroman", "--help"],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    assert not any(name in imports for name in ("numpy", "pyarrow", "prefect", "scrapy"))


def test_evaluate_converts_or_scores_given_lines(command, tmp_path):
    (tmp_path / "gold.csv").write_text(
        "Text;Reference\nprivet mir;привет мир\npoka;\nmoj dom;мой дым\n", "utf-8"
    )
    assert command("evaluate", tmp_path / "gold.csv", "--lang", "ru").stdout.startswith(
        "CER 6.7%  WER 25.0%"
    )
    (tmp_path / "out.txt").write_text("привет мир\n\nмой дым\n", "utf-8")
    assert command("evaluate", tmp_path / "gold.csv", tmp_path / "out.txt").stdout.startswith(
        "CER 0.0%"
    )


def test_evaluate_names_a_missing_column_and_a_wrong_length(command, examples):
    missing = command("evaluate", examples / "russian.jsonl")
    assert (missing.exit_code, "no column 'reference'" in missing.stderr) == (1, True)
    short = command("evaluate", examples / "references.tsv", examples / "words.txt")
    assert (short.exit_code, "3 lines" in short.stderr) == (1, True)


def test_explain_reads_arguments_or_standard_input(command):
    given, piped = (
        command("explain", "on", "bil", "doma"),
        command("explain", input="on bil doma\n"),
    )
    assert given.stdout == piped.stdout
    assert given.stdout.splitlines()[1].split()[:2] == ["bil", "был"]
