"""Forward-backward and the expected counts against enumeration of every path."""

import numpy as np
import pytest

from deroman.models.arrays.ragged import Ragged
from deroman.models.pack import load_pack
from deroman.normalize.decoding.decoder import Decoder
from deroman.normalize.text.batch import Batch

POSTS = {
    "ru": ["on bil v more i pil", "mi", "eto moi mir, a ti kto"],
    "arz": ["el gaw fi masr", "in sha allah el ward, ok", "7ar"],
}


def paths(lattice, token, stop, previous=None):
    if token == stop:
        yield 1.0, []
        return
    arriving = lattice.arriving.take(np.array([token])).data.tolist()
    for row, node in enumerate(range(*lattice.first_node[token : token + 2])):
        weight = float(lattice.weight[node])
        if previous is not None:
            edge = lattice.first_edge[token] + row * len(arriving) + arriving.index(previous)
            weight *= float(lattice.edge_weight[edge])
        for rest, nodes in paths(lattice, lattice.end[node], stop, node):
            yield weight * rest, [node, *nodes]


@pytest.mark.parametrize("lang", POSTS)
def test_posteriors_likelihood_and_counts_equal_enumeration(lang):
    decoder, batch = Decoder(load_pack(lang), "phonetic"), Batch.of(Ragged.of(POSTS[lang]))
    parsed = tokens, candidates, lattice = decoder.parse(batch, np.arange(3))
    usual = decoder.habits.usual
    corpus = usual * np.random.default_rng(0).uniform(0.5, 2, len(usual))
    events = [candidates.events.take(np.array([candidate])).data for candidate in lattice.candidate]
    factors = np.array([np.prod(corpus[own] / usual[own]) for own in events])

    expected, counts, likelihood = np.zeros(len(events)), np.zeros(len(usual)), lattice.log_scale
    for start, stop in zip(tokens.first, tokens.first[1:], strict=False):
        weighed = [
            (weight * factors[nodes].prod(), nodes) for weight, nodes in paths(lattice, start, stop)
        ]
        total = sum(weight for weight, _ in weighed)
        likelihood += np.log(total)
        for weight, nodes in weighed:
            expected[nodes] += weight / total
    for node in np.flatnonzero(expected > 0.01):  # less is not counted
        np.add.at(counts, events[node], expected[node])

    posterior, found_likelihood = decoder.infer(parsed, batch.author, corpus)
    assert expected[expected < 0.9].max() > 0.01
    assert posterior == pytest.approx(expected, abs=1e-5)
    assert found_likelihood == pytest.approx(likelihood)
    assert decoder.totals(parsed, posterior) == pytest.approx(counts, abs=1e-4)


def test_phrases_give_the_lattice_nodes_over_several_words():
    decoder, batch = Decoder(load_pack("arz"), "phonetic"), Batch.of(Ragged.of(POSTS["arz"]))
    lattice = decoder.parse(batch, np.arange(3)).lattice
    starts = np.arange(len(lattice.is_open)).repeat(np.diff(lattice.first_node))
    assert set(lattice.end - starts) == {1, 2, 3}
