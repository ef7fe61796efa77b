"""Author EM and the expected counts against enumeration of every path."""

from itertools import pairwise

import numpy as np
import pytest

from deroman.models.channel.schools import SchoolMixture
from deroman.normalize.adaptation.authors import posteriors
from deroman.normalize.adaptation.expectation import NEGLIGIBLE, author_counts, total_counts
from deroman.normalize.text.batch import NO_AUTHOR
from tests.normalize.enumeration import POSTS, enumerated, event_counts, parsed_posts


def random_prior(decoder):
    prior = decoder.prior.for_authors(0 * decoder.prior.base)
    corpus = prior.base * np.random.default_rng(0).uniform(0.5, 2, len(prior.base))
    corpus /= np.bincount(prior.group, corpus)[prior.group]
    return prior._replace(schools=SchoolMixture({}, decoder.prior.keys, prior.group).around(corpus))


def node_weights(lattice, events, shares, base):
    return lattice.weight * np.exp(events @ np.log(shares / base))


@pytest.mark.parametrize("lang", POSTS)
def test_posts_without_authors_are_read_under_the_corpus(lang):
    decoder, parsed = parsed_posts(lang)
    prior, lattice = random_prior(decoder), parsed.lattice
    events = event_counts(parsed, len(prior.base))
    weights = node_weights(lattice, events, prior.schools.shares[0], prior.base)
    posts = [enumerated(lattice, *span, weights) for span in pairwise(parsed.tokens.first)]
    expected, likelihood = map(sum, zip(*posts, strict=True))

    posterior, found_likelihood = posteriors(parsed, np.full(3, NO_AUTHOR, np.int32), prior)
    assert expected[expected < 0.9].max() > 0.01
    assert posterior == pytest.approx(expected, abs=1e-5)
    assert found_likelihood == pytest.approx(likelihood + lattice.log_scale)
    counts = (expected * (expected > NEGLIGIBLE)) @ events
    assert total_counts(parsed, posterior, len(prior.base)) == pytest.approx(counts, abs=1e-4)


@pytest.mark.parametrize("lang", POSTS)
def test_an_authors_post_is_read_under_the_counts_of_their_other_words(lang):
    """Three sweeps, in which a word is weighed without itself and its post's earlier words."""
    decoder, parsed = parsed_posts(lang)
    prior, lattice, author = random_prior(decoder), parsed.lattice, np.array([0, 0, 1], np.int32)
    events = event_counts(parsed, len(prior.base))
    token = np.arange(len(lattice.is_open)).repeat(np.diff(lattice.first_node))
    owner = author.repeat(np.diff(parsed.tokens.first))[token]
    expected = 1.0 * ~lattice.is_open[token]
    for _ in range(3):
        for start, stop in pairwise(parsed.tokens.first):
            weights = np.ones(len(token))
            for at in range(start, stop):
                own = token == at
                expected[own] *= not lattice.is_open[at]
                counted = expected * (expected > NEGLIGIBLE) * (owner == owner[own][0])
                counts = counted @ events + prior.strength[prior.group] * prior.schools.shares[0]
                shares = counts / np.bincount(prior.group, counts)[prior.group]
                weights[own] = node_weights(lattice, events, shares, prior.base)[own]
            inside = (start <= token) & (token < stop)
            expected[inside] = enumerated(lattice, start, stop, weights)[0][inside]

    posterior, _ = posteriors(parsed, author, prior)
    assert posterior == pytest.approx(expected, abs=1e-4)
    assert posterior != pytest.approx(posteriors(parsed, 0 * author - 1, prior)[0], abs=1e-4)
    found = author_counts(parsed, author, posterior, len(prior.base))
    for who in (0, 1):
        counts = (expected * (expected > NEGLIGIBLE) * (owner == who)) @ events
        own = found.author == who
        assert found.amount[own] == pytest.approx(counts[found.event[own]], abs=1e-3)
        assert found.amount[own].sum() == pytest.approx(counts.sum(), abs=1e-2)
