import itertools

import kenlm
import numpy as np
import pytest

from deroman.models.estimation import kneser_ney
from deroman.models.language.word_model import load_kenlm

WORDS = ["</s>", "<unk>", *"abcdefghij"]


def sentences(seed, count=400):
    random = np.random.default_rng(seed)
    tokens = [kneser_ney.END]
    for _ in range(count):
        tokens += [*(random.zipf(1.6, random.integers(1, 7)) % 10 + 2), kneser_ney.END]
    return np.array(tokens)


def probability(model, context, word):
    state, following = kenlm.State(), kenlm.State()
    if context[:1] == ("<s>",):
        model.BeginSentenceWrite(state)
        context = context[1:]
    else:
        model.NullContextWrite(state)
    for earlier in context:
        model.BaseScore(state, earlier, following)
        state, following = following, state
    return 10 ** model.BaseScore(state, word, following)


@pytest.mark.parametrize(
    ("order", "weighted", "least"), [(2, 0, 0), (3, 0, 0), (3, 1, 4), (4, 1, 2)]
)
def test_every_distribution_sums_to_one_in_kenlm(order, weighted, least):
    tokens = sentences(order)
    weights = np.where(np.arange(len(tokens)) < weighted * 700, 3.5, 1.0)
    levels = kneser_ney.estimate(tokens, weights, len(WORDS), order, least)
    model = load_kenlm(kneser_ney.arpa(levels, WORDS).encode())
    assert model.order == order
    for length in range(order):
        for start, words in itertools.product(
            [(), ("<s>",)], itertools.product(WORDS[1:6], repeat=length)
        ):
            total = sum(probability(model, start + words, word) for word in WORDS)
            assert total == pytest.approx(1, abs=0.004), start + words


def test_unigrams_count_left_neighbours_not_occurrences():
    after_one, after_many = [0, 2, 3] * 50, [0, 5, 4, 0, 6, 4, 0, 7, 4]
    tokens = np.array([*after_one, *after_many, 0])
    unigrams = kneser_ney.estimate(tokens, np.ones(len(tokens)), 8, 2)[0].probability
    assert unigrams[4] > unigrams[3]


def test_bigrams_match_the_formula_of_chen_and_goodman():
    random = np.random.default_rng(0)
    tokens = np.append(np.insert(random.zipf(1.3, 3000) % 60 + 1, range(0, 3000, 6), 0), 0)
    unigrams, bigrams = kneser_ney.estimate(tokens, np.ones(len(tokens)), 61, 2)
    seen = np.zeros((61, 61), int)
    np.add.at(seen, (tokens[:-1], tokens[1:]), 1)
    n1, n2, n3, n4 = ((seen == count).sum() for count in (1, 2, 3, 4))
    y = n1 / (n1 + 2 * n2)
    # Bigrams seen once are dropped whole.
    discount = np.array([0, 1, 2 - 3 * y * n3 / n2, 3 - 4 * y * n4 / n3])[np.minimum(seen, 3)]
    total = seen.sum(axis=1, keepdims=True)
    expected = (
        seen - discount + discount.sum(axis=1, keepdims=True) * unigrams.probability
    ) / total
    assert bigrams.probability == pytest.approx(expected[bigrams.context, bigrams.token])
    assert (seen[bigrams.context, bigrams.token] > 1).all()
