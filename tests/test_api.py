import doctest
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deroman
from deroman.normalize import converter, stream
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
    monkeypatch.setattr(stream, "GROUP_BYTES", 10)
    monkeypatch.setattr(converter, "_ROWS_AT_ONCE", 2)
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


@pytest.mark.parametrize("dtype", [object, "str", "string", "string[python]", "category"])
def test_a_pandas_series_keeps_its_index_type_and_missing_values(dtype):
    def series(*values):
        return pd.Series(values, index=[7, 7, 3, 1], name="text", dtype=dtype)

    nan = float("nan")
    for authors in (pd.Series([1, None, 1, 2]), pd.Series(["a", pd.NA, 5, None])):
        converted = deroman.convert(series("privet", None, nan, "poka"), "ru", authors=authors)
        pd.testing.assert_series_equal(converted, series("привет", None, nan, "пока"))


def test_series_of_nothing_and_of_polars():
    assert deroman.convert(pd.Series([float("nan")])).isna().all()
    assert deroman.convert(pd.Series([], dtype=object)).empty
    for dtype in (pl.String, pl.Categorical):
        texts = pl.Series("text", ["privet", None], dtype)
        converted = deroman.convert(texts, "ru", authors=pl.Series(["a", None]))
        assert (converted.name, converted.to_list()) == ("text", ["привет", None])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_a_whole_table_is_refused_with_advice(frame):
    with pytest.raises(TypeError, match="pass one column"):
        deroman.convert(frame({"text": ["privet"]}))


@pytest.mark.parametrize(
    "words", [{"": "а"}, {"да": "нет"}, {"a b c d e": "а"}, {"spb": 5}, {"Spb": "а", "spb": "б"}]
)
def test_a_mapping_of_words_is_checked_like_a_file(words):
    with pytest.raises(deroman.DeromanError, match=r"words\["):
        deroman.convert("privet", words=words)


def test_one_post_imports_no_data_frame_library():
    code = "import deroman, sys; deroman.convert('privet kak dela'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "polars", "pyarrow.compute"} & set(modules)
