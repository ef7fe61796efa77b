import numpy as np
import pytest

from deroman.models.arrays.ragged import Ragged
from deroman.models.settings import Settings
from deroman.normalize.candidates.pruning import Latin, prune
from deroman.normalize.candidates.records import ARTICLE, NATIVE, PROCLITIC, STAYS, Readings


def pruned(readings, latin=-99.0, bonus=0.0):
    """One word's (text, kind, probability)."""
    texts, shares = Ragged.of(text for text, _ in readings), [share for _, share in readings]
    given = Readings.given(np.zeros(len(readings), np.int64), np.log(shares), texts)
    settings = Settings().updated({"readings": 3, "margin": 5})
    stays = Latin(*np.array([[latin], [bonus]], np.float32))
    found = prune(given, stays, settings, Ragged.of(["ال"]).data, 0)
    shares = [pytest.approx(share, rel=1e-4) for share in np.exp(found.score)]
    return list(zip(found.text.to_list(), found.kind, shares, strict=True))


def test_equal_readings_add_up_and_the_best_come_first():
    found = pruned([("а", 0.2), ("б", 0.3), ("а", 0.2)])
    assert found == [("а", NATIVE, 0.4), ("б", NATIVE, 0.3)]


def test_only_so_many_are_kept_and_none_far_behind():
    assert len(pruned([(letter, 0.1) for letter in "абвгд"])) == 3
    assert len(pruned([("а", 0.5), ("б", 0.001)])) == 1


def test_staying_latin_is_kept_if_a_latin_neighbour_could_make_it_win():
    assert [kind for _, kind, _ in pruned([("а", 0.5)], -7)] == [NATIVE]
    assert [kind for _, kind, _ in pruned([("а", 0.5)], -7, 2)] == [NATIVE, STAYS]
    assert pruned([], -7) == [("", STAYS, np.exp(-7))]


def test_readings_that_join_the_next_word():
    assert pruned([("بال+", 0.5), ("و+", 0.3)]) == [("بال", ARTICLE, 0.5), ("و", PROCLITIC, 0.3)]
