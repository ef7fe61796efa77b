import doctest
import re
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deroman
from deroman.normalize import texts
from deroman.normalize.engine import Engine
from deroman.normalize.options import Options

PIECES = [
    *"aeoHI9347'’`}{|-) \n.:@#é\0\ud800\ufffdяع😀İ\u0301",
    "privet",
    "el ",
    "3ayez",
    "haha",
    "sh",
]
ANY_TEXT = st.text(st.characters()) | st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def test_the_docstrings_examples():
    result = doctest.testmod(deroman.api)
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
def test_an_arrow_array_comes_back_as_its_kind(kind):
    array = pa.array(["privet", None], kind)
    assert deroman.convert(array, "ru", authors=pa.array([1, 2])) == pa.array(
        ["привет", None], kind
    )
    assert deroman.convert(pa.chunked_array([array]), "ru") == pa.chunked_array(
        [["привет", None]], kind
    )


def test_lists_empty_large_and_with_odd_authors(monkeypatch):
    assert deroman.convert([]) == []
    monkeypatch.setattr(texts, "GROUP_BYTES", 10)
    monkeypatch.setattr(texts, "_ROWS_AT_ONCE", 2)
    converted = deroman.convert(
        ("privet", "poka\udc80", None), "ru", authors=[7, float("nan"), None]
    )
    assert converted == ["привет", "пока\udc80", None]


@pytest.mark.parametrize("wrong", [b"privet", 5, None, [5], [b"privet"], pa.array([5])])
def test_other_types_are_refused(wrong):
    with pytest.raises(TypeError):
        deroman.convert(wrong)


def test_authors_must_match_the_texts():
    with pytest.raises(deroman.DeromanError, match="2 texts but 1 authors"):
        deroman.convert(["a", "b"], authors=["x"])


@given(ANY_TEXT, st.sampled_from(["auto", "ru", "arz"]))
def test_any_string_converts_the_same_way_twice_and_keeps_what_is_no_letter(text, lang):
    native = deroman.convert(text, lang)
    assert [native] == deroman.convert([text], lang)
    kept = "[\n\0.:@#😀\ud800\ufffd]"
    assert re.findall(kept, native) == re.findall(kept, text)


@given(ANY_TEXT)
def test_an_explanation_spans_the_text_and_leads_with_the_conversion(text):
    native = deroman.convert(text, "ru")
    for word in deroman.explain(text, "ru"):
        shares = [reading.probability for reading in word.readings]
        assert word.typed == text[word.start : word.end]
        assert word.readings[0].native in native
        assert shares == sorted(shares, reverse=True)
        assert sum(shares) < 1.001


def test_explain_shows_rivals_capitals_and_phrases():
    assert [reading.native for reading in deroman.explain("On BIL doma", "ru")[1].readings][:2] == [
        "БЫЛ",
        "БИЛ",
    ]
    word = deroman.explain("شوف el beit", "arz")[0]
    assert (word.start, word.typed, word.readings[0].native) == (4, "el beit", "البيت")


@pytest.mark.parametrize(
    "unit",
    ["privet kak dela ", "abvgd", "a", "'a", "a.", "@a", "`", "[id1|", "}I{", "ha", "el ", "1_"],
)
def test_a_megabyte_line_converts(unit):
    lang, typed, native = ("arz", "shokran ", "شكرا ")
    if unit not in ("ha", "el "):
        lang, typed, native = "ru", "spasibo ", "спасибо "
    # Enough words around it that the post is not left alone as another language.
    text = f"{typed * 60_000}{unit * (200_000 // len(unit))} {typed * 60_000}"
    converted = deroman.convert(text, lang)
    assert converted.startswith(native * 59_999)
    assert converted.endswith(native * 59_999)


def test_results_do_not_depend_on_earlier_calls_or_other_threads(examples):
    posts = re.findall('"text": "(.*)"', (examples / "russian.jsonl").read_text("utf-8"))
    posts += re.findall('"text": "(.*)"', (examples / "egyptian.jsonl").read_text("utf-8"))
    alone = [deroman.convert(post) for post in posts]
    fresh = Engine(Options())
    with ThreadPoolExecutor(8) as pool:
        together = pool.map(
            lambda post: fresh.convert(pa.array([post])).posts["native"][0].as_py(), posts[::-1] * 3
        )
    assert list(together) == alone[::-1] * 3
