from itertools import pairwise

import numpy as np
import pytest

from deroman.normalize.decoding.forward_backward import Trellis, forward_backward
from tests.normalize.enumeration import POSTS, enumerated, parsed_posts


@pytest.mark.parametrize("lang", POSTS)
def test_posteriors_and_likelihood_equal_enumeration(lang):
    tokens, _, lattice = parsed_posts(lang)[1]
    weights = np.random.default_rng(0).uniform(0.1, 3, len(lattice.candidate))
    trellis = Trellis.for_posts(lattice, tokens.first)
    for start, stop in pairwise(tokens.first):
        own, posterior = weights[slice(*lattice.first_node[[start, stop]])], 0 * weights
        trellis.weight[: len(own)] = own
        likelihood = forward_backward(lattice, start, stop, trellis, posterior)
        expected, expected_likelihood = enumerated(lattice, start, stop, weights)
        assert posterior == pytest.approx(expected)
        assert likelihood == pytest.approx(expected_likelihood)


def test_phrases_give_the_lattice_nodes_over_several_words():
    lattice = parsed_posts("arz")[1].lattice
    starts = np.arange(len(lattice.is_open)).repeat(np.diff(lattice.first_node))
    assert set(lattice.end - starts) == {1, 2, 3}
