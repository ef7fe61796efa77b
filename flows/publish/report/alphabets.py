"""Single writers' alphabets: what each types for a letter, and why."""

from collections import defaultdict
from dataclasses import dataclass
from typing import get_args

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.dataset.authors import with_shares
from deroman.models.channel.origins import Origin, origin
from deroman.models.pack import Pack
from deroman.normalize.adaptation.counts import OWN_STYLE

MAX_WRITERS = 12
_MIN_SHARE = 0.25
_MIN_COUNT = 0.5


@dataclass(frozen=True)
class Writer:
    author: str
    style: str
    spellings: dict[Origin, list[tuple[str, str]]]
    """Letters, each with a usual spelling."""


def alphabets(habits: pa.Table, pack: Pack) -> list[Writer]:
    """Those who have an alphabet of their own, and then the most active."""
    uses = habits.group_by(["author", "style"]).aggregate([("count", "sum")]).to_pylist()
    uses.sort(key=lambda row: (row["style"] != OWN_STYLE, -row["count_sum"], row["author"]))
    writers = []
    for row in uses[:MAX_WRITERS]:
        author, style = row["author"], row["style"]
        theirs = habits.filter((pc.field("author") == author) & (pc.field("style") == style))
        found = defaultdict(list)
        for habit in with_shares([theirs]).to_pylist():
            if habit["share"] >= _MIN_SHARE and habit["count"] >= _MIN_COUNT and habit["typed"]:
                spelling = habit["native"], habit["typed"]
                found[origin(pack, *spelling)].append(spelling)
        if found:
            writers.append(
                Writer(author, style, {o: found[o] for o in get_args(Origin) if o in found})
            )
    return writers
