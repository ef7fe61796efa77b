"""The choices in a batch of posts: a node for each candidate at each word, and edges between."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.jit import kernel, subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.language.word_model import BOUNDARY, WordModel
from deroman.models.language.word_table import LONGEST_PHRASE
from deroman.models.settings import ScoringSettings
from deroman.normalize.candidates.records import (
    ARTICLE,
    CODE,
    CODE_ROW,
    NATIVE,
    PROCLITIC,
    STAYS,
    Candidates,
)
from deroman.normalize.decoding.latin_runs import BONUS_SHARE, hopeless_latin
from deroman.normalize.text.phrases import Phrases
from deroman.normalize.text.shapes import NO_CODE, Shapes
from deroman.normalize.text.tokenizer import APART, Tokens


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


class Parsed(NamedTuple):
    """Posts with all their possible readings: what stays the same while EM runs."""

    tokens: Tokens
    candidates: Candidates
    lattice: Lattice


def build_lattice(
    tokens: Tokens,
    words: Array,
    phrases: Phrases,
    shapes: Shapes,
    candidates: Candidates,
    word_model: WordModel,
    weights: ScoringSettings,
) -> Lattice:
    """`words` numbers each token, and after them each phrase."""
    count = len(tokens.start)
    nodes = int((candidates.first[words + 1] - candidates.first[words]).sum())
    # A code that is far behind the word's best reading needs no node.
    is_code = shapes.code > NO_CODE
    best = candidates.score[candidates.first[words[:count][is_code]]]
    is_code[is_code] = shapes.code[is_code] > best - 10
    no_latin = hopeless_latin(tokens.first, words, shapes.latin, candidates, weights)
    nodes += int(np.count_nonzero(is_code)) - int(np.count_nonzero(no_latin))
    first_node, first_arriving, first_edge = np.zeros((3, count + 1), np.int64)
    candidate, end, arriving = np.empty((3, nodes), np.int32)
    unset, is_open = np.empty(0, np.float32), np.empty(count, bool)
    arrivals = Ragged(arriving, first_arriving)
    lattice = Lattice(first_node, candidate, end, unset, arrivals, first_edge, unset, is_open, 0.0)
    _lay_out(tokens.first, words, phrases, is_code, no_latin, candidates.first, lattice)

    scores = np.zeros(nodes + first_edge[-1], np.float32)
    pairs = np.empty((3, nodes + len(scores)), np.int32)
    switching, opening = _switching(weights), weights.into_latin / 2
    asked, log_scale = _score(
        tokens, shapes, lattice, candidates, switching, opening, scores, pairs
    )
    previous, following, place = pairs[:, :asked]
    pmi = word_model.pmi(previous, following, weights.classes)
    np.add.at(scores, place, np.float32(weights.context) * pmi)
    np.exp(scores, out=scores)
    return lattice._replace(weight=scores[:nodes], edge_weight=scores[nodes:], log_scale=log_scale)


def _switching(weights: ScoringSettings) -> Array:
    """The score of one kind of candidate following another."""
    scores = np.zeros((CODE + 1, CODE + 1), np.float32)
    scores[:, STAYS], scores[STAYS] = weights.into_latin, weights.out_of_latin
    scores[CODE, STAYS] = weights.into_latin / 2
    scores[STAYS, STAYS] = weights.within_latin
    for kind in (NATIVE, PROCLITIC, ARTICLE):
        scores[ARTICLE, kind] = weights.loose_article
    scores[ARTICLE, STAYS] = weights.into_latin / 2
    return scores


@kernel
def _lay_out(
    first_token: Array,
    words: Array,
    phrases: Phrases,
    is_code: Array,
    no_latin: Array,
    first_candidate: Array,
    lattice: Lattice,
) -> None:
    """Fill in all of `lattice` but its weights."""
    first_node, arriving = lattice.first_node, lattice.arriving
    node = phrase = arrived = covered = 0  # phrases reach as far as `covered`
    for post in range(len(first_token) - 1):
        for token in range(first_token[post], first_token[post + 1]):
            reach = LONGEST_PHRASE if covered >= token else 1
            for earlier in range(first_node[max(token - reach, first_token[post])], node):
                if lattice.end[earlier] == token:
                    arriving.data[arrived] = earlier
                    arrived += 1
            has_phrase = phrase < len(phrases.token) and phrases.token[phrase] == token
            for is_phrase in range(2 if has_phrase else 1):
                word, end, dropped = words[token], token + 1, wide(no_latin[token])
                if is_phrase:
                    word, end = words[len(lattice.is_open) + phrase], token + phrases.span[phrase]
                    phrase, covered, dropped = phrase + 1, max(covered, end), 0
                for candidate in range(first_candidate[word], first_candidate[word + 1] - dropped):
                    lattice.candidate[node], lattice.end[node] = candidate, end
                    node += 1
            if is_code[token]:
                lattice.candidate[node], lattice.end[node] = CODE_ROW, token + 1
                node += 1
            first_node[token + 1], arriving.offsets[token + 1] = node, arrived
            edges = (node - first_node[token]) * (arrived - arriving.offsets[token])
            lattice.first_edge[token + 1] = lattice.first_edge[token] + edges
            lattice.is_open[token] = node > first_node[token] + 1 or covered > token


@subkernel
def _ask(pairs: Array, asked: int, previous: int, following: int, place: int) -> int:
    """Note that the score at `place` needs the PMI of two words."""
    pairs[0, asked], pairs[1, asked], pairs[2, asked] = previous, following, place
    return asked + 1


@kernel
def _score(
    tokens: Tokens,
    shapes: Shapes,
    lattice: Lattice,
    candidates: Candidates,
    switching: Array,
    latin_opening: float,
    scores: Array,
    pairs: Array,
) -> tuple[int, float]:
    """Score the nodes and then the edges, and list the word pairs whose PMI each still needs.

    Returns how many `pairs` there are, and the sum of the scores that were taken out. A settled
    node keeps the score 0, and so does an only edge: no choice depends on them.
    """
    first_node, arriving, kind = lattice.first_node, lattice.arriving, candidates.kind
    asked, log_scale = 0, 0.0
    for post in range(len(tokens.first) - 1):
        start, stop = tokens.first[post], tokens.first[post + 1]
        for token in range(start, stop):
            log_scale += candidates.score[lattice.candidate[first_node[token]]]
            is_apart = tokens.link[token] == APART
            edge = len(lattice.end) + lattice.first_edge[token]
            has_choice = lattice.first_edge[token + 1] > lattice.first_edge[token] + 1
            for node in range(first_node[token], first_node[token + 1]):
                own, end = lattice.candidate[node], lattice.end[node]
                if lattice.is_open[token]:
                    score = np.float64(
                        shapes.code[token] if own == CODE_ROW else candidates.score[own]
                    )
                    score += shapes.latin[token] if kind[own] == STAYS else 0
                    for covered in range(token, end):
                        score -= candidates.score[lattice.candidate[first_node[covered]]]
                    if token == start and kind[own] == STAYS:
                        score += latin_opening + (candidates.latin_bonus[own] if end == stop else 0)
                    scores[node] = min(max(score, -60.0), 60.0)
                    if is_apart:
                        asked = _ask(pairs, asked, BOUNDARY, candidates.first_word[own], node)
                    if end == stop or tokens.link[end] == APART:
                        asked = _ask(pairs, asked, candidates.last_word[own], BOUNDARY, node)
                if not has_choice:
                    continue
                for row in range(arriving.offsets[token], arriving.offsets[token + 1]):
                    before = lattice.candidate[arriving.data[row]]
                    scores[edge] = switching[kind[before], kind[own]]
                    if kind[before] == STAYS and kind[own] == STAYS:
                        bonus = candidates.latin_bonus[before] + candidates.latin_bonus[own]
                        scores[edge] += BONUS_SHARE * bonus
                    elif not is_apart:
                        last, first = candidates.last_word[before], candidates.first_word[own]
                        asked = _ask(pairs, asked, last, first, edge)
                    edge += 1
    return asked, log_scale
