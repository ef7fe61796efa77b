import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import deroman
from tests.normalize.test_conversions import cases

KINDS = cases("codes")


@pytest.mark.parametrize("lang", ["ru", "arz"])
def test_codes_are_kept_and_the_words_around_them_converted(lang):
    rows = [(x["posts"][lang], code) for x in KINDS.values() for code in x["codes"].split()]
    natives = [deroman.convert(post.replace("{}", code), lang) for post, code in rows]
    changed = [
        (code, native)
        for (_, code), native in zip(rows, natives, strict=True)
        if f" {code} " not in f" {native} " or native[0].isascii()
    ]
    assert len(rows) >= 300
    assert len(changed) <= 0.02 * len(rows), changed


PIECES = [
    *"aeoI94017'`\"}{|-_)( \n.,:=@#\\/<>[]é\u0301\u030cя😀",
    "privet",
    "parol",
    "el ",
    "3ayez",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from(["ru", "arz"]))
def test_nothing_changes_outside_words_and_no_word_mixes_scripts(text, lang):
    native, at = deroman.convert(text, lang), 0
    between = []
    for word in deroman.explain(text, lang):
        between.append(re.escape(text[at : word.start].strip(" -")))
        at = word.end
    assert re.fullmatch(
        ".*".join([*between, re.escape(text[at:].strip(" -"))]), native.strip(" -"), re.S
    )
    if "я" not in text and lang == "ru":
        for word in re.findall(r"[^\W\d_]+", re.sub(r"\\[nrt]", " ", native)):
            assert len({unicodedata.name(c).split()[0] for c in word}) == 1, native
