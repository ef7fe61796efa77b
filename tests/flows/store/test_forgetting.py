import io
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from deroman.cli import main
from deroman.flows.store import Store
from deroman.flows.store.forgetting import forget_author, forget_older
from deroman.models.errors import DeromanError
from deroman.normalize.formats.posts import POSTS
from tests.flows.posts import contents, make_posts, rows, write_posts


def files_naming(store, name):
    def text(path, data):
        is_table = path.endswith(".parquet")
        return str(pq.read_table(io.BytesIO(data)).to_pylist() if is_table else data)

    return [path for path, data in contents(store).items() if name in text(path, data)]


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days)).isoformat()


def test_an_author_leaves_every_file_and_stays_out(tmp_path, store, run_on):
    broken = ['{"author": "masha", "text": "obor', '{"author": "mashas", "text": "obor']
    posts = [*make_posts(60), *make_posts(10, 60, author="masha"), broken[0]]
    path = write_posts(tmp_path / "chat.jsonl", [*posts, broken[1].replace("mashas", "ivan")])
    run_on(path)
    others = [row for row in rows(store) if row["author"] != "masha"]
    opened = Store(store)
    waiting = make_posts(1, 70, author="masha") + make_posts(1, 71)
    opened.add_to_inbox("chat.jsonl", pa.Table.from_pylist(waiting, POSTS))
    opened.write_bytes("work/read-0/done.json", b"masha")
    folders = {name.split("/")[0] for name in files_naming(store, "masha")}
    assert folders == {"raw", "normalized", "habits", "set-aside", "inbox", "work"}

    result = CliRunner().invoke(main, ["forget", "--store", str(store), "--author", "masha"])
    assert "Removed 11 posts (chat.jsonl 11) and 1 set-aside record." in result.output
    assert files_naming(store, "masha") == []
    assert rows(store) == others
    assert len(rows(store, "set-aside")) == 1

    path.touch()
    summary = run_on(path, write_posts(tmp_path / "tonight.jsonl", posts[58:]))
    assert (summary.written, summary.repeated, summary.unwanted) == (3, 60, 20)
    assert summary.read == summary.written + summary.repeated + summary.set_aside
    assert files_naming(store, "masha") == []


def test_a_name_in_two_sources_is_two_authors(tmp_path, store, run_on):
    paths = [
        write_posts(tmp_path / name, make_posts(4, authors=2)) for name in ("a.jsonl", "b.jsonl")
    ]
    run_on(*paths)
    before = contents(store)
    with pytest.raises(DeromanError, match=r"several sources \(a.jsonl, b.jsonl\)"):
        forget_author(Store(store), "user0")
    with pytest.raises(DeromanError, match="no source 'c'"):
        forget_author(Store(store), "user0", "c")
    assert contents(store) == before

    assert forget_author(Store(store), "user0", "a.jsonl").by_source == {"a.jsonl": 2}
    assert forget_author(Store(store), "user1", all_sources=True).posts == 4
    summary = run_on(*(write_posts(path, make_posts(6, authors=2)) for path in paths))
    assert [(row["source"], row["id"]) for row in rows(store)] == [("b.jsonl", n) for n in "024"]
    assert summary.stored == 3


def test_old_posts_go_by_command_and_by_keep_days(tmp_path, store, run_on):
    posts = [
        {"id": age, "author": f"user{age}", "text": "privet", "created_at": days_ago(age)}
        for age in (1, 20, 40)
    ]
    posts.append({"id": "undated", "text": "privet"})
    kept, aging = (write_posts(tmp_path / name, posts) for name in ("kept.jsonl", "aging.jsonl"))
    run_on(kept, aging)

    def left(folder, column):
        return [row[column] for row in rows(store, folder) if row["source"] == "aging.jsonl"]

    assert forget_older(Store(store), "aging.jsonl", 30).posts == 1
    assert left("normalized", "id") == ["1", "20", "undated"]
    aging.touch()
    summary = run_on(aging, keep_days={"aging.jsonl": 10})
    assert (summary.written, summary.unwanted, summary.expired, summary.stored) == (0, 2, 1, 6)
    assert left("raw", "id") == left("normalized", "id") == ["1", "undated"]
    assert set(left("habits", "author")) == {"user1"}

    assert run_on(keep_days={"aging.jsonl": 0}).expired == 2
    assert len(rows(store)) == 4


def test_forgetting_needs_a_store(tmp_path):
    result = CliRunner().invoke(main, ["forget", "--store", str(tmp_path / "no"), "--author", "a"])
    assert result.exit_code == 1
    assert "there is no store" in result.output
    assert not (tmp_path / "no").exists()
