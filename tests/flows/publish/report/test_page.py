import json
import re

import pyarrow as pa
import pytest

from deroman.crawler.checkpoints import Checkpoint, Listing
from deroman.crawler.state_store import CHECKPOINT
from deroman.flows.crawling.state import CrawlState
from deroman.flows.store import Store
from deroman.flows.store.forgetting import forget_author, forget_older
from deroman.models.errors import DeromanError
from deroman.normalize.formats.posts import POSTS
from tests.flows.posts import make_posts, write, write_posts
from tests.flows.publish.stores import add_posts, many, post, published

MARKUP = "<svg/onload=x>$\\o$"


def words(selector):
    return " ".join(" ".join(selector.css("::text").getall()).split())


def test_a_real_run_is_exported_and_reported(store, out, tmp_path, run_on, export_to, reported):
    phrases = [
        "o{0}en horosho",
        "{0}to ty ho{0}esh",
        "po{0}emu ni{0}ego",
        "kone{0}no, {0}erez {0}as",
    ]
    posts = [
        {"author": author, "text": phrase.format(ch) + " @gleb", "created_at": "2024-03-14"}
        for author, ch in (("Vera", "4"), ("Oleg", "4"), ("Nina", "ch"))
        for phrase in phrases
    ]
    summary = run_on(write_posts(tmp_path / "forum.jsonl", [*posts, "{broken vera@example.org"]))
    page = reported()
    export_to()

    rows = published(out)
    assert ("o4en horosho <user>", "очень хорошо <user>") in {
        (r["text"], r["native"]) for r in rows
    }
    assert words(page.css("#totals")) == "12 posts: 12 in Russian, 0 left alone."
    assert "2024-03-14" in words(page.css("#time svg"))
    assert "forum.jsonl 1" in words(page.css("#set-aside"))
    assert page.css("#set-aside td.number::text").getall() == [str(summary.set_aside)]
    assert "run 1: ru" in words(page.css("#fits .legend"))
    assert re.search(
        r"ч \d+ (4 6\d /\d+ ch 3\d|ch 3\d /\d+ 4 6\d) /", words(page.css(".spellings"))
    )
    assert "By shape ч 4" in words(page.css(".alphabets"))
    assert "ч 4 : 2; ch : 1" in words(page.css(".authors .habits"))
    assert {row["author"] for row in rows} <= set(page.css(".authors .heat th::text").getall())
    assert not any(name in page.get() for name in ("Vera", "gleb", "vera@"))


def test_whatever_users_wrote_stays_text(store, reported):
    opened = add_posts(store, [post("privet ", MARKUP, source=f"_{MARKUP}")])
    checkpoint = Checkpoint(listings={MARKUP: Listing(requests=4, kept=10)})
    CrawlState(opened, "vk", "vk").write(CHECKPOINT, checkpoint.model_dump_json().encode())
    page = reported()
    assert not page.css("[onload], script")
    for place in ("#time .legend", "#queries svg", "td.text", "td.native"):
        assert MARKUP in "".join(page.css(f"{place} ::text").getall())
    assert f"{MARKUP} vk 4 10 2.5" in words(page.css("#queries table"))


def test_chats_are_quoted_only_if_named(store, reported):
    name = "Chat with Vera.txt"
    add_posts(store, [post("sekret", source=name, from_chat=True), post("privet")])
    page = reported()
    assert "sekret" not in words(page) and "Vera" not in page.get()
    assert "chats: 1." in words(page.css("#chats"))
    page = reported(named_chats=[name])
    assert "sekret" in words(page.css("td.text")) and "Vera" not in page.get()


def test_samples_span_the_confidences(store, reported):
    posts = [each | {"confidence": n / 100} for n, each in enumerate(many(101))]
    add_posts(store, posts, parts=3)
    shown = reported().css(".samples td.number::text").getall()
    assert (len(shown), shown[0], shown[-1], shown) == (8, "0.00", "1.00", sorted(shown))


def test_a_store_with_no_dates_and_nothing_romanized_has_a_page(store, reported):
    add_posts(store, [post("hello", lang=None, created_at=None, confidence=None)])
    text = words(reported())
    assert "Without a date, and not drawn: 1." in text and "No post was converted." in text


def test_a_pack_that_is_gone_costs_only_its_priors_and_marks(store, reported):
    add_posts(store, many(2))
    manifest = json.loads((store / "store.json").read_text())
    manifest["options"][0]["lang"] = str(store / "gone")
    (store / "store.json").write_text(json.dumps(manifest))
    assert len(reported().css("td.native")) == 2


def test_an_empty_store_is_an_error(store, page, reported):
    with Store(store).lock(), pytest.raises(DeromanError, match="no converted posts"):
        reported()
    assert not page.exists()


def test_private_source_names_and_queries_are_not_shown(store, reported):
    name = "gleb@mail.ru.csv"
    opened = add_posts(store, [post("privet", source=name)])
    checkpoint = Checkpoint(listings={"@gleb": Listing(requests=4, kept=10)})
    CrawlState(opened, name, name).write(CHECKPOINT, checkpoint.model_dump_json().encode())
    page = reported()
    assert "gleb" not in page.get()
    assert "<user> source-" in words(page.css("#queries table"))


def test_a_store_that_cannot_be_written_has_a_page(store, reported):
    add_posts(store, many(2)).delete_folder("keys")
    (store / "keys").touch()  # not even root can make the key now
    assert len(reported().css("td.native")) == 2


@pytest.mark.usefixtures("inline")
def test_the_status_is_shown_without_private_names(store, tmp_path, run_on, reported):
    good = write_posts(tmp_path / "forum.jsonl", [{"text": "privet kak dela"}])
    private = write_posts(tmp_path / "gleb@mail.ru.jsonl", [{"text": "vse horosho"}])
    broken = tmp_path / "Chat with Nina Zorina.zip"
    broken.write_bytes(b"PK\3\4 cut short")
    assert run_on(good, private, broken).failed
    page = reported()
    status = words(page.css("#status"))
    assert "Attention: the last run failed: <file>" in status
    assert "Posts: 2 converted" in status and "forum.jsonl 1 20" in status
    assert re.search(r"source-\w+ 1 20", status) and re.search(r"ru-\w+ 2 yes", status)
    assert not any(name in page.get() for name in ("gleb", "Zorina", tmp_path.name))


@pytest.mark.usefixtures("inline")
def test_forgotten_and_old_posts_are_set_aside_once_each(store, tmp_path, run_on, reported):
    posts = [*make_posts(4, authors=2), *make_posts(3, 4, author="old", created_at="2001-01-01")]
    path = write_posts(tmp_path / "forum.jsonl", posts)
    with (opened := Store(store)).lock():
        opened.add_to_inbox("vk", pa.Table.from_pylist(make_posts(6, 10, authors=2), POSTS))
    run_on(path, keep_days={"forum.jsonl": 30})
    forget_author(opened, "user0", all_sources=True)
    forget_older(opened, "vk", 0)
    for _ in range(2):
        run_on(write_posts(path, [*posts, *make_posts(2, 20, author="user0")]))
    assert {words(row) for row in reported().css("#set-aside tr")[1:]} == {
        "by a forgotten person forum.jsonl 4",
        "too old to keep forum.jsonl 3",
        "by a forgotten person vk 3",
        "too old to keep vk 3",
    }


@pytest.mark.usefixtures("inline")
def test_a_chat_whose_messages_are_gone_is_not_named(store, tmp_path, run_on, reported):
    chat = write(tmp_path / "Chat with Zorina.txt", "14/03/2024, 09:05 - Zorina: privet\n")
    run_on(chat, write_posts(tmp_path / "forum.jsonl", make_posts(1)))
    forget_older(Store(store), chat.name, 0)
    page = reported()
    assert "too old to keep chats 1" in words(page.css("#set-aside"))
    assert "Zorina" not in page.get()
