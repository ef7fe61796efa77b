"""What the bundled packs make of the posts in `cases/`."""

import tomllib
from pathlib import Path

import pytest

import deroman


def cases(name):
    return tomllib.loads((Path(__file__).parent / "cases" / f"{name}.toml").read_text("utf-8"))


def rows(name):
    return [(lang, *pair) for lang, pairs in cases(name).items() for pair in pairs.items()]


def converted(typed, lang):
    return deroman.convert(typed, lang).replace("إنت", "أنت").replace("انت", "أنت")


PROTECTED, FOREIGN = cases("must_stay")["spans"], cases("must_stay")["posts"]


@pytest.mark.parametrize(("lang", "typed", "native"), rows("must_convert"))
def test_must_convert(lang, typed, native):
    assert converted(typed, lang) == native
    assert lang != "ru" or converted(typed, "auto") == native


@pytest.mark.xfail(strict=True, reason="move a case that passes to must_convert.toml")
@pytest.mark.parametrize(("lang", "typed", "native"), rows("known_failures"))
def test_known_failures(lang, typed, native):
    assert converted(typed, lang) == native


@pytest.mark.parametrize("kept", PROTECTED)
def test_what_is_no_word_stays_as_typed(kept):
    assert deroman.convert(f"smotri {kept} spasibo", "ru") == f"смотри {kept} спасибо"
    assert deroman.convert(f"shoof {kept} shokran", "arz") == f"شوف {kept} شكرا"


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "  "])
def test_other_spaces_are_read_as_one_and_kept(space):
    typed, native = "@omar in sha allah el beit kbeer", "@omar إن شاء الله البيت كبير"
    converted = deroman.convert(typed.replace(" ", space), "arz")
    assert converted.replace(space, " ") == native
    assert converted.count(space) == 3


def test_one_file_holds_all_languages_and_both_styles():
    firsts = {"ru": 13, "arz": 3}
    romanized = [
        pair
        for lang, pairs in cases("must_convert").items()
        for pair in list(pairs.items())[: firsts.get(lang, 1)]
    ]
    texts = [typed for typed, _ in romanized]
    foreign = [text for text in FOREIGN if " " in text]
    assert deroman.convert(texts + foreign) == [native for _, native in romanized] + foreign


@pytest.mark.parametrize("text", FOREIGN)
def test_other_languages_are_left_alone(text):
    assert deroman.convert(text) == text
