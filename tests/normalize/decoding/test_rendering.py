import numpy as np
import pytest

from deroman.models.arrays.ragged import Ragged
from deroman.normalize.decoding.best_path import best_path
from deroman.normalize.text.batch import Batch
from tests.normalize.enumeration import parsed_posts


def written(lang, text):
    """With each word's first candidate."""
    decoder, parsed = parsed_posts(lang, [text])
    posterior = np.zeros(len(parsed.lattice.candidate), np.float32)
    posterior[parsed.lattice.first_node[:-1]] = 1
    result = decoder.write(Batch.of(Ragged.of([text])), parsed, posterior)
    return result.text.to_list()[0], result.changed[0]


@pytest.mark.parametrize(
    ("lang", "typed", "native"),
    [
        ("ru", "Zhizn' ZHIZN' zhiZn'", "Жизнь ЖИЗНЬ жиЗнь"),
        ("ru", "  ochen'\t😀 (horoshoooo)\n", "  очень\t😀 (хорошоооо)\n"),
        ("arz", "7ELWAAA", "حلوة"),
        ("arz", "el beit el, beit", "البيت ال, بيت"),
    ],
)
def test_case_stretching_and_spaces(lang, typed, native):
    assert written(lang, typed) == (native, True)


def test_a_post_without_native_words_is_unchanged():
    assert written("ru", "12:30 weightlifting") == ("12:30 weightlifting", False)


def test_a_phrase_wins_by_its_readings_together():
    lattice = parsed_posts("arz", ["el beit"])[1].lattice
    lattice = lattice._replace(first_node=np.array([0, 3, 4]), end=np.array([1, 2, 2, 2], np.int32))
    assert best_path(lattice, np.array([0.4, 0.25, 0.35, 0.4], np.float32)).tolist() == [2, -1]
    assert best_path(lattice, np.array([0.6, 0.3, 0.1, 0.6], np.float32)).tolist() == [0, 3]
