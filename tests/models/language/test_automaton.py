import itertools

import numpy as np
import pytest

from deroman.models.arrays.ragged import Ragged
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.automaton import NATS, Automaton

ALPHABET = Alphabet("абв")
WORDS = {"а": 8.0, "аб": 4.0, "абв": 2.0, "ба": 1.5, "вав": 0.5}


def letters(words):
    return ALPHABET.encode(Ragged.of(words))


@pytest.fixture
def lexicon():
    return Automaton.lexicon(letters(WORDS), np.array(list(WORDS.values())))


def test_a_lexicon_gives_each_word_its_share(lexicon):
    expected = np.log(np.array(list(WORDS.values())) / 16)
    assert lexicon.log_probabilities(letters(WORDS)) == pytest.approx(expected, abs=NATS / 2)


def test_a_lexicon_refuses_prefixes_and_strangers(lexicon):
    assert (lexicon.log_probabilities(letters(["б", "ва", "абвв", "аz"])) == -np.inf).all()


def test_a_saved_lexicon_lists_its_likeliest_words(lexicon, tmp_path):
    lexicon.save(tmp_path / "words.arrow")
    words, shares = Automaton.load(tmp_path / "words.arrow").likeliest(3)
    assert ALPHABET.decode(words).to_list() == ["а", "аб", "абв"]
    assert shares == pytest.approx([0.5, 0.25, 0.125], rel=NATS)


def test_a_letter_model_is_a_distribution_over_all_strings():
    model = Automaton.letter_model(letters(WORDS), np.ones(len(WORDS)), 3, order=3)
    every = ["".join(x) for n in range(11) for x in itertools.product("абв", repeat=n)]
    assert np.exp(model.log_probabilities(letters(every))).sum() == pytest.approx(1, abs=0.07)
