"""One row for each post, however its file grows, moves or is read."""

import gzip
import json
from collections import Counter
from datetime import UTC, datetime

import pytest

from deroman.flows.run import Input
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.options import Options
from tests.flows.posts import rows, telegram, write, write_posts

pytestmark = pytest.mark.usefixtures("inline")


def said(store, *columns):
    found = [tuple(row[name] for name in columns or ["text"]) for row in rows(store)]
    return sorted((row[0] if len(row) == 1 else row for row in found), key=str)


def whatsapp(first, end, names=("Vera", "Gleb"), word="soobshenie"):
    return "".join(
        f"14/03/2024, 09:{n:02} - {names[n % 2]}: {word} {n}\n" for n in range(first, end)
    )


def read_as(path, **options):
    return Input(path, options=Options("ru"), read_options=ReadOptions(**options))


def test_times_are_filled_in_once_the_order_of_day_and_month_is_settled(tmp_path, store, run_on):
    start = "03/04/2024, 09:05 - Vera: privet\n05/04/2024, 10:00 - Gleb: da\n"
    run_on(write(tmp_path / "chat.txt", start))
    assert said(store, "created_at") == [None, None]
    before = {(row["id"], row["key"]) for row in rows(store, "raw")}

    summary = run_on(write(tmp_path / "chat.txt", f"{start}14/04/2024, 11:00 - Gleb: da\n"))
    assert (summary.written, summary.repeated, summary.updated) == (1, 2, 2)
    assert sorted(time.day for time in said(store, "created_at")) == [3, 5, 14]
    assert before < {(row["id"], row["key"]) for row in rows(store, "raw")}


def test_another_time_zone_moves_the_rows_it_has(tmp_path, store, run_on):
    run_on(path := write(tmp_path / "chat.txt", whatsapp(0, 1)))
    run_on(read_as(path, timezone="Europe/Moscow"))
    assert said(store, "created_at") == [datetime(2024, 3, 14, 6, tzinfo=UTC)]


def test_other_columns_replace_the_rows_of_every_version_of_a_file(tmp_path, store, run_on):
    lines = ["misha,a,privet\n", "sveta,b,kak dela\n", "sveta,c,kak dela\n", "ivan,d,poka\n"]
    path = tmp_path / "k.csv"
    run_on(write(path, "name,title,text\n" + "".join(lines[:3])))
    run_on(write(path, "name,title,text\n" + "".join(reversed(lines))))
    ids = said(store, "id")

    run_on(read_as(path, author_column="name"), rebuild=True)
    assert said(store, "author") == ["ivan", "misha", "sveta", "sveta"]
    assert said(store, "id") == ids
    assert {row["author"] for row in rows(store, "habits")} == {"ivan", "misha", "sveta"}

    assert run_on(read_as(path, text_column="title")).superseded == 4
    assert said(store, "author", "text") == [(None, title) for title in "abcd"]


def test_a_chat_that_was_taken_for_text_is_replaced(tmp_path, store, run_on):
    run_on(read_as(path := write(tmp_path / "chat.txt", whatsapp(0, 3)), format="text"))
    run_on(path)
    assert said(store) == [f"soobshenie {n}" for n in range(3)]


@pytest.mark.parametrize("names", [("01.csv", "02.csv"), ("g=1/part.csv", "g=2/part.csv")])
@pytest.mark.parametrize("first_is_cleared_away", [False, True])
def test_equal_undated_posts_in_two_files_are_two(
    tmp_path, store, run_on, names, first_is_cleared_away
):
    first = write(tmp_path / "daily" / names[0], "text\ndobroe utro\n")
    run_on(tmp_path / "daily")
    second = write(tmp_path / "daily" / names[1], first.read_text())
    if first_is_cleared_away:
        first.unlink()
    run_on(tmp_path / "daily")
    second.touch()
    assert run_on(tmp_path / "daily").written == 0
    assert len(set(said(store, "id"))) == 2


def test_restarted_ids_on_other_days_are_other_posts(tmp_path, store, run_on):
    for day in (1, 2):
        write(tmp_path / "daily" / f"{day}.csv", f"id,date,text\n1,2024-03-0{day},dobroe utro\n")
    assert run_on(tmp_path / "daily").written == 2


def test_dumps_of_one_source_share_their_posts(tmp_path, store, run_on):
    posts = [{"id": n, "author": "a", "text": f"privet {n}"} for n in range(9)]
    write_posts(tmp_path / "dumps" / "even.jsonl", posts[::2])
    write_posts(
        tmp_path / "dumps" / "thirds.jsonl", [p | {"date": "2024-03-14"} for p in posts[::3]]
    )
    assert run_on(tmp_path / "dumps").written == 6


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    "other",
    [
        whatsapp(0, 1) + whatsapp(1, 4, word="drugoe"),
        whatsapp(0, 4, names=("Vera", "Misha")),
        whatsapp(4, 8),
    ],
)
def test_two_chats_of_one_name_are_two_sources(tmp_path, store, run_on, together, other):
    paths = write(tmp_path / "a/_chat.txt", whatsapp(0, 4)), write(tmp_path / "b/_chat.txt", other)
    for some in [paths] if together else zip(paths):
        run_on(*some)
    assert said(store, "source") == ["_chat.txt"] * 4 + ["b/_chat.txt"] * 4


def test_two_chats_unpacked_in_turn_at_one_path_are_two_sources(tmp_path, store, run_on):
    for end in (3, 4):
        for word in ("odno", "drugoe"):
            run_on(write(tmp_path / "a/_chat.txt", whatsapp(0, end, word=word)))
    run_on(write(tmp_path / "a/_chat.txt", whatsapp(20, 21, word="drugoe")))
    sources = Counter((source, text.split()[0]) for source, text in said(store, "source", "text"))
    assert sources == {("_chat.txt", "odno"): 4, ("a/_chat.txt", "drugoe"): 5}


def test_a_message_sent_to_two_chats_of_one_folder_is_in_both(tmp_path, store, run_on):
    for word in ("odno", "drugoe"):
        write(tmp_path / "chats" / f"{word}.txt", whatsapp(0, 1) + whatsapp(1, 3, word=word))
    assert run_on(tmp_path / "chats").written == 6


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    ("later", "count"),
    [
        (whatsapp(10, 16), 6),
        (whatsapp(10, 18), 8),
        (whatsapp(15, 30), 20),
        (whatsapp(0, 12), 16),
        (whatsapp(12, 14), 6),
        (whatsapp(10, 12) + whatsapp(13, 18), 8),
        (whatsapp(10, 18, names=("Vera Lapina", "Gleb")), 8),
        (whatsapp(10, 18).replace("14/03/2024", "3/14/24"), 8),
    ],
    ids=["copy", "longer", "cut", "older", "inside", "deleted", "renamed contact", "other locale"],
)
def test_another_export_of_a_chat_joins_its_source(tmp_path, store, run_on, together, later, count):
    paths = write(tmp_path / "chat.txt", whatsapp(10, 16)), write(tmp_path / "chat (1).txt", later)
    for some in [paths] if together else zip(paths):
        run_on(*some)
    assert said(store, "source") == ["chat.txt"] * count
    assert len(set(said(store, "author"))) == 2
    for path in paths:
        path.touch()
    assert run_on(*paths).stored == count


def test_a_stated_source_keeps_a_copy_apart(tmp_path, store, run_on):
    run_on(path := write(tmp_path / "chat.txt", whatsapp(0, 2)))
    run_on(Input(path, "copy", Options("ru")))
    assert said(store, "source") == ["chat.txt", "chat.txt", "copy", "copy"]
    run_on(Input(write(path, whatsapp(0, 3)), "chat.txt", Options("ru")), path)
    assert said(store, "source") == ["chat.txt"] * 3 + ["copy"] * 3


def test_an_export_that_spans_two_sources_adds_only_what_neither_has(tmp_path, store, run_on):
    run_on(write(tmp_path / "a.txt", whatsapp(0, 4)), write(tmp_path / "b.txt", whatsapp(6, 9)))
    assert run_on(write(tmp_path / "all.txt", whatsapp(0, 9))).written == 2
    assert run_on(write(tmp_path / "all.txt", whatsapp(0, 10))).written == 1


def test_a_chats_own_id_settles_its_source_and_an_edit_replaces_its_post(tmp_path, store, run_on):
    first = [(1, "user1", "Sasha", "privet"), (2, "user2", "Sasha", "da")]
    run_on(telegram(tmp_path / "march/result.json", first))
    run_on(telegram(tmp_path / "april/result.json", [(3, "user1", "Alex", "poka")]))
    run_on(telegram(tmp_path / "other/result.json", first, chat=2))
    run_on(telegram(tmp_path / "may/result.json", [(2, "user2", "Sasha", "net")]))
    assert said(store, "source", "author", "author_name", "text") == [
        ("other/result.json", "user1", "Sasha", "privet"),
        ("other/result.json", "user2", "Sasha", "da"),
        ("result.json", "user1", "Alex", "poka"),
        ("result.json", "user1", "Sasha", "privet"),
        ("result.json", "user2", "Sasha", "net"),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.txt", "privet\nkak dela\nkak\n"),
        ("log.csv", 'text,author\nprivet,a\n"kak\ndela",boris\nkak,c\n'),
        ("log.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in ("da", "da net"))),
        ("chat.txt", whatsapp(0, 2) + "vtoraya stroka\n" + whatsapp(2, 3)),
    ],
)
def test_a_log_read_at_any_moment_ends_as_if_read_once(tmp_path, store, run_on, name, content):
    path = tmp_path / name
    for end in [*range(content.index("\n") + 2, len(content), 5), len(content)]:
        run_on(write(path, content[:end]))
    run_on(path, into=tmp_path / "once")
    assert rows(store) and said(store, "author", "text") == said(
        tmp_path / "once", "author", "text"
    )
    assert not any(rows(store, folder.name) for folder in store.glob("set-aside"))


def test_a_rotated_log_keeps_its_old_posts_and_adds_equal_new_ones(tmp_path, store, run_on):
    log = write(tmp_path / "logs" / "today.txt", "privet\nkak dela\nda\n")
    run_on(log.parent)
    write(log, log.read_text() + "poka\n").rename(log.with_name("yesterday.txt"))
    write(log, "privet\nda\n")
    assert run_on(log.parent).written == 3
    assert not run_on(write(log, "").parent).failed
    assert run_on(write(log, "privet\nnet\nspasibo\n").parent).written == 3
    assert run_on(write(log, "privet\nda\nopyat\n").parent).written == 3
    log.with_name("today.txt.gz").write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()
    assert run_on(log.parent).written == 0


@pytest.mark.parametrize(
    ("edited", "new"),
    [("a b c d e f", 0), ("f e d c b a", 0), ("x a b d e f", 1), ("e f a x y z w", 5)],
    ids=["same", "sorted", "edited", "cut at its start"],
)
def test_an_undated_file_may_be_edited(tmp_path, run_on, edited, new):
    run_on(path := write(tmp_path / "notes.txt", "\n".join("abcdef")))
    assert run_on(write(path, "\r\n".join(edited.split()) + "\r\n")).written == new


def test_a_moved_folder_and_a_file_of_it_add_nothing(tmp_path, store, run_on):
    for day in range(12):
        write(tmp_path / "daily" / f"{day}.csv", "text\ndobroe utro\n")
    run_on(tmp_path / "daily")
    moved = (tmp_path / "daily").rename(tmp_path / "archive")
    run_on(moved, moved / "3.csv")
    run_on(write(moved / "12.csv", "text\ndobroe utro\n").parent)
    assert said(store, "source") == ["daily"] * 13
