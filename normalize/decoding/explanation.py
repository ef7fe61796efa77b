"""Each word's ranked readings, for people who want to see why."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged, offsets_of
from deroman.normalize.candidates.records import STAYS
from deroman.normalize.conversion import Conversion, Decoded
from deroman.normalize.decoding.best_path import best_path
from deroman.normalize.decoding.rendering import Path, render
from deroman.normalize.engine import engine_for
from deroman.normalize.options import Options
from deroman.normalize.text.batch import Batch
from deroman.normalize.text.tokenizer import APART, Tokenizer, Tokens
from deroman.normalize.texts import encodable

_MIN_SHOWN = 0.001


class Reading(NamedTuple):
    native: str
    probability: float


class Word(NamedTuple):
    """`typed` is `text[start:end]`: a word, or words that are read as one. Best reading first."""

    start: int
    end: int
    typed: str
    readings: list[Reading]


def explain(text: str, options: Options) -> list[Word]:
    conversion = Conversion(engine_for(options), Ragged.of([encodable(text)]))
    position = offsets_of((conversion.batch.text.data & 0xC0) != 0x80).tolist()
    if conversion.decoded:
        spans, readings = _read(conversion, conversion.decoded[0])
    else:
        spans = Tokenizer().split(conversion.batch, np.zeros(1, np.int64))
        readings = [[] for _ in spans.start]
    words = []
    for start, end, found in zip(spans.start, spans.end, readings, strict=True):
        typed = text[position[start] : position[end]]
        ranked = [Reading(native or typed, share) for native, share in found or [("", 1.0)]]
        words.append(Word(position[start], position[end], typed, ranked))
    return words


def _read(conversion: Conversion, part: Decoded) -> tuple[Tokens, list[list[tuple[str, float]]]]:
    """The spans that were chosen, and the readings of each; "" where it stays as typed."""
    tokens, candidates, lattice = part.parsed
    chosen = best_path(lattice, part.posterior)
    heads = np.flatnonzero(chosen >= 0)
    token = np.arange(len(chosen)).repeat(np.diff(lattice.first_node))
    rivals = (chosen[token] >= 0) & (lattice.end == lattice.end[chosen[token]])
    nodes = np.flatnonzero(rivals & (part.posterior >= _MIN_SHOWN))
    nodes = nodes[np.lexsort((-part.posterior[nodes], token[nodes]))]
    texts = _written(conversion, part, token[nodes], nodes)
    readings: dict[int, list[tuple[str, float]]] = {head: [] for head in heads.tolist()}
    for node, native in zip(nodes.tolist(), texts, strict=True):
        stays = candidates.kind[lattice.candidate[node]] >= STAYS
        readings[token[node]].append(
            ("" if stays else native, min(float(part.posterior[node]), 1.0))
        )
    ends = tokens.end[lattice.end[chosen[heads]] - 1]
    return tokens._replace(start=tokens.start[heads], end=ends), list(readings.values())


def _written(conversion: Conversion, part: Decoded, token: Array, nodes: Array) -> list[str]:
    """Each node's text with the writer's capitals, rendered as a post of its own."""
    tokens, candidates, lattice = part.parsed
    start, end = tokens.start[token], tokens.end[lattice.end[nodes] - 1]
    typed = conversion.batch.text.spans(start, end - start + 1)
    visible = Ragged(part.group.words.batch.visible, start).spans(start, end - start + 1).data
    rows = np.arange(len(nodes) + 1)
    alone = Tokens(
        rows[:-1],
        rows,
        typed.offsets[:-1],
        typed.offsets[1:] - 1,
        np.full(len(nodes), APART, np.uint8),
    )
    path = Path(lattice.candidate[nodes], rows[1:].astype(np.int32))
    return render(Batch(typed, visible), alone, path, candidates, part.group.decoder.lettering)[
        0
    ].to_list()
