import json

import pytest

from deroman.models.errors import DeromanError
from tests.flows.publish.stores import add_posts, post, published, sentence

pytestmark = pytest.mark.usefixtures("inline")


def labelled(*extras):
    return [post(sentence(n), extra=json.dumps(extra)) for n, extra in enumerate(extras)]


def test_labels_keep_their_types_and_are_masked_like_the_text(store, out, export_to):
    first = {"label": 1, "score": 0.123456789, "ok": True, "tel": 79161234567, "lang": "rus"}
    second = {"label": 0, "score": 2, "tel": 5, "note": "@gleb &amp; gleb_x90", "tags": ["a@b.ru"]}
    add_posts(store, [*labelled(first, second), post("da", author="gleb_x90")], parts=2)
    export_to(keep=(*first, "note", "tags"))
    names = ("label", "score", "ok", "tel", "input_lang", "note", "tags", "lang")
    assert {row["text"]: [row[name] for name in names] for row in published(out)} == {
        sentence(0): [1, 0.123456789, True, "<phone>", "rus", None, None, "ru"],
        sentence(1): [0, 2.0, None, "5", None, "<user> & <user>", '["<email>"]', "ru"],
        "da": [*[None] * 7, "ru"],
    }


@pytest.mark.parametrize(
    ("column", "message"),
    [("lable", "no column 'lable'; they have label, who"), ("who", "authors")],
)
def test_a_missing_or_telling_column_is_refused(store, out, export_to, column, message):
    add_posts(store, [post("da", author="17", extra='{"label":1,"who":17}')])
    with pytest.raises(DeromanError, match=message):
        export_to(keep=(column,))
    assert not out.exists()
