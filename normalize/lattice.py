"""The choices in a batch of posts: a node for each candidate at each word, and edges between."""

from typing import NamedTuple

import numpy as np

from deroman.models.manifest import Weights
from deroman.models.ragged import Array, Ragged, offsets_of, ranges
from deroman.models.word_model import BOUNDARY, WordModel
from deroman.normalize.candidates import Candidates
from deroman.normalize.proposals import ARTICLE, NATIVE, PROCLITIC, STAYS
from deroman.normalize.tokens import APART, Tokens


class Phrases(NamedTuple):
    """Runs of tokens that may also be read as one word, at most one from each token."""

    token: Array
    span: Array
    word: Array


class Lattice(NamedTuple):
    """The nodes that start at token `t` are rows `first_node[t]` to `first_node[t + 1]`.

    The edges into them are a matrix from `first_edge[t]` on, with a row for each of those nodes
    and a column for each node in row `t` of `arriving`. A post's first token has none.
    """

    first_node: Array
    candidate: Array
    end: Array  # the token after the node's last
    weight: Array
    arriving: Ragged
    first_edge: Array
    edge_weight: Array
    is_open: Array  # for each token: whether there is more than one way through it
    log_scale: float  # what was taken out of the weights to keep them near 1


def build_lattice(
    tokens: Tokens,
    words: Array,
    phrases: Phrases,
    candidates: Candidates,
    word_model: WordModel,
    weights: Weights,
) -> Lattice:
    count = len(words)
    starts, sizes = np.zeros((2, count, 2), np.int32)
    ends = np.arange(1, count + 1, dtype=np.int32).repeat(2).reshape(count, 2)
    for rows, column, word in ((slice(None), 0, words), (phrases.token, 1, phrases.word)):
        starts[rows, column] = candidates.first[word]
        sizes[rows, column] = candidates.first[word + 1] - starts[rows, column]
    ends[phrases.token, 1] = phrases.token + phrases.span
    leaving = sizes[:, 0] + sizes[:, 1]
    first_node = offsets_of(leaving)
    candidate = ranges(starts.ravel(), sizes.ravel()).astype(np.int32)
    token, end = (
        np.arange(count, dtype=np.int32).repeat(leaving),
        ends.ravel().repeat(sizes.ravel()),
    )
    by_end = end.argsort(kind="stable").astype(np.int32)
    arriving = Ragged(by_end, offsets_of(np.bincount(end, minlength=count + 1)))

    is_open = leaving > 1
    is_open[ranges(phrases.token, phrases.span)] = True
    opens_post = np.zeros(count + 1, bool)
    opens_post[tokens.first] = True
    opens_clause = np.append(tokens.link == APART, True)

    # Settled nodes keep weight 1, and so do edges between two of them: nothing depends on it.
    scale = offsets_of(candidates.score[starts[:, 0]] * 1024) / 1024
    nodes = is_open[token].nonzero()[0]
    own, start, stop = candidate[nodes], token[nodes], end[nodes]
    score = (candidates.score[own] - (scale[stop] - scale[start])).astype(np.float32)
    stays = candidates.kind[own] == STAYS
    score += (stays & opens_post[start]) * np.float32(weights.into_latin / 2)
    score += (opens_post[start] & opens_post[stop]) * candidates.fluency[own]
    opening, closing = opens_clause[start].nonzero()[0], opens_clause[stop].nonzero()[0]

    entering = np.where(opens_post, 0, arriving.lengths)[:-1]
    first_edge = offsets_of(entering * leaving)
    asking = (entering * leaving > 1)[token].nonzero()[0]
    at, fan = token[asking], entering[token[asking]]
    edges = ranges(first_edge[at] + (asking - first_node[at]) * fan, fan)
    source, target = (
        candidate[by_end[ranges(arriving.offsets[at], fan)]],
        candidate[asking].repeat(fan),
    )
    kinds = candidates.kind[source] * 4 + candidates.kind[target]
    edge_score = _switching(weights)[kinds]
    latin = (kinds == STAYS * 4 + STAYS).nonzero()[0]
    edge_score[latin] += (
        candidates.fluency[source[latin]] + candidates.fluency[target[latin]]
    ) * 0.6
    linked = (~opens_clause[at].repeat(fan) & (kinds != STAYS * 4 + STAYS)).nonzero()[0]

    before = (
        np.full(len(opening), BOUNDARY),
        candidates.last_word[own[closing]],
        candidates.last_word[source[linked]],
    )
    after = (
        candidates.first_word[own[opening]],
        np.full(len(closing), BOUNDARY),
        candidates.first_word[target[linked]],
    )
    affinity = weights.context * word_model.affinities(
        np.concatenate(before), np.concatenate(after)
    )
    score[opening] += affinity[: len(opening)]
    score[closing] += affinity[len(opening) : len(opening) + len(closing)]
    edge_score[linked] += affinity[len(opening) + len(closing) :]

    weight, edge_weight = np.ones(len(candidate), np.float32), np.ones(first_edge[-1], np.float32)
    weight[nodes], edge_weight[edges] = (
        np.exp(score.clip(-80, 80)),
        np.exp(edge_score.clip(-30, 30)),
    )
    return Lattice(
        first_node, candidate, end, weight, arriving, first_edge, edge_weight, is_open, scale[-1]
    )


def _switching(weights: Weights) -> Array:
    """The score of one kind of candidate following another, flattened."""
    scores = np.zeros((4, 4), np.float32)
    scores[:, STAYS], scores[STAYS] = weights.into_latin, weights.out_of_latin
    scores[STAYS, STAYS] = weights.within_latin
    scores[ARTICLE, [NATIVE, PROCLITIC, ARTICLE]] = weights.loose_article
    scores[ARTICLE, STAYS] = weights.into_latin / 2
    return scores.ravel()
