import pytest

import deroman
from benchmarks.alphabets import PRIVATE
from deroman.normalize.evaluation.metrics import score
from tests.normalize.adaptation.test_alphabets import LINES, typed

NATIVE = LINES[:300]


@pytest.mark.parametrize(
    "choices", [{}, {"style": "german"}, {"authors": [n % 10 for n in range(300)]}]
)
def test_russian_converts_back(choices):
    texts = deroman.romanize(NATIVE, "ru", seed=0, **choices)
    assert texts == deroman.romanize(NATIVE, "ru", seed=0, **choices)
    assert texts != deroman.romanize(NATIVE, "ru", seed=1, **choices)
    assert not set("".join(texts)) & set("абвгдежзиклмнопрст")
    assert score(deroman.convert(texts, "ru", authors=choices.get("authors")), NATIVE).wer < 0.03


def test_a_writer_keeps_to_their_habits_and_writers_differ():
    names = [n // 20 for n in range(200)]
    texts = deroman.romanize(["чужая щука"] * 200, "ru", authors=names, seed=0)
    assert len(set(zip(names, texts, strict=True))) < 15
    assert len(set(texts)) > 3


def test_a_learned_author_types_in_their_alphabet():
    converter = deroman.Converter().learn(typed(PRIVATE, 60), authors="odd")
    assert converter.romanize("уже чушь", authors="odd", seed=0).startswith("u*e 7u8")


def test_capitals_links_and_missing_values_stay():
    text, missing = deroman.romanize(["Дом, ДОМ https://пример.рф/дом #дом ok", None], "ru", seed=0)
    assert (text, missing) == ("Dom, DOM https://пример.рф/дом #дом ok", None)


def test_arabic_is_typed_with_its_marks_and_without_its_vowel_signs():
    texts = deroman.romanize(["أَنَا عايز أروح البيت؟"] * 20, "arz", seed=0)
    assert all(text.isascii() and text.endswith("?") and len(text.split()) == 4 for text in texts)
    assert score(deroman.convert(texts, "arz"), ["أنا عايز أروح البيت"] * 20).wer < 0.25


def test_the_command(command):
    done = command("romanize", "--lang", "ru", "--seed", "0", input="дом\n\nдом")
    assert done.stdout == "dom\n\ndom"
    for wrong, advice in ((["--lang", "ar"], "name one"), (["--lang=ru", "--style=x"], "german")):
        refused = command("romanize", *wrong, input="дом")
        assert (refused.exit_code, advice in refused.stderr) == (1, True)
