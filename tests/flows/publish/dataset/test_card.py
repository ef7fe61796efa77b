import json
import subprocess
import sys

from deroman.models.pack import Pack, load_pack
from tests.flows.processes import PATIENCE, environment
from tests.flows.publish.stores import add_posts, many, post

LOAD = """
import json, sys
import datasets
for folder in sys.argv[1:]:
    splits = datasets.load_dataset(folder)
    print(json.dumps({name: split.to_list() for name, split in splits.items()}, default=str))
"""


def test_the_datasets_library_loads_both_formats_alike(store, tmp_path, export_to):
    odd = post("da", ' "\\\n\u2028\0😀', author=None, created_at=None)
    add_posts(store, [*many(200), odd])
    outcome = export_to(tmp_path / "parquet", review=3, license="cc-by-4.0")
    export_to(tmp_path / "jsonl", format="jsonl")
    # One split only, in which two columns are always null.
    export_to(tmp_path / "bare", format="jsonl", max_words=4)
    offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(tmp_path / "hf")}
    loading = subprocess.run(
        [sys.executable, "-c", LOAD, *(tmp_path / name for name in ("parquet", "jsonl", "bare"))],
        env=environment(**offline, HF_DATASETS_CACHE=str(tmp_path / "cache")),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert loading.returncode == 0, loading.stderr
    parquet, jsonl, bare = map(json.loads, loading.stdout.splitlines())
    assert parquet == jsonl
    assert {name: len(rows) for name, rows in parquet.items()} == outcome.splits
    assert list(parquet) == ["train", "validation", "test"]
    assert [[row["text"] for row in rows] for rows in bare.values()] == [[odd["text"]]]


def test_the_card_accounts_for_every_post(store, out, export_to, monkeypatch):
    monkeypatch.setattr(Pack, "error_rates", {"ru-chat": 0.0312, "ru-notes": 0.02})
    source = "<b>a|b</b>\n[x](y).csv"
    posts = [*many(4), *many(2, 4, lang="arz", source=source), *many(1), *many(1, 9, pack="ru-old")]
    add_posts(store, [*posts, post("hello", lang=None)])
    export_to(shares=(100, 0, 0))
    card = (out / "README.md").read_text("utf-8")
    pack = load_pack("ru")
    for line in (
        "language:\n- arz\n- ru\n",
        "**`native` is machine-made.**",
        "| Language | train | all |\n|---|--:|--:|\n| arz | 2 | 2 |\n| ru | 5 | 5 |",
        "| all | 7 | 7 |",
        r"| \<b\>a\|b\</b\> \[x\](y).csv | 2 | 2 |",
        "| collected | 9 |",
        "| not romanized | 1 |",
        "| exact duplicates | 1 |",
        "| published | 7 |",
        f"| {pack.version} | 4 | 3.1% on ru-chat, 2.0% on ru-notes |",
        "| ru-old | 1 | not known for this version |",
    ):
        assert line in card
