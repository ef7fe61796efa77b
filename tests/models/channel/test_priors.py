import numpy as np
import pytest

from deroman.models.channel.priors import PRIORS, prior_emission, read_prior
from deroman.models.errors import DeromanError
from deroman.models.language.alphabet import Alphabet


def emission_of(tmp_path, text, letters):
    path = tmp_path / "prior.tsv"
    path.write_text(text, "utf-8")
    size = len(letters) + 1
    return prior_emission([(read_prior(path), 1.0)], Alphabet(letters), np.ones((size, size, 2)))


def typings(emission, *numbers):
    return dict(emission.likeliest_typings(np.array(numbers), 9))


def test_a_context_replaces_the_weight_only_there(tmp_path):
    emission = emission_of(tmp_path, "а\ta\nе\te=3 ye=1\nе\tye=9\tafter ^\n", "ае")
    assert typings(emission, 2) == pytest.approx({"ye": 0.75, "e": 0.25})
    assert typings(emission, 1, 2) == pytest.approx({"ae": 0.75, "aye": 0.25})


def test_groups_of_letters_and_accented_letters(tmp_path):
    emission = emission_of(tmp_path, "ο o\r\n\r\nυ y\r\nου u\r\n", "ουύ")
    assert {"oy", "u"} <= typings(emission, 1, 3).keys()


@pytest.mark.parametrize("row", ["б", "б\tb=0", "б\tmuchtoolong", "doubled\tmany"])
def test_a_bad_row_is_named(tmp_path, row):
    with pytest.raises(DeromanError, match="line 2"):
        emission_of(tmp_path, f"а\ta\n{row}\n", "аб")


@pytest.mark.parametrize(
    ("file", "native", "typed"),
    [
        ("ru-phonetic", "щ", "shch"),
        ("ru-phonetic", "я", "q"),
        ("ru-visual", "ж", "}|{"),
        ("ru-visual", "н", "H"),
        ("ar-phonetic", "ش", "ch"),
        ("ar-visual", "خ", "7'"),
    ],
)
def test_bundled_priors_cover_standards_layouts_and_chat(file, native, typed):
    assert (native, typed) in {rule[:2] for rule in read_prior(PRIORS / f"{file}.tsv")}
