import io
import json
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from deroman.cli import main
from deroman.flows.run import Input
from deroman.flows.store import Store
from deroman.flows.store.forgetting import forget_author, forget_older
from deroman.models.errors import DeromanError
from deroman.normalize.formats.posts import POSTS
from deroman.normalize.options import Options
from tests.flows.posts import contents, make_posts, rows, telegram, write, write_posts

pytestmark = pytest.mark.usefixtures("inline")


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
    assert (summary.written, summary.repeated, summary.unwanted) == (1, 62, 20)
    assert summary.read == summary.written + summary.repeated + summary.set_aside
    assert files_naming(store, "masha") == []


def test_a_name_in_two_sources_is_two_authors(tmp_path, store, run_on):
    paths = [
        write_posts(tmp_path / name, make_posts(4, authors=2)) for name in ("a.jsonl", "b.jsonl")
    ]
    inputs = [Input(path, path.name, Options("ru")) for path in paths]
    run_on(*inputs)
    before = contents(store)
    with pytest.raises(DeromanError, match=r"several sources: .* in a.jsonl.* in b.jsonl"):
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
    run_on(kept, Input(aging, aging.name, Options("ru")))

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


def forget(store, *arguments):
    return CliRunner().invoke(main, ["forget", "--store", str(store), *arguments])


def test_namesakes_are_listed_and_an_id_stays_out_under_any_name(tmp_path, store, run_on):
    said = [(1, "user1", "Саша", "privet"), (2, "user2", "Саша", "da")]
    run_on(path := telegram(tmp_path / "result.json", said))
    result = forget(store, "--author", "САША", "--all-sources")
    assert result.exit_code == 1
    assert "user1 (Саша; 1 post in result.json), user2 (Саша;" in result.output

    assert forget(store, "--author", "USER1").exit_code == 0
    run_on(telegram(path, [*said, (3, "user1", "Alex", "ya tut"), (4, "user2", "Саша", "ok")]))
    assert [row["author"] for row in rows(store)] == ["user2"] * 2

    assert forget(store, "--author", "саша").exit_code == 0
    run_on(telegram(path, [(5, "user2", "Shura", "ya tut"), (6, "user3", "Саша", "ya drugoy")]))
    assert [row["author"] for row in rows(store)] == ["user3"]


@pytest.mark.parametrize("typed", ["zoe\u0308 li", " ZOË  LI", "@Zoe_90", "７７"])
def test_a_person_goes_by_name_handle_or_id_in_any_form(tmp_path, store, run_on, typed):
    zoe = {"author": "Zoë\u00a0Li\u200e", "username": "zoe_90", "user_id": 77, "text": "privet"}
    earlier = {"author": "zoe_90", "text": "bez nomera"}
    run_on(write_posts(tmp_path / "chat.jsonl", [zoe, earlier, *make_posts(1)]))
    assert forget_author(Store(store), typed).posts == 2


def test_nobody_is_forgotten_by_a_mistyped_name(tmp_path, store, run_on):
    run_on(path := write_posts(tmp_path / "chat.jsonl", make_posts(1, author="Masha")))
    before = contents(store)
    result = forget(store, "--author", "marsha")
    assert (result.exit_code, contents(store)) == (1, before)
    assert "close to it: Masha" in result.output
    assert "taken in again" not in result.output

    assert forget(store, "--author", "marsha", "--unseen").exit_code == 0
    assert run_on(write_posts(path, make_posts(1, 1, author="MARSHA", author_id=5))).unwanted == 1
    assert run_on(write_posts(path, make_posts(1, 2, author="M", author_id=5))).unwanted == 1


def test_no_name_or_quote_is_left_in_other_posts_now_or_later(tmp_path, store, run_on):
    secret, later = "zavtra ya uvolnyayus s etoy raboty", "eto moy noviy adres doma"
    extras = [
        {"chat": "Chat with MASHA Orlova", "likes": 3},
        {"reply_to": {"author": "Masha Orlova", "text": "nikogda ne hranilos"}, "likes": 3},
        {"reply_to": f"> {secret[:26]}…", "likes": 3},
        {"quoted_text": "ladno", "reactions": {"masha_o": "+"}, "likes": 3},
        {"label": "ladno", "title": "zavtra ya doma", "likes": 3},
    ]
    masha = {"author": "Masha Orlova", "username": "masha_o"}
    posts = [masha | {"id": text, "text": text} for text in (secret, "ladno")]
    posts += [post | extra for post, extra in zip(make_posts(5), extras, strict=True)]
    run_on(path := write_posts(tmp_path / "chat.jsonl", posts))
    assert forget_author(Store(store), "masha_o").scrubbed == 4

    again = [post | {"id": f"2{post['id']}"} for post in posts[2:]]
    new = [masha | {"id": "new", "text": later}, make_posts(1, 9, reply_to=later)[0]]
    run_on(write_posts(path, posts + again + new))
    for words in ("asha", "MASHA", "uvolnyayus", "hranilos", "adres"):
        assert files_naming(store, words) == []
    kept = [json.loads(row["extra"]) for row in rows(store) if row["id"] != "9"]
    assert [extra["likes"] for extra in kept] == [3] * 10
    assert kept.count(extras[-1]) == 2
    assert [extra["quoted_text"] for extra in kept if "quoted_text" in extra] == [None] * 2


def test_a_forgotten_contact_stays_out_of_an_export_that_renames_them(tmp_path, store, run_on):
    def export(name, count):
        lines = (
            f"14/03/2024, 09:0{n} - {('Gleb', name)[n % 2]}: nomer {n}\n" for n in range(count)
        )
        return write(tmp_path / f"{count}.txt", "".join(lines))

    run_on(export("+7 916 000-00-00", 4))
    forget_author(Store(store), "+7 916 000-00-00", "4.txt")
    run_on(export("Vera", 8))
    assert [(row["source"], row["author"]) for row in rows(store)] == [("4.txt", "Gleb")] * 4


def test_removing_old_posts_is_not_undone_by_a_changed_file(tmp_path, store, run_on):
    posts = [{"text": "staroe", "created_at": days_ago(40)}, {"text": "bez daty"}]
    run_on(path := write_posts(tmp_path / "chat.jsonl", posts))
    assert forget_older(Store(store), "chat.jsonl", 0).posts == 2
    more = [{"text": "eshe staree", "created_at": days_ago(50)}, {"text": "bez daty"}]
    summary = run_on(write_posts(path, posts + more))
    assert (summary.unwanted, [row["text"] for row in rows(store)]) == (3, ["bez daty"])


def test_a_correction_goes_with_its_post(tmp_path, store, run_on):
    posts = make_posts(3, created_at="2024-03-14T09:00:00Z")
    run_on(path := write_posts(tmp_path / "chat.jsonl", posts))
    keys = [row["key"] for row in rows(store, "raw")]
    Store(store).write_table(
        "corrections/a.parquet", pa.table({"key": pa.array(keys, pa.binary(16))})
    )
    forget_author(Store(store), "user0")
    run_on(write_posts(path, [posts[1] | {"text": "ispravleno"}, posts[2], posts[0]]))
    assert pq.read_table(store / "corrections")["key"].to_pylist() == keys[2:]


def test_a_crawled_post_is_the_same_once_its_author_has_an_id(store, run_on):
    post = {"id": "1", "author": "vera@host", "text": "privet"}
    with (opened := Store(store)).lock():
        opened.add_to_inbox("toots", pa.Table.from_pylist([post], POSTS))
        run_on(into=opened)
        later = [post | {"author": "https://host/1", "handle": "vera@host", "id": n} for n in "12"]
        schema = POSTS.append(pa.field("handle", pa.string()))
        opened.add_to_inbox("toots", pa.Table.from_pylist(later, schema))
        assert run_on(into=opened).written == 1
    assert forget_author(opened, "vera@host").posts == 2
