from collections import Counter, defaultdict
from datetime import UTC, date, datetime

import pytest

from deroman.flows.publish.dataset import exporting, pairing
from deroman.flows.store import Store
from deroman.flows.store.locking import StoreBusy
from deroman.models.errors import DeromanError
from tests.flows.posts import contents
from tests.flows.publish.stores import add_posts, many, post, published, sentence


@pytest.fixture
def small_jobs(monkeypatch):
    """Make a few hundred posts take the paths that millions do."""
    monkeypatch.setattr(exporting, "JOB_BYTES", 30_000)
    monkeypatch.setattr(pairing, "JOB_HASHES", 400)


def spam(count, first=0):
    return [
        post(f"{sentence('spam', 20)} {n}", f" https://example.org/{n}", author=f"bot{n}")
        for n in range(first, first + count)
    ]


def test_nothing_published_leads_back_to_a_person(store, out, export_to):
    tail = " @gleb_x vera@example.org https://example.org/vera +7 916 123-45-67"
    add_posts(store, [post("privet", tail, id="wall1_2", extra='{"city":"Riga"}')])
    export_to(shares=(100, 0, 0))
    (row,) = published(out)
    assert row.pop("pack").startswith("ru-")
    assert row == {
        "text": "privet <user> <email> <url> <phone>",
        "native": "привет <user> <email> <url> <phone>",
        "lang": "ru",
        "confidence": pytest.approx(0.9),
        "author": "user-1bcebdefd4c2f23d",
        "source": "forum",
        "date": date(2024, 3, 14),
        "verified": False,
        "split": "train",
    }
    assert sorted(contents(out)) == ["README.md", "data/train-00000.parquet"]
    assert not contents(store, "work")


def test_each_filter_removes_and_counts_its_own(store, out, export_to):
    def on(day, hour):
        return {"created_at": datetime(2024, 3, day, hour, tzinfo=UTC)}

    failing = {
        "from another source": {"source": "blog"},
        "not romanized": {"lang": None},
        "not in ru, aeb": {"lang": "arz"},
        "without a date": {"created_at": None},
        "before 2024-03-10": on(9, 23),
        "after 2024-03-20": on(21, 0),
        "under 3 words": {"text": "da  net"},
        "over 10 words": {"text": sentence(0, 11)},
        "confidence under 0.9": {"confidence": 0.89},
    }
    passing = [on(10, 0), on(20, 23), {"text": "da\nnet da"}, {"lang": "aeb"}]
    changes = [*failing.values(), *passing]
    add_posts(store, [post(sentence(n)) | change for n, change in enumerate(changes)], parts=2)
    outcome = export_to(
        langs=("russian", "aeb"),
        sources=("forum",),
        since=date(2024, 3, 10),
        until=date(2024, 3, 20),
        min_words=3,
        max_words=10,
        min_confidence=0.9,
    )
    assert +outcome.removed == dict.fromkeys(failing, 1)
    assert outcome.kept == len(published(out)) == len(passing)


def test_chats_are_counted_and_left_out_unless_named(store, tmp_path, export_to):
    name = "Chat with Abu Ali.txt"
    message = post("@abu ali privet", native="@abu али привет", source=name, from_chat=True)
    add_posts(store, [*many(3), message, post("da", source=name, from_chat=True, author="Abu Ali")])

    outcome = export_to(tmp_path / "without")
    assert +outcome.removed == {"from a chat that was not named": 2}
    assert "--include-chat" in str(outcome)
    assert export_to(tmp_path / "with", chats=(name,)).kept == 5
    assert export_to(tmp_path / "only", sources=(name,)).kept == 2
    assert {row["native"] for row in published(tmp_path / "only")} == {"<user> привет", "да"}
    for folder in (tmp_path / "without", tmp_path / "with"):
        assert "Abu" not in str(published(folder)) + (folder / "README.md").read_text("utf-8")


def test_the_oldest_of_copies_stays(store, out, export_to):
    original = post("kupi slona", " @vera", created_at=datetime(2020, 1, 1, tzinfo=UTC))
    copies = [post("kupi slona", " @vera"), post("Kupi slona!", " @gleb https://example.org")]
    add_posts(store, [*copies, original, *spam(20), post("ne kupi slona")], parts=3)
    outcome = export_to()
    assert +outcome.removed == {"exact duplicates": 1, "near duplicates": 1 + 19}
    days = {row["text"]: row["date"] for row in published(out)}
    assert (len(days), days["kupi slona <user>"]) == (3, date(2020, 1, 1))


def test_splits_share_nothing_and_posts_stay_put(store, tmp_path, export_to):
    add_posts(store, [*many(300), *many(100, 300, author=None), *spam(10)], parts=4)
    export_to(tmp_path / "before")
    older = {"created_at": datetime(2001, 1, 1, tzinfo=UTC), "source": "archive"}
    copies = [copy | older for copy in (*many(400, authors=7), *spam(10, 10))]
    add_posts(store, [*copies, *many(200, 400, source="blog")], parts=4)
    export_to(tmp_path / "after")

    before, after = (published(tmp_path / name) for name in ("before", "after"))
    assert (len(before), len(after)) == (401, 601)
    assert all(row in after for row in before)
    assert len({row["text"] for row in after}) == len(after)
    writers = {sentence(n): n % 60 for n in (*range(300), *range(400, 600))}
    splits = defaultdict(set)
    for row in after:
        splits[writers.get(row["text"])].add(row["split"])
    assert len(splits.pop(None)) == 3  # posts with no author are dealt one by one
    assert all(len(found) == 1 for found in splits.values())
    assert 0.65 < Counter(row["split"] for row in after)["train"] / len(after) < 0.95


@pytest.mark.slow
def test_the_result_does_not_depend_on_how_the_work_is_cut(store, tmp_path, export_to, request):
    add_posts(store, [*many(400), *many(50, authors=3), *spam(50)], parts=6)
    whole = export_to(tmp_path / "whole")
    request.getfixturevalue("small_jobs")
    cut = export_to(tmp_path / "cut")
    assert len(list(tmp_path.glob("cut/data/train-*"))) > 2
    assert cut.removed == whole.removed
    assert whole.kept == 401
    assert sorted(map(str, published(tmp_path / "cut"))) == sorted(
        map(str, published(tmp_path / "whole"))
    )


def test_an_export_is_replaced_only_by_force_and_then_wholly(store, out, export_to):
    add_posts(store, many(100))
    export_to(format="jsonl")
    (out / "notes.txt").write_text("mine")
    with pytest.raises(DeromanError, match="--force"):
        export_to()
    export_to(force=True, shares=(100, 0, 0))
    assert sorted(contents(out)) == ["README.md", "data/train-00000.parquet", "notes.txt"]


@pytest.mark.usefixtures("inline")
def test_an_export_needs_the_lock_and_clears_what_an_interrupted_one_left(store, export_to):
    opened = add_posts(store, many(5))
    opened.write_bytes("work/export_prepare-1/posts.parquet", b"")
    with opened.lock(), pytest.raises(StoreBusy):
        export_to()
    assert export_to().kept == 5
    assert not contents(store, "work")


def test_an_interrupted_runs_work_is_left_alone(store, export_to):
    add_posts(store, many(5)).write_bytes("work/decode-1/done.json", b"{}")
    export_to()
    assert list(contents(store, "work")) == ["work/decode-1/done.json"]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"min_confidence": 0.95}, r"no post is left.*confidence under 0\.95: 5"),
        ({"sources": ("froum",)}, "no source 'froum'; it has forum"),
        ({"langs": ("klingon",)}, "unknown language"),
        ({"shares": (50, 10, 10)}, "add up to 100"),
        ({"since": date(2024, 2, 1), "until": date(2024, 1, 1)}, "after --until"),
        ({"review": 10**6}, "at most 20,000"),
    ],
)
def test_a_hopeless_choice_is_an_error_and_writes_nothing(store, out, export_to, choices, message):
    add_posts(store, many(5))
    with pytest.raises(DeromanError, match=message):
        export_to(**choices)
    assert not out.exists()
    assert not contents(store, "work")


@pytest.mark.parametrize(
    ("place", "message"),
    [(".", "holds the store"), ("store/normalized/x", "inside"), ("x.parquet", "is a folder")],
)
def test_a_harmful_or_mistaken_output_is_refused(store, tmp_path, export_to, place, message):
    add_posts(store, many(5))
    with pytest.raises(DeromanError, match=message):
        export_to(tmp_path / place, force=True)


def test_a_missing_or_empty_store_is_an_error(store, export_to):
    with pytest.raises(DeromanError, match="there is no store"):
        export_to()
    assert not store.exists()
    with Store(store).lock():
        pass
    with pytest.raises(DeromanError, match="no converted posts"):
        export_to()
