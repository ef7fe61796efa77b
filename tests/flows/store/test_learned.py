import json

import pyarrow.dataset

from deroman import Converter
from deroman.flows.run import Input
from deroman.normalize.options import Options
from tests.normalize.decoding.test_analysis import rebuilt
from tests.normalize.formats.files import SAMPLES
from tests.normalize.test_converter import GERMAN


def test_a_run_writes_words_and_teaches_a_converter(run_on, store, tmp_path):
    posts = tmp_path / "posts.jsonl"
    rows = ({"author": "Hans", "author_id": "u1", "text": text} for text in GERMAN)
    posts.write_text("\n".join(map(json.dumps, rows)))
    run_on(posts, Input(SAMPLES / "telegram-chat.json", "chat", Options(analyze=True)))
    for row in pyarrow.dataset.dataset(store / "normalized").to_table().to_pylist():
        if row["source"] == "chat":
            assert rebuilt(row["text"], row["words"]) == row["native"] != row["text"]
        else:
            assert row["words"] is None
    converter = Converter.load(store)
    natives = [converter.convert("kosa", authors=name) for name in ("u1", "Hans", "other")]
    assert natives == ["коза", "коза", "коса"]
    assert "u1" not in Converter.load(store, source="chat").authors
    converter.forget("Hans")
    assert "u1" not in converter.authors
