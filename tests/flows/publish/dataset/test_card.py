import json
import subprocess
import sys

import pyarrow as pa
import pytest
import yaml

from deroman.flows.publish.dataset.licenses import license_metadata
from deroman.flows.store.layout import HABITS_SCHEMA
from deroman.models.pack import Pack, load_pack
from tests.flows.processes import PATIENCE, environment
from tests.flows.publish.stores import add_posts, many, post, published

LOAD = """
import json, sys
import datasets
for folder in sys.argv[1:]:
    splits = datasets.load_dataset(folder)
    print(json.dumps({name: split.to_list() for name, split in splits.items()}, default=str))
print(json.dumps(datasets.load_dataset(sys.argv[1], "authors")["train"].to_list()))
"""


def test_the_datasets_library_loads_both_formats_alike(store, tmp_path, export_to):
    odd = post("da", ' "\\\n\u2028\0😀', author=None, created_at=None)
    opened = add_posts(store, [*many(200, extra='{"label":1,"score":0.5}'), odd])
    habit = ["forum", "person1", "ru", "phonetic", "ч", "4", 2.0]
    (name,) = opened.sizes("habits")
    opened.write_table(name, pa.table([[value] for value in habit], schema=HABITS_SCHEMA))
    both = {"keep": ("label", "score"), "authors": True}
    outcome = export_to(tmp_path / "parquet", review=3, license="cc-by-4.0", **both)
    export_to(tmp_path / "jsonl", format="jsonl", **both)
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
    parquet, jsonl, bare, authors = map(json.loads, loading.stdout.splitlines())
    assert parquet == jsonl
    assert [(row["letter"], row["spelling"], row["posts"]) for row in authors] == [("ч", "4", 4)]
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


def test_sources_are_credited_under_their_published_names(store, out, export_to):
    private, citation = "vera@mail.ru.csv", "@misc{forum,\n  title = {<b>Forum</b>}\n}"
    own_packs = [*many(1, 5, lang="ukrainian", pack="u-1"), *many(1, 6, lang="mine", pack="m-1")]
    add_posts(store, [*many(2), *many(2, 2, source=private), *own_packs])
    export_to(
        source_licenses=(("forum", "CC BY-SA 4.0"), (private, "MIT")),
        source_citations=(("forum", citation),),
    )
    card = (out / "README.md").read_text("utf-8")
    metadata = yaml.safe_load(card.split("---\n")[1])
    assert (metadata["license"], metadata["language"]) == (["cc-by-sa-4.0", "mit"], ["ru", "uk"])
    assert "### forum\n\nLicence: CC BY-SA 4.0.\n\n    @misc{forum,\n      title = {<b>" in card
    assert "### source-" in card
    assert "vera" not in card + str(published(out))


@pytest.mark.parametrize(
    ("name", "metadata"),
    [
        ("CC-BY-4.0", {"license": "cc-by-4.0"}),
        ("CC0", {"license": "cc0-1.0"}),
        ("ODbL-1.0", {"license": "odbl"}),
        ("Apache License 2", {"license": "apache-2.0"}),
        ("Our Lab's terms", {"license": "other", "license_name": "our-lab-s-terms"}),
    ],
)
def test_a_licence_gets_the_hubs_id(name, metadata):
    assert license_metadata([name]) == metadata
