"""Shortens the very first conversion: another process compiles the later steps meanwhile."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from deroman.models.arrays.jit import first_compilation
from deroman.models.arrays.ragged import Ragged
from deroman.models.channel.schools import Schools
from deroman.models.language.folding import Folding
from deroman.models.pack import load_pack
from deroman.models.registry import bundled
from deroman.models.settings import Settings
from deroman.normalize.adaptation.authors import posteriors
from deroman.normalize.adaptation.prior import AuthorPrior
from deroman.normalize.candidates.pruning import Latin, prune
from deroman.normalize.candidates.records import Candidates, Readings
from deroman.normalize.decoding.best_path import best_path
from deroman.normalize.decoding.confidence import post_features
from deroman.normalize.decoding.lattice import Lattice, Parsed, build_lattice
from deroman.normalize.decoding.rendering import Lettering, Path, render
from deroman.normalize.text.batch import Batch
from deroman.normalize.text.phrases import Phrases
from deroman.normalize.text.shapes import Shapes
from deroman.normalize.text.tokenizer import Tokens


@contextmanager
def compiling_in_parallel() -> Iterator[None]:
    """Nothing is started unless something has to be compiled."""
    with ExitStack() as stack:

        def start() -> None:
            command, nowhere = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
            helper = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
            stack.enter_context(helper)
            stack.callback(helper.terminate)

        if (os.cpu_count() or 1) > 1:
            first_compilation.actions.append(start)
            stack.callback(first_compilation.actions.remove, start)
        yield


def _compile_later_steps() -> None:
    """Run the steps on no posts, the last first, so that the two processes meet in the middle."""
    longs, ints, floats, octets, truths, doubles = (np.zeros(0, kind) for kind in "lifB?d")
    first, settings = np.zeros(1, np.int64), Settings()
    text, events = Ragged(octets, first), Ragged(np.zeros(0, np.int16), first)
    tokens = Tokens(longs, first, longs, longs, octets)
    candidates = Candidates(first, floats, octets, ints, ints, floats, text, events)
    lattice = Lattice(first, ints, ints, floats, Ragged(ints, first), first, floats, truths, 0.0)
    lettering = Lettering.of("", Folding(ints, octets), longs, truths)
    render(Batch(text, octets), tokens, Path(ints, ints), candidates, lettering)
    post_features(lattice, first, candidates, floats, best_path(lattice, floats))
    prior = AuthorPrior(
        octets, doubles, Schools(doubles, np.zeros((1, 0)), np.zeros((0, 1)), longs), doubles
    )
    posteriors(Parsed(tokens, candidates, lattice), ints, prior)
    words = load_pack(next(iter(bundled()))).word_model
    build_lattice(
        tokens,
        ints,
        Phrases(longs, longs),
        Shapes(floats, floats),
        candidates,
        words,
        settings.scoring,
    )
    prune(Readings.given(longs, floats, text), Latin(floats, floats), settings, octets, 0)


if __name__ == "__main__":
    _compile_later_steps()
