"""Trains the tagger on the word tables of a script's languages together."""

from collections.abc import Sequence

import numpy as np

from deroman.models.arrays.jit import kernel
from deroman.models.arrays.ragged import Array, Ragged, offsets_of
from deroman.models.channel.emission import Emission
from deroman.models.channel.tagger import FEATURES, TAGGER_FILE, Tagger, features
from deroman.models.pack import Pack
from deroman.normalize.training.emissions import WordPairs, align

_HIDDEN = 128
_EPOCHS = 10
_BATCH = 512
_DROPOUT = 0.08


def write_taggers(packs: Sequence[Pack]) -> None:
    """One network, told each example's language, which then becomes that language's bias."""
    examples = [_examples(pack, FEATURES + number) for number, pack in enumerate(packs)]
    inputs, wanted, weight = (np.concatenate(column) for column in zip(*examples, strict=True))
    values = len(packs[0].alphabet) + 2
    random = np.random.default_rng(0)
    shapes = [(FEATURES + len(packs), _HIDDEN), (_HIDDEN, 2 * values), (2 * values,)]
    layers = [random.normal(0, 0.05, shape).astype(np.float32) for shape in shapes]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    order = np.concatenate([random.permutation(len(inputs)) for _ in range(_EPOCHS)])
    for start in range(0, len(order), _BATCH):
        rows = order[start : start + _BATCH]
        rate = 0.008 * (1 - start / len(order)) * min(1, (start + _BATCH) / (100 * _BATCH))
        gradients = _gradients(layers, inputs[rows], wanted[rows], weight[rows], random)
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            _adam(layer.ravel(), gradient.ravel(), mean.ravel(), square.ravel(), rate)
    embedding, output, output_bias = layers
    for pack, bias in zip(packs, embedding[FEATURES:], strict=True):
        Tagger.of(embedding[:FEATURES], bias, output, output_bias).save(pack.folder / TAGGER_FILE)


def _examples(pack: Pack, language_feature: int) -> tuple[Array, Array, Array]:
    emission = pack.emission(pack.styles[0])
    pairs = WordPairs.of([pack.table.entries()], pack.alphabet)
    aligned = align(pairs, emission, pack.alphabet)
    widths = Ragged.of(emission.typed).lengths
    whole = np.bincount(aligned.events.row_of_each(), widths[aligned.events.data])
    aligned = aligned.take(np.flatnonzero(whole == pairs.typed.lengths[aligned.word]))
    wanted = _labels(emission, widths, aligned.events)
    inputs = np.insert(features(pairs.typed.take(aligned.word)), 0, language_feature, axis=1)
    return inputs, wanted.data, pairs.weight[aligned.word].repeat(wanted.lengths).astype(np.float32)


def _labels(emission: Emission, widths: Array, paths: Ragged) -> Ragged:
    """Those of each path's typed positions, two to a row."""
    letter, width = emission.letter[paths.data], widths[paths.data]
    before = offsets_of(width)
    offsets = offsets_of(np.diff(before[paths.offsets]) + 1)
    at = before[:-1] + paths.row_of_each()
    found = np.zeros((offsets[-1], 2), np.int64)
    found[:, 0] = emission.insertion.shape[1]  # inside a spelling
    found[at[width > 0], 0] = letter[width > 0]
    untyped = (width == 0) & (letter > 0)
    found[at[untyped], 1] = letter[untyped]
    return Ragged(found, offsets)


def _gradients(
    layers: list[Array], inputs: Array, wanted: Array, weight: Array, random: np.random.Generator
) -> list[Array]:
    embedding, output, output_bias = layers
    hidden = embedding[inputs].sum(axis=1)
    survives = random.random(hidden.shape, np.float32) > _DROPOUT
    gate = ((hidden > 0) & survives) / np.float32(1 - _DROPOUT)
    hidden *= gate
    logits = (hidden @ output + output_bias).reshape(len(inputs), 2, -1)
    error = np.exp(logits - logits.max(axis=2, keepdims=True))
    error /= error.sum(axis=2, keepdims=True)
    error[np.arange(len(inputs))[:, None], [0, 1], wanted] -= 1
    error = error.reshape(len(inputs), -1) * weight[:, None]
    scattered = np.zeros_like(embedding)
    _scatter(inputs, (error @ output.T) * gate, scattered)
    return [scattered, hidden.T @ error, error.sum(axis=0)]


@kernel
def _scatter(inputs: Array, gradient: Array, scattered: Array) -> None:
    """Add each example's `gradient` to the rows of `scattered` that its `inputs` name."""
    for row in range(len(inputs)):
        for slot in range(inputs.shape[1]):
            target, source = scattered[inputs[row, slot]], gradient[row]
            for unit in range(len(source)):
                target[unit] += source[unit]


@kernel
def _adam(layer: Array, gradient: Array, mean: Array, square: Array, rate: float) -> None:
    """Move `layer` one AdamW step, updating the running `mean` and `square` of its `gradient`."""
    step, decay = np.float32(rate), np.float32(1 - 0.06 * rate)
    for at in range(len(layer)):
        # The small constants keep unused weights from becoming slow subnormal numbers.
        mean[at] += np.float32(0.1) * (gradient[at] - mean[at]) + np.float32(1e-20)
        square[at] += np.float32(0.005) * (gradient[at] ** 2 - square[at]) + np.float32(1e-6)
        layer[at] = decay * layer[at] - step * mean[at] / np.sqrt(square[at])
