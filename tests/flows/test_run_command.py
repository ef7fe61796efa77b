import pytest
from click.testing import CliRunner

from deroman.cli import main
from tests.flows.posts import rows, write_posts
from tests.flows.processes import deroman, environment, free_port


def test_the_command_shows_progress_a_summary_and_failures(tmp_path, store):
    good = tmp_path / "good.txt"
    good.write_text("privet\nprivet\n")
    empty = write_posts(tmp_path / "empty.jsonl", [])
    done = deroman("run", good, empty, "--lang", "ru", "--store", store, "--source", "chat")

    assert done.returncode == 1
    assert "Read 2 = 2 written + 0 repeated + 0 set aside." in done.stdout
    assert "words a second" in done.stdout
    *progress, failure = done.stderr.splitlines()
    assert [progress[0], progress[-1]] == ["read: 0/1", "decode: 0/1"]
    assert failure.startswith(f"Error: {empty}")
    assert [(row["source"], row["native"]) for row in rows(store)] == [("chat", "привет")] * 2

    again = CliRunner().invoke(main, ["run", str(good), "--store", str(store), "--source", "chat"])
    assert again.exit_code == 0
    assert again.stdout.startswith("Nothing new.")
    assert "--rebuild" not in again.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "there is no store"),
        (["--lang", "ru", "--rebuild"], "need a FILE"),
        ([__file__, "--config", __file__], "--config goes with neither"),
        ([__file__, "--workers", "2", "--scheduler", "tcp://127.0.0.1:1"], "cannot go with"),
    ],
)
def test_a_mistaken_command_makes_no_store(store, arguments, message):
    result = CliRunner().invoke(main, ["run", "--store", str(store), *arguments])
    assert result.exit_code != 0
    assert message in result.stderr
    assert not store.exists()


@pytest.mark.slow
@pytest.mark.parametrize("service", ["Dask scheduler", "Prefect server"])
def test_a_service_that_is_down_is_named(tmp_path, store, service):
    path = write_posts(tmp_path / "chat.jsonl", [{"text": "privet"}])
    address = f"127.0.0.1:{free_port()}"
    if service == "Dask scheduler":
        done = deroman("run", path, "--store", store, "--scheduler", address)
    else:
        env = environment(PREFECT_API_URL=f"http://{address}/api")
        done = deroman("run", path, "--store", store, env=env)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: cannot reach the {service}")
    assert len(done.stderr.splitlines()) == 1
