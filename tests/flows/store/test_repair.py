import shutil
from pathlib import Path

import pytest

from deroman.flows.store import Store
from deroman.flows.store.forgetting import forget_author
from deroman.models.errors import DeromanError
from tests.flows.posts import contents, make_posts, rows, write, write_posts


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[60] ^= 1  # inside the first page
    path.write_bytes(data)


def test_damage_is_named_and_a_rebuild_mends_it(tmp_path, store, run_on):
    path = write_posts(tmp_path / "chat.jsonl", make_posts(200))
    run_on(path)
    expected = rows(store)
    first, second, *_ = sorted(file.name for file in (store / "raw").iterdir())

    flip_a_bit(store / "raw" / first)
    flipped = contents(store, "raw", "normalized")
    more = write_posts(tmp_path / "more" / "chat.jsonl", make_posts(200, 200))
    with pytest.raises(DeromanError, match=f"raw/{first} is damaged .* --rebuild"):
        run_on(more)
    assert contents(store, "raw", "normalized") == flipped

    (store / "normalized" / second).write_bytes(b"PAR1")
    with pytest.raises(DeromanError, match=f"normalized/{second} is damaged"):
        run_on(path)

    run_on(rebuild=True)
    assert rows(store) == expected

    for folder in ("raw", "normalized"):
        (store / folder / first).unlink()
    with pytest.raises(DeromanError, match="no whole copy"):
        run_on(rebuild=True)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text('{"format": 2, "r')])
def test_a_rebuild_recovers_the_manifest(tmp_path, store, run_on, inline, damage, caplog):
    paths = (
        write_posts(tmp_path / "chat.jsonl", make_posts(40)),
        write(tmp_path / "a.txt", "da\nda"),
    )
    run_on(*paths)
    forget_author(Store(store), "user3")
    expected = [(row["source"], row["id"]) for row in rows(store)]

    for names in (["store.json"], ["store.json", "backup/store.json"]):
        for name in names:
            damage(store / name)
        with pytest.raises(DeromanError, match=r"store.json is damaged .* --rebuild"):
            run_on(*paths)
        run_on(rebuild=True)
        for path in paths:
            path.touch()
        assert run_on(*paths).written == 0
        assert [(row["source"], row["id"]) for row in rows(store)] == expected
        assert ("forgotten people are lost" in caplog.text) == (len(names) == 2)


@pytest.mark.usefixtures("inline")
def test_a_copy_made_in_the_middle_of_a_commit_goes_on_elsewhere(
    tmp_path, store, run_on, monkeypatch
):
    def killed(self, old, new, move=Store.move):
        if old.startswith("work/"):
            raise KeyboardInterrupt
        move(self, old, new)

    run_on(path := write_posts(tmp_path / "chat.jsonl", make_posts(40)))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "move", killed)
        forget_author(Store(store), "user3")
    assert (store / "commit.json").exists()
    restored = shutil.copytree(store, tmp_path / "restored")
    shutil.rmtree(store)
    summary = run_on(write_posts(path, make_posts(41)), into=restored)
    assert (summary.written, summary.stored) == (1, 39)
    assert "user3" not in {row["author"] for row in rows(restored)}
