import json

import openpyxl
import pytest
from click.testing import CliRunner
from distributed import LocalCluster

from deroman.cli import main
from deroman.flows.store import Store
from tests.flows.posts import write_posts
from tests.flows.processes import deroman, environment, s3_settings
from tests.flows.publish.stores import add_posts, many, post, published


@pytest.mark.parametrize("command", ["export", "report"])
def test_a_missing_store_is_one_line(command, store, out):
    result = CliRunner().invoke(main, [command, "--store", str(store), "-o", str(out)])
    assert result.exit_code == 1
    assert result.output == f"Error: there is no store at {store}; `deroman run` makes one\n"


def test_a_report_is_replaced_only_by_force(store, tmp_path):
    add_posts(store, many(2))
    command = ["report", "--store", str(store), "-o", str(tmp_path / "page.html")]
    results = [CliRunner().invoke(main, [*command, *more]) for more in ([], [], ["--force"])]
    assert [result.exit_code for result in results] == [0, 1, 0]


@pytest.mark.slow
def test_the_options_reach_the_export(store, out):
    add_posts(store, many(20))
    options = (
        "--format jsonl --lang ru --since 2024-03-14 --min-words 2 --splits 0 0 100 --review 2"
    )
    result = deroman("export", "--store", store, "-o", out, *options.split())
    assert "Kept 20 of 20 posts." in result.stdout, result.stderr
    lines = (out / "data/test-00000.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["date"] for line in lines] == ["2024-03-14"] * 20
    assert (out / "review.csv").exists()


@pytest.mark.slow
def test_a_corrected_sheet_trains_a_pack_whose_posts_are_published(store, out, tmp_path):
    sheet, pack, page = tmp_path / "sheet.xlsx", tmp_path / "mine", tmp_path / "page.html"
    add_posts(store, [post("shokran gedan", " @gleb", native="شكرا جدن @gleb", lang="arz")])
    deroman("export", "--store", store, "-o", sheet, "--review", 1)
    book = openpyxl.load_workbook(sheet)
    book.active["C2"] = "شكرا جدا <user>"
    book.save(sheet)
    assert "CER 0.0%" in deroman("evaluate", sheet, "--lang", "arz").stdout
    trained = deroman("train", "--extend", "arz", "--pairs", sheet, "-o", pack, "--name", "cairo")
    assert trained.returncode == 0, trained.stderr

    posts = write_posts(tmp_path / "new.jsonl", [{"text": "shokran"}])
    ran = deroman("run", posts, "--store", store, "--lang", pack)
    assert ran.returncode == 0, ran.stderr
    exported = deroman("export", "--store", store, "-o", out, "--lang", "cairo")
    assert [row["native"] for row in published(out)] == ["شكرا"], exported.stderr
    deroman("report", "--store", store, "-o", page)
    assert 'id="lang-cairo"' in page.read_text("utf-8")


@pytest.mark.slow
def test_an_existing_cluster_does_the_work(store, out):
    add_posts(store, many(20) * 2, parts=2)
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        result = deroman("export", "--store", store, "-o", out, "--scheduler", address)
    assert len(published(out)) == 20, result.stderr


@pytest.mark.slow
def test_a_store_on_s3_gives_the_same(store, s3_store, s3_port, out, tmp_path, export_to):
    add_posts(store, many(50) * 2, parts=3)
    export_to(tmp_path / "local")
    add_posts(s3_store, many(50) * 2, parts=3)
    env = environment(**s3_settings(s3_port))
    exported = deroman("export", "--store", s3_store, "-o", out, env=env)
    assert published(out) == published(tmp_path / "local"), exported.stderr

    Store(s3_store).delete("keys/pseudonyms")
    reported = deroman("report", "--store", s3_store, "-o", tmp_path / "page.html", env=env)
    assert "100 in Russian" in (tmp_path / "page.html").read_text("utf-8"), reported.stderr
    assert len(Store(s3_store).read_bytes("keys/pseudonyms")) == 32
