"""What the kernels should find, worked out by listing every path through a lattice."""

import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.models.pack import load_pack
from deroman.normalize.decoding.decoder import Decoder
from deroman.normalize.text.batch import Batch

POSTS = {
    "ru": ["on bil v more i pil", "mi", "eto moi mir, a ti kto"],
    "arz": ["el gaw fi masr", "in sha allah el ward, ok", "7ar"],
}


def parsed_posts(lang, posts=None):
    posts = posts or POSTS[lang]
    decoder = Decoder(load_pack(lang), "phonetic")
    return decoder, decoder.parse(
        decoder.look_up(Batch.of(Ragged.of(posts)), np.arange(len(posts)))
    )


def paths(lattice, token, stop, previous=None):
    """Each one's product of edge weights, and its nodes."""
    if token == stop:
        yield 1.0, []
        return
    arriving = lattice.arriving.take(np.array([token])).data.tolist()
    for row, node in enumerate(range(*lattice.first_node[token : token + 2])):
        weight = 1.0
        if previous is not None:
            edge = lattice.first_edge[token] + row * len(arriving) + arriving.index(previous)
            weight = float(lattice.edge_weight[edge])
        for rest, nodes in paths(lattice, lattice.end[node], stop, node):
            yield weight * rest, [node, *nodes]


def enumerated(lattice, start, stop, weights):
    """The posterior of every node, which is 0 outside these tokens, and their log-likelihood."""
    weighed = [
        (edges * weights[nodes].prod(), nodes) for edges, nodes in paths(lattice, start, stop)
    ]
    total, posterior = sum(weight for weight, _ in weighed), np.zeros(len(weights))
    for weight, nodes in weighed:
        posterior[nodes] += weight / total
    return posterior, np.log(total)


def event_counts(parsed, size):
    """[node, event]: how often the node's candidate has the event."""
    events = parsed.candidates.events.take(parsed.lattice.candidate)
    counts = np.zeros((events.size, size))
    np.add.at(counts, (events.row_of_each(), events.data), 1)
    return counts
