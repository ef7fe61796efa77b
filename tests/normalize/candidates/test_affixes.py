import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.normalize.candidates.affixes import Endings, ForeignStems
from deroman.normalize.candidates.records import Readings
from deroman.normalize.candidates.search import Prefix


def test_an_ending_changes_only_where_both_sides_match():
    keys = Ragged.of(["3enda", "3endha", "ana", "bada"])
    texts = Ragged.of(["بدها", "عندها", "عندها", "أنا", "عنده"])
    found = Readings.given(np.array([3, 0, 1, 2, 0]), np.zeros(5), texts)
    written = Endings([["[^h]a", "(.+)ها", r"\1ا"]])(keys, found).text.to_list()
    assert written == ["بدا", "عندا", "عندها", "أنا", "عنده"]


def test_a_foreign_stem_follows_the_longest_article():
    prefixes = [Prefix("l", "", "ال", -2.0), Prefix("lel", "", "لل", -2.0), Prefix("w", "و", "", 0)]
    keys = Ragged.of(["wpost", "lpost", "lo", "lelpost", "lqzxqzx"])
    found = ForeignStems(prefixes, {"en": 1.0})(keys, 0.0)
    assert found.word.tolist() == [1, 3, 4]
    assert found.text.to_list() == ["ال \1", "لل \3", "ال \1"]
    assert found.score[0] == found.score[1] > found.score[2] + 20
