"""The beam search against enumeration of every word and every alignment."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from deroman.models.arrays.ragged import Ragged
from deroman.models.channel.emission import normalized
from deroman.models.channel.priors import Rule, prior_emission
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.automaton import Automaton
from deroman.normalize.candidates.search import Effort, Prefix, Searcher

ALPHABET = Alphabet("абв")
SPELLINGS = {"а": ["a", ""], "б": ["b", "bh", "v"], "в": ["v", "h", "b"], "+": ["", "a", "e"]}
WORDS = ["".join(x) for n in range(1, 5) for x in itertools.product("абв", repeat=n)]
WORDS = [word for word in WORDS if "ааа" not in word]  # the search allows two untyped in a row
KEYS = ["b", "ab", "bha", "vev", "abah", "bebh", "avbe", "x"]


def random_emission(seed, gaps):
    rules = [Rule(c, t, 1.0) for c, ways in SPELLINGS.items() for t in ways if gaps or c != "+"]
    emission = prior_emission([(rules, 1.0)], ALPHABET, np.ones((4, 4, 2)))
    random, letter = np.random.default_rng(seed), emission.letter
    spelling = normalized(random.uniform(0.1, 1, emission.spelling.shape), letter[letter > 0])
    insertion = normalized(random.uniform(0.1, 1, emission.insertion.shape), letter[letter == 0])
    return replace(emission, spelling=spelling, insertion=insertion)


def alignments(emission, word, typed, before=0, was_filled=0):
    """Every (probability, cells of `spelling`, cells of `insertion`) by which `word` is `typed`."""
    letter = ALPHABET.number(word[0]) if word else 0
    for insertion, vowel in enumerate(emission.typed[len(emission.spelling) :]):
        gap, rest = (insertion, before, letter, was_filled), typed[len(vowel) :]
        if not word and vowel == typed:
            yield emission.insertion[gap], [], [gap]
        for event in np.flatnonzero(emission.letter == letter) if word else []:
            spelled, cell = (
                emission.typed[event],
                (event, before, int(insertion > 0), int(len(word) == 1)),
            )
            if typed.startswith(vowel + spelled):
                for p, cells, gaps in alignments(
                    emission, word[1:], rest[len(spelled) :], letter, cell[2]
                ):
                    yield (
                        p * emission.insertion[gap] * emission.spelling[cell],
                        [cell, *cells],
                        [gap, *gaps],
                    )


def search(emission, automaton, keys, prefixes=()):
    floors = np.full(len(keys), -300, np.float32)
    return Searcher(emission, ALPHABET, prefixes).search(
        Ragged.of(keys), automaton, floors, Effort(300, 200)
    )


@pytest.fixture
def lexicon():
    return Automaton.lexicon(
        ALPHABET.encode(Ragged.of(WORDS)), np.random.default_rng(1).random(len(WORDS))
    )


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_finds_every_word_with_its_best_alignment(lexicon, seed, gaps):
    emission = random_emission(seed, gaps)
    priors = lexicon.log_probabilities(ALPHABET.encode(Ragged.of(WORDS)))
    expected, counts = {}, (np.zeros(emission.spelling.shape), np.zeros(emission.insertion.shape))
    for (at, key), (word, prior) in itertools.product(
        enumerate(KEYS), zip(WORDS, priors, strict=True)
    ):
        if best := max(alignments(emission, word, key), default=None):
            expected[at, word] = prior + np.log(best[0])
            for table, cells in zip(counts[: 1 + gaps], best[1:], strict=False):
                np.add.at(table, tuple(zip(*cells, strict=True)), np.exp(expected[at, word]))
    found = search(emission, lexicon, KEYS)
    readings = zip(found.word.tolist(), found.text.to_list(), strict=True)
    assert dict(zip(readings, found.score, strict=True)) == pytest.approx(expected, abs=1e-3)
    for got, wanted in zip(emission.count(found.events, np.exp(found.score)), counts, strict=True):
        assert got == pytest.approx(wanted, abs=1e-5)


def test_a_letter_model_scores_as_it_does_alone():
    emission = random_emission(0, gaps=False)
    model = Automaton.letter_model(
        ALPHABET.encode(Ragged.of(WORDS[::3])), np.ones(len(WORDS[::3])), 3, 3
    )
    found = search(emission, model, ["bav"])
    found = found.take(np.flatnonzero(["ааа" not in word for word in found.text.to_list()]))
    channel = [np.log(max(alignments(emission, word, "bav"))[0]) for word in found.text.to_list()]
    assert len(channel) > 4
    assert found.score == pytest.approx(
        model.log_probabilities(ALPHABET.encode(found.text)) + channel, abs=1e-3
    )


def test_a_prefix_writes_its_text_and_feeds_its_letters_to_the_lexicon():
    lexicon = Automaton.lexicon(ALPHABET.encode(Ragged.of(["абв", "бв"])), np.ones(2))
    found = search(random_emission(0, False), lexicon, ["x bv"], [Prefix("x ", "в ", "а", -1.0)])
    assert found.text.to_list() == ["в абв"]
