"""The raw rows that wait for conversion, and the options that each was read under."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deroman.flows.store import Store
from deroman.flows.store.layout import RAW
from deroman.flows.store.manifest import Manifest, Part

_POST_BYTES = 16
"""What a post costs the engine beside its text, so that empty ones count too."""


def first_row(manifest: Manifest, part: Part) -> int:
    return 0 if manifest.rebuilding else part.converted_rows


def work_in(manifest: Manifest, part: Part) -> int:
    """How much of the part waits, in bytes of text."""
    done = 0 if manifest.rebuilding else part.converted_bytes
    return part.text_bytes - done + _POST_BYTES * (part.rows - first_row(manifest, part))


def waiting_rows(
    store: Store, manifest: Manifest, part: Part, columns: Sequence[str] | None = None
) -> pa.Table:
    return store.read_table(f"{RAW}/{part.name}", columns).slice(first_row(manifest, part))


def by_options(manifest: Manifest, posts: pa.Table) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """Each number of options in use, with the places of its rows."""
    numbers = np.array([known.options for known in manifest.inputs])[posts["input"].to_numpy()]
    for number in np.unique(numbers):
        yield int(number), np.flatnonzero(numbers == number)
