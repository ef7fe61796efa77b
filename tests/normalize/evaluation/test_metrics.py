import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deroman.normalize.evaluation.metrics import comparable_words, score
from deroman.normalize.evaluation.references import read_references


def test_optional_spelling_and_spacing_cost_nothing():
    assert score(["Ёжик, привееет!", "و ال بيت ههههه إلى"], ["ежик привет", "والبيت هه الي"]) == (
        0,
        0,
        1,
    )


def test_errors_and_kept_latin_words():
    assert score(["мама тест ok"], ["мамы test ok"]) == pytest.approx((5 / 10, 2 / 3, 1 / 2))


@pytest.fixture(scope="module")
def official(shared_material):
    return runpy.run_path(str(shared_material / "score.py"))


@given(
    text=st.lists(st.sampled_from([*"وبلفعهةأ ,ёЯa_1ّـ", "ال", " ", "يا", "لل"]), max_size=20).map(
        "".join
    )
)
def test_words_are_those_of_the_reference_scorer(official, text):
    assert comparable_words(text) == official["words"](text)


def test_scores_are_those_of_the_reference_scorer(official, shared_material):
    _, references, _ = read_references(shared_material / "data" / "gold" / "aeb-tarc.tsv")
    outputs = [text.replace("ا", "و ", 2)[1:] for text in references]
    assert score(outputs, references) == pytest.approx(
        tuple(official["score"](outputs, references))
    )
