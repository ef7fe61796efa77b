import pyarrow as pa
import pytest

from deroman.flows.publish.cleaning import cleaned
from tests.flows.publish.stores import add_posts, post, published, shown

MENDED = [
    ("ty &amp; ya &lt;3 &quot;da&quot; bit&#39;", 'ty & ya <3 "da" bit\''),
    ("da &amp;lt;3", "da <3"),
    (
        '<p>raz <b>dva</b><br />tri <a href="x">tut</a> <3</p>\n<user>',
        "raz dva\ntri tut <3\n<user>",
    ),
    ("raz&lt;br&gt;dva", "raz\ndva"),
    ("<script>alert(1)</script><!-- x -->da", "da"),
    *(
        (text.encode().decode(wrong), text)
        for text, wrong in [
            ("n7ebek fatigué", "latin-1"),
            ("bit’ ili net", "cp1252"),
            ("ana مبسوط 😀", "latin-1"),
            ("nu привет", "cp1251"),
        ]
    ),
]
CLEAN = ["a < b > c <3 <i love you> <user>", "R&D; ты & я", "déjà vu «à» l’été…", "шшш مرحبا 😀"]


@pytest.mark.parametrize(("text", "clean"), [*MENDED, *zip(CLEAN, CLEAN, strict=True)])
def test_mending(text, clean):
    assert cleaned(pa.array([text])).to_pylist() == [clean]


def test_a_mended_post_is_converted_again_and_masked_afterwards():
    assert shown("mozhet bit&#39; vera&#64;mail.ru", "может бит&#39; вера&#64;mail.ru") == (
        "mozhet bit' <email>",
        "может быть <email>",
    )


def test_a_post_beyond_mending_is_left_out_and_counted(store, out, export_to):
    add_posts(store, [post("privet"), post("priv\ufffdt"), post("", "<br>")])
    assert +export_to().removed == {"garbled beyond mending": 2}
    assert "| garbled beyond mending | 2 |" in (out / "README.md").read_text("utf-8")
    assert len(published(out)) == 1
