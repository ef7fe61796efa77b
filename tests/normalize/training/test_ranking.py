import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.models.channel.ranker import Features, Ranker, slots_of
from deroman.normalize.training.ranking import Lesson, train_rankers

IS_VOWEL = np.zeros(256, bool)


def lesson(stems, right):
    """Each word ends in o, and has two equally likely readings: one ends in 1, the other in 2."""
    word = np.arange(len(stems)).repeat(2)
    letters = Ragged.of(stem + end for stem in stems for end in "12")
    slots = slots_of(Ragged.of(f"{stem}o" for stem in stems), word, letters, IS_VOWEL)
    features = Features(np.zeros((len(word), 1), np.float32), slots)
    return Lesson(word, features, np.tile([right == 1, right == 2], len(stems)), 1.0)


def test_each_source_teaches_its_own_convention_for_unseen_words(tmp_path):
    stems = [a + b for a in "bdfgk" for b in "lmnrs"]
    *rankers, _ = train_rankers([lesson(stems, 1), lesson(stems, 2)], IS_VOWEL)
    for right, ranker in enumerate(rankers):
        ranker.save(tmp_path / "ranker.arrow")
        scores = Ranker.load(tmp_path / "ranker.arrow").scores(lesson(["tz"], 1).features)
        assert scores[right] > scores[1 - right] + 1
