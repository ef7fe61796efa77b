"""What a rebuild changes."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Prefix

from deroman.flows.store import Store
from deroman.flows.store.files import DamagedFile
from deroman.flows.store.layout import NORMALIZED
from deroman.flows.store.manifest import Part

MAX_EXAMPLES = 3
EXAMPLE_LENGTH = 70


@dataclass
class Differences:
    count: int = 0
    examples: list[tuple[str, str]] = field(default_factory=list)

    def compare(self, store: Store, part: Part, rows: pa.Table) -> None:
        """Add the posts that the part had converted otherwise."""
        if not part.converted_rows:
            return
        with suppress(DamagedFile):  # which may be why it is being rebuilt
            before = store.read_table(f"{NORMALIZED}/{part.name}", ["native"])["native"]
            before, after = before[: len(rows)], rows["native"][: len(before)]
            changed = np.flatnonzero(np.asarray(pc.not_equal(before, after).fill_null(False)))
            self.count += len(changed)
            for row in changed[: MAX_EXAMPLES - len(self.examples)]:
                self.examples.append(_excerpts(before[row].as_py(), after[row].as_py()))


def _excerpts(before: str, after: str) -> tuple[str, str]:
    """One line of each, around their first difference."""
    start = max(0, Prefix.similarity(before, after) - EXAMPLE_LENGTH // 2)

    def excerpt(text: str) -> str:
        end = start + EXAMPLE_LENGTH
        line = "".join(c if c.isprintable() else " " for c in text[start:end])
        return "..." * (start > 0) + line + "..." * (end < len(text))

    return excerpt(before), excerpt(after)
