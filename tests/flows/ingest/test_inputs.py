import json
import shutil

import fsspec
import pytest
from click.testing import CliRunner

from deroman.cli import main
from tests.flows.posts import make_posts, rows, telegram, write, write_posts

pytestmark = pytest.mark.usefixtures("inline")


@pytest.fixture
def command(store):
    return lambda *words: CliRunner().invoke(main, ["run", "--store", *map(str, (store, *words))])


def test_each_file_of_a_folder_that_cannot_be_read_is_named(tmp_path, store, command):
    folder = tmp_path / "posts"
    write_posts(folder / "good.jsonl", make_posts(2))
    write(folder / "photo.jpg", "no text")
    bad = {"columns.csv": "a,b\n1,2\n", "cut.parquet": "PAR1", "garbage.jsonl": "{{{\n"}
    for name, content in bad.items():
        write(folder / name, content)
    for _ in range(2):
        result = command(folder, "--lang", "ru")
        named = [line.split(": ")[1] for line in result.stderr.splitlines() if "Error" in line]
        assert (result.exit_code, sorted(named)) == (1, [str(folder / name) for name in bad])
        assert len(rows(store)) == 2
    assert not (store / "set-aside").exists()


def test_the_other_files_of_an_export_are_no_failure(tmp_path, command):
    folder = telegram(tmp_path / "export/result.json", [(1, "user1", "Vera", "privet")]).parent
    write(folder / "settings.json", '{"theme": "dark"}')
    write(folder / "files/notes.txt", "ne nashe\n")
    for _ in range(2):
        result = command(folder, "--lang", "ru")
        assert (result.exit_code, "holds 1 post." in result.output) == (0, True)


def test_a_glob_at_a_url_is_one_source_whose_partitions_are_columns(tmp_path, store, command):
    files, root = fsspec.url_to_fs(f"memory://{tmp_path.name}/dump")
    for city in ("omsk", "tver"):
        files.pipe_file(f"{root}/city={city}/part.csv", b"text\nprivet\n")
    url = f"memory://{tmp_path.name}/dump/*/*.csv"
    assert command(url, "--lang", "ru").exit_code == 0
    found = sorted((row["source"], json.loads(row["extra"])["city"]) for row in rows(store))
    assert found == [("dump", "omsk"), ("dump", "tver")]
    assert "Skipped 2 unchanged files." in command(url).output
    assert "no file matches" in command(tmp_path / "*.tsv").stderr


def test_a_files_source_fails_without_its_folder_but_not_while_it_is_empty(tmp_path, command):
    config = write(tmp_path / "[a]/c.toml", '[[sources]]\nkind = "files"\nglob = "inbox/**/*.csv"')
    result = command("--config", config)
    assert result.exit_code == 1
    assert f"there is no folder {config.parent / 'inbox'}" in result.stderr
    (config.parent / "inbox").mkdir()
    assert command("--config", config).exit_code == 0


def test_a_rebuild_takes_a_language_for_inputs_that_are_gone(tmp_path, store, command):
    folder = tmp_path / "posts"
    paths = [write(folder / name, "ezayak ya habibi\n12345\n") for name in ("a.txt", "b.txt")]
    command(*paths, "--lang", "arz")
    shutil.rmtree(folder)
    assert "The rebuild changed 0 posts." in command("--rebuild").output
    assert command("--rebuild", "--lang", "klingon").exit_code == 1
    assert command("--rebuild", "--text-column", "a").exit_code == 2

    before = next(row["native"] for row in rows(store) if row["lang"])
    output = command("--rebuild", "--lang", "ru", "--source", "b.txt").output
    assert "The rebuild changed 1 post." in output
    assert f"For example:\n  - {before}\n  + " in output
    assert [row["source"] for row in rows(store) if row["lang"] == "arz"] == ["a.txt"]
    assert "The rebuild changed 1 post." in command("--rebuild", "--lang", "ru").output
    assert [path.name for path in (store / "models").iterdir()] == ["ru"]


def test_a_rebuild_takes_the_other_conversion_options_too(tmp_path, store, command):
    command(write(tmp_path / "a.txt", "ezayak ya habibi?\n"), "--lang", "arz")
    command("--rebuild", "--analyze", "--arabic-punctuation")
    [row] = rows(store)
    assert (row["lang"], row["native"][-1], row["words"][-1]["native"]) == ("arz", "؟", "؟")


def test_a_files_source_may_be_a_url(tmp_path, store, command):
    files, root = fsspec.url_to_fs(url := f"memory://{tmp_path.name}/dump")
    config = write(tmp_path / "c.toml", f'[[sources]]\nkind = "files"\nglob = "{url}/*.csv"')
    assert command("--config", config).exit_code == 0
    files.pipe_file(f"{root}/part.csv", b"text\nprivet kak dela\n")
    command("--config", config)
    assert [(row["source"], row["native"]) for row in rows(store)] == [("files", "привет как дела")]
