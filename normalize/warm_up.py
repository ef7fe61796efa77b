"""Shortens the very first conversion: another process compiles the later steps meanwhile."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from deroman.models.compiling import first_compilation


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
    """A post with no words needs every step but the search, which the first process is at."""
    import numpy as np

    from deroman.models.pack import load_pack
    from deroman.models.ragged import Ragged
    from deroman.normalize.batch import NO_AUTHOR, Batch
    from deroman.normalize.decoder import Decoder
    from deroman.normalize.protection import POST_END

    text = Ragged.of([""]).each_followed_by(POST_END)
    batch = Batch(text, text.data, np.full(1, NO_AUTHOR, np.int32))
    decoder = Decoder(load_pack("ru"), "phonetic")
    parsed = decoder.parse(batch, np.arange(1))
    decoder.write(batch, parsed, decoder.infer(parsed, batch.author, decoder.habits.usual)[0])


if __name__ == "__main__":
    _compile_later_steps()
