import subprocess
from contextlib import closing

import httpx
import pytest
from click.testing import CliRunner

from deroman.cli import main
from deroman.flows.services.prefect_server import start_server
from tests.flows.posts import rows, write_posts
from tests.flows.processes import BIN, PATIENCE, deroman, environment, free_port, started


def test_the_command_shows_progress_a_summary_and_failures(tmp_path, store):
    good = tmp_path / "good.txt"
    good.write_text("privet\nprivet\n")
    empty = write_posts(tmp_path / "empty.jsonl", [])
    # Local work ignores proxies, whichever kind they are.
    nowhere = f"127.0.0.1:{free_port()}"
    env = environment(ALL_PROXY=f"socks5://{nowhere}", http_proxy=f"http://{nowhere}", no_proxy="")
    env |= {"HTTPS_PROXY": f"socks://{nowhere}"}
    arguments = ["--lang", "ru", "--store", store, "--source", "chat"]
    done = deroman("run", good, empty, *arguments, env=env)

    assert done.returncode == 1
    assert "Read 2 = 2 written + 0 repeated + 0 set aside." in done.stdout
    assert "words a second" in done.stdout
    *progress, failure = done.stderr.splitlines()
    assert {"read: 0/1", "decode: 0/1"} < set(progress)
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
        (["--lang", "ru"], "need a FILE"),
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


@pytest.mark.slow
def test_a_prefect_server_that_refuses_us_or_goes_away_is_named(tmp_path, store):
    path = write_posts(tmp_path / "chat.jsonl", [{"text": "privet"}])
    run = ["run", path, "--lang", "ru", "--store", store]
    server, url = start_server("the:password")
    with closing(server):
        httpx.get(f"{url}/health", trust_env=False, timeout=PATIENCE)
        refused = deroman(*run, env=environment(PREFECT_API_URL=url))
        assert refused.stderr.endswith("wants its password in PREFECT_API_AUTH_STRING\n")

        env = environment(PREFECT_API_URL=url, PREFECT_API_AUTH_STRING="the:password")
        with started(BIN / "deroman", *run, env=env, stderr=subprocess.PIPE, text=True) as process:
            assert any(line.startswith("read") for line in process.stderr)
            server.close()
            *progress, failure = process.stderr.read().splitlines()
    assert failure.startswith(f"Error: cannot reach the Prefect server at {url}")
    assert all(line.endswith("/1") for line in progress)
    assert "holds 1 post" in deroman(*run).stdout
