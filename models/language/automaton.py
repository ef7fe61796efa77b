"""Distributions over words as automata over letters: a lexicon, or an n-gram model of letters.

Both kinds have the same nodes, so one search serves both. Letters are numbered from 1.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.files import load_arrays, save_arrays
from deroman.models.arrays.jit import count_bits, index, kernel, record_type, subkernel, wide
from deroman.models.arrays.ragged import Array, Ragged, offsets_of
from deroman.models.estimation import kneser_ney

MAX_LETTERS = 62
LONGEST_WORD = 32
NATS = 0.125
"""Costs are negative log probabilities in bytes; this is their unit."""
NEVER = 255

_COLUMNS = ("letter", "children", "cost", "stop", "backoff", "links")
NODE = record_type(
    [
        ("letters", np.int64),  # a bit for each letter that leads on
        ("first_child", np.int32),
        ("cost", np.uint8),  # of the letter that led here
        ("stop", np.uint8),  # of ending the word here
        ("backoff", np.uint8),  # of going on from `links` instead
    ]
)


class Graph(NamedTuple):
    """An automaton as kernels read it."""

    nodes: Array
    links: Array  # each node's shorter context; empty in a lexicon


def _cost(probability: Array) -> Array:
    with np.errstate(divide="ignore"):
        cost: Array = np.clip(np.rint(-np.log(probability) / NATS), 0, NEVER).astype(np.uint8)
    return cost


class Automaton:
    """Nodes in breadth-first order. A letter model also links each node to its shorter context."""

    def __init__(self, **columns: Array) -> None:
        self._letter = columns["letter"]
        self.graph = Graph(np.empty(len(columns["letter"]), NODE), columns["links"])
        self.is_lexicon = not len(self.graph.links)
        self.start = 0 if self.is_lexicon else 1  # a letter model's node 1 is the word's start
        letter, children, cost = columns["letter"], columns["children"], columns["cost"]
        _expand(letter, children, cost, columns["stop"], columns["backoff"], self.graph.nodes)

    @property
    def _columns(self) -> dict[str, Array]:
        nodes, links = self.graph
        children = np.bitwise_count(nodes["letters"].astype(np.uint64))
        costs = {name: nodes[name] for name in ("cost", "stop", "backoff")}
        return {"letter": self._letter, "children": children, **costs, "links": links}

    @classmethod
    def load(cls, path: Path) -> "Automaton":
        return cls(**dict(zip(_COLUMNS, load_arrays(path, *_COLUMNS), strict=True)))

    def save(self, path: Path) -> None:
        save_arrays(path, **self._columns)

    @classmethod
    def lexicon(cls, words: Ragged, weights: Array) -> "Automaton":
        """A trie in which each prefix costs what all the words below it weigh."""
        lengths, weights = words.lengths, weights / weights.sum()
        rows: Array = np.arange(words.size)
        at_node: Array = np.zeros(words.size, np.int64)
        mass: Array = np.ones(1)
        letters: list[Array] = [np.zeros(1, np.uint8)]
        costs, stops, children = [_cost(mass)], [], []
        for depth in range(lengths.max() + 1):
            ends = lengths[rows] == depth
            stop = _cost(np.bincount(at_node[ends], weights[rows[ends]], len(mass)))
            stops.append(np.where(stop == NEVER, NEVER, stop - _cost(mass)))
            rows, at_node = rows[~ends], at_node[~ends]
            steps = at_node * 64 + words.data[words.offsets[rows] + depth]
            steps, at_node = np.unique(steps, return_inverse=True)
            children.append(np.bincount(steps >> 6, minlength=len(mass)))
            above, mass = _cost(mass)[steps >> 6], np.bincount(at_node, weights[rows])
            letters.append(steps & 63)
            costs.append(_cost(mass) - above)
        backoffs = [np.zeros_like(level) for level in letters]
        return cls._of(letters, children, costs, stops, backoffs, np.zeros(0))

    @classmethod
    def letter_model(
        cls, words: Ragged, weights: Array, letters: int, order: int, min_mass: float = 0.0
    ) -> "Automaton":
        """An n-gram model of how words are spelled, for those that no lexicon holds."""
        tokens = np.insert(words.data, words.offsets, kneser_ney.END)
        token_weights = np.concatenate([[0.0], weights.repeat(words.lengths + 1)])
        levels = kneser_ney.estimate(tokens, token_weights, letters + 1, order, min_mass)
        first = np.concatenate([[0], 1 + offsets_of(np.array([len(x.token) for x in levels]))])
        parent = np.concatenate([x.context + first[n] for n, x in enumerate(levels)])
        links = np.concatenate([[-1], *(x.suffix + first[n] for n, x in enumerate(levels))])
        letter = np.concatenate([[0], *(x.token for x in levels)])
        probability = np.concatenate([[1.0], *(x.probability for x in levels)])
        backoff = np.concatenate([[1.0], *(x.backoff for x in levels)])
        stop = np.zeros(len(letter))
        stop[parent[letter[1:] == kneser_ney.END]] = probability[1:][letter[1:] == kneser_ney.END]
        for n in range(1, order + 1):
            unseen = first[n] + np.flatnonzero(stop[first[n] : first[n + 1]] == 0)
            stop[unseen] = backoff[unseen] * stop[links[unseen]]
        children = np.bincount(parent, minlength=len(letter))
        costs = [[_cost(column)] for column in (probability, stop, backoff)]
        return cls._of([letter], [children], costs[0], costs[1], costs[2], links)

    @classmethod
    def chains(cls, words: Ragged) -> tuple["Automaton", Array]:
        """An automaton that accepts just word `i` from the `i`th of the nodes returned."""
        letter = np.insert(words.data, words.offsets[:-1], MAX_LETTERS + 1)
        roots = words.offsets[:-1] + np.arange(words.size)
        stop = np.full(len(letter), NEVER)
        stop[roots + words.lengths] = 0
        children = np.arange(len(letter)) < len(letter) - 1
        free = np.zeros(len(letter))
        return cls._of([letter], [children], [free], [stop], [free], np.zeros(0)), roots

    @classmethod
    def _of(
        cls,
        letter: Sequence[Array],
        children: Sequence[Array],
        cost: Sequence[Array],
        stop: Sequence[Array],
        backoff: Sequence[Array],
        links: Array,
    ) -> "Automaton":
        levels = {
            "letter": letter,
            "children": children,
            "cost": cost,
            "stop": stop,
            "backoff": backoff,
        }
        columns = {name: np.concatenate(parts).astype(np.uint8) for name, parts in levels.items()}
        return cls(**columns, links=links.astype(np.int32))

    def log_probabilities(self, words: Ragged) -> Array:
        """For words as letter numbers; minus infinity where a word has no path."""
        scores = np.empty(words.size, np.float32)
        _score(self.graph, self.start, words.data, words.offsets, scores)
        return scores

    def likeliest(self, limit: int) -> tuple[Ragged, Array]:
        """A lexicon's most probable words, as letter numbers, and their probabilities."""
        letter, children, cost, stop, *_ = self._columns.values()
        parent = np.concatenate([[0], np.arange(len(letter)).repeat(children)])
        total, above = cost.astype(np.int32), parent
        while above.any():  # pointer doubling sums the costs along each path
            total, above = total + total[above], above[above]
        ends = np.flatnonzero(stop != NEVER)
        ends = ends[np.argsort(total[ends] + stop[ends], kind="stable")[:limit]]
        backwards, at = [], ends
        while at.any():
            backwards.append(letter[at])
            at = parent[at]
        padded = np.stack(backwards[::-1], axis=1)
        words = Ragged(padded[padded > 0], offsets_of((padded > 0).sum(axis=1)))
        return words, np.exp(-NATS * (total[ends] + stop[ends]))


@subkernel
def step(graph: Graph, node: int, letter: int) -> tuple[int, int]:
    """The node that a letter leads to, or -1, and what it costs."""
    (nodes, links), cost = graph, 0
    here = nodes[index(node)]
    while not (here.letters >> letter) & 1:
        if len(links) == 0 or node == 0:
            return -1, 0
        cost += wide(here.backoff)
        node = links[index(node)]
        here = nodes[index(node)]
    child = here.first_child + count_bits(here.letters & ((1 << letter) - 1))
    return child, cost + wide(nodes[index(child)].cost)


@kernel
def _expand(
    letter: Array, children: Array, cost: Array, stop: Array, backoff: Array, nodes: Array
) -> None:
    """Fill `nodes` from the columns of a file, where a node's children are only counted."""
    first = 1
    for at in range(len(nodes)):
        letters = 0
        for child in range(first, first + wide(children[at])):
            letters |= 1 << wide(letter[child])
        node = nodes[at]
        node.letters, node.first_child = letters, first
        node.cost, node.stop, node.backoff = cost[at], stop[at], backoff[at]
        first += wide(children[at])


@kernel
def _score(graph: Graph, start: int, letters: Array, offsets: Array, scores: Array) -> None:
    """Fill `scores` with the log probability of each word of letter numbers."""
    nodes = graph.nodes
    for word in range(len(scores)):
        node, total = start, 0
        for at in range(offsets[word], offsets[word + 1]):
            node, cost = step(graph, node, wide(letters[at]))
            if node < 0:
                break
            total += cost
        if node < 0 or nodes[node].stop == NEVER:
            scores[word] = -np.inf
        else:
            scores[word] = -NATS * (total + wide(nodes[node].stop))
