from deroman.models.arrays.ragged import Ragged
from deroman.models.language.similar import loose_keys, similar_entries

ALIKE = {"ch": "c", "sh": "c", "u": "o", "'": ""}


def test_spellings_of_one_word_share_a_key():
    words = Ragged.of(["chouf", "shoof", "'", "'", "fshuff"])
    assert loose_keys(words, ALIKE).to_list() == ["cof", "cof", "", "", "fcof"]


def test_a_packs_own_reading_outvotes_its_relatives():
    own = {"chouf": {"شوف": 1.0}, "shoot": {"=": 1.0}}
    entries = similar_entries(own, [{"shuf": {"شف": 1.0}}] * 3, ALIKE)
    assert list(entries) == ["cof"]
    assert entries["cof"]["شوف"] > entries["cof"]["شف"] > 0
    assert sum(entries["cof"].values()) < 1
