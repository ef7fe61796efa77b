"""Shows what a user's pairs are worth, on some that a trial pack has not seen."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from deroman.normalize.engine import Engine
from deroman.normalize.evaluation.metrics import comparable_words, score
from deroman.normalize.options import Options
from deroman.normalize.training.parallel import Pair

MIN_PAIRS = 10
_ONE_IN = 5
_MAX_HELD_OUT = 2000


class Validation(NamedTuple):
    """Character error rates."""

    pairs: int
    before: float
    after: float


def split(pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair]]:
    """The pairs to train on, and those held out. A repeated text is on one side only."""
    texts = {text for text, reference in pairs if comparable_words(reference)}
    count = min(len(texts) // _ONE_IN, _MAX_HELD_OUT) if len(texts) >= MIN_PAIRS else 0
    held = set(sorted(texts, key=lambda text: (zlib.crc32(text.encode()), text))[:count])
    return [x for x in pairs if x[0] not in held], [x for x in pairs if x[0] in held]


def validate(pairs: Sequence[Pair], base: Path, trial: Path) -> Validation:
    texts, references = zip(*pairs, strict=True)
    engines = (Engine(Options(str(folder))) for folder in (base, trial))
    outputs = (engine.convert(pa.array(texts)).posts["native"].to_pylist() for engine in engines)
    return Validation(len(pairs), *(score(output, references).cer for output in outputs))
