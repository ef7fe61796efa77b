import json

import pyarrow.dataset

from benchmarks.alphabets import PRIVATE, YAWERT, typed_with
from deroman.normalize.evaluation.metrics import score
from tests.normalize.adaptation.test_alphabets import LINES


def written(path, author, alphabet, lines):
    posts = ({"author": author, "text": typed_with(alphabet, line)} for line in lines)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(post) + "\n" for post in posts)
    return path


def natives(store):
    rows = pyarrow.dataset.dataset(store / "normalized").to_table().to_pylist()
    return {row["text"]: row["native"] for row in rows}


def test_alphabets_are_learned_carried_over_and_offered_for_earlier_posts(run_on, store, tmp_path):
    signed, unsigned = tmp_path / "signed.jsonl", tmp_path / "unsigned.jsonl"
    first = run_on(
        written(signed, "vera", PRIVATE, ["жаль"]), written(unsigned, None, YAWERT, LINES[:40])
    )
    assert natives(store)["*al'"] != "жаль"
    assert score([natives(store)[typed_with(YAWERT, x)] for x in LINES[:40]], LINES[:40]).wer < 0.06
    second = run_on(written(signed, "vera", PRIVATE, LINES[40:80]))
    assert (first.new_alphabets, second.new_alphabets) == (0, 1)
    assert "--rebuild reads their earlier posts" in str(second)
    run_on(written(signed, "vera", PRIVATE, ["чаю"]), written(unsigned, None, YAWERT, ["это чушь"]))
    assert [natives(store)[text] for text in ("7a10", "\\to =u[x")] == ["чаю", "это чушь"]
    run_on(rebuild=True)
    assert natives(store)["*al'"] == "жаль"
