"""Shortens the very first conversion: another process compiles the later steps meanwhile."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from deroman.models.arrays.jit import first_compilation
from deroman.models.arrays.ragged import Ragged
from deroman.models.manifest import Weights
from deroman.models.pack import load_pack
from deroman.normalize.adaptation.authors import HabitPrior, posteriors
from deroman.normalize.candidates.cache import Candidates
from deroman.normalize.candidates.pruning import rank
from deroman.normalize.candidates.search import Readings
from deroman.normalize.decoding.lattice import Lattice, Phrases, build_lattice
from deroman.normalize.decoding.rendering import choose, render
from deroman.normalize.text.tokenizer import Tokenizer, Tokens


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
    first = np.zeros(1, np.int64)
    text, events = Ragged(octets, first), Ragged(np.zeros(0, np.int16), first)
    tokens = Tokens(longs, first, longs, longs, octets)
    candidates = Candidates(first, floats, octets, ints, ints, floats, text, events)
    lattice = Lattice(first, ints, ints, floats, Ragged(ints, first), first, floats, truths, 0.0)
    render(text, tokens, ints, ints, candidates, Tokenizer(), longs, ints)
    choose(lattice, tokens, candidates, floats)
    posteriors(lattice, first, ints, events, HabitPrior(octets, longs, doubles, doubles, doubles))
    words = load_pack("ru").word_model
    build_lattice(tokens, ints, Phrases(longs, longs), candidates, words, Weights())
    rank(Readings.given(longs, floats, text), floats, floats, Weights(), octets, 0)


if __name__ == "__main__":
    _compile_later_steps()
