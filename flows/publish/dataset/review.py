"""Choosing the posts whose correction teaches the most."""

import heapq
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.dataset.fingerprints import fold
from deroman.flows.publish.doubts import Doubt, find_doubts
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.models.arrays.columns import whole
from deroman.models.arrays.ragged import Array
from deroman.normalize.options import Options

MAX_POSTS = 20_000
MAX_CHARACTERS = 1000
"""Nobody corrects a longer post in a spreadsheet's cell."""

_MIN_CANDIDATES = 30_000
_CANDIDATES_A_POST = 5
_EFFORT_IN_WORDS = 10
"""What a post costs its reviewer beside its words."""
_MIN_DOUBT = 0.02


def candidates_for(size: int) -> int:
    """How large a fair sample shows which words are frequent, and leaves a choice."""
    return max(_MIN_CANDIDATES, _CANDIDATES_A_POST * size)


def reviewable(posts: pa.Table) -> pa.Table:
    is_short = pc.less_equal(pc.utf8_length(posts["text"]), MAX_CHARACTERS)
    return posts.filter(pc.and_not(is_short, posts["verified"]))


def review_sheet(
    candidates: pa.Table, size: int, options: Mapping[str, Options], pseudonyms: Pseudonyms
) -> pa.Table:
    """The posts most worth correcting, best first."""
    chosen = candidates.take(pa.array(_most_useful(candidates, size), pa.int64()))
    marked, alternatives = [], []
    for post in chosen.to_pylist():
        doubts = find_doubts(post["text"], post["native"], options.get(post["lang"]))
        marked.append(_marked(post["native"], doubts))
        alternatives.append("\n".join(_alternatives(post["text"], doubt) for doubt in doubts))
    return pa.table(
        {
            "author": chosen["author"],
            "text": chosen["text"],
            "reference": chosen["native"],
            "doubtful": marked,
            "alternatives": alternatives,
            "lang": chosen["lang"],
            "confidence": chosen["confidence"],
            "key": pseudonyms.posts(chosen["key"].to_numpy()),
        }
    )


def _marked(native: str, doubts: list[Doubt]) -> str:
    for start, end in reversed([doubt.converted for doubt in doubts if doubt.converted]):
        native = f"{native[:start]}⟦{native[start:end]}⟧{native[end:]}"
    return native


def _alternatives(text: str, doubt: Doubt) -> str:
    # The left-to-right mark keeps each figure beside its Arabic word.
    readings = (f"{native}\u200e {probability:.0%}" for native, probability in doubt.readings)
    return f"{text[slice(*doubt.typed)]}: {', '.join(readings)}"


def _most_useful(posts: pa.Table, size: int) -> list[int]:
    """Greedily cover the most doubt for the least effort.

    A word is worth the doubt of all the posts that hold it, and only the first time it is chosen.
    """
    words = pc.ascii_split_whitespace(fold(whole(posts["text"])))
    owners, starts = words.value_parent_indices().to_numpy(), words.offsets.to_numpy()
    spelled = pc.binary_join_element_wise(whole(posts["lang"]).take(owners), words.flatten(), " ")
    numbers = spelled.dictionary_encode().indices.to_numpy()
    doubt = 1 + _MIN_DOUBT - posts["confidence"].fill_null(0).to_numpy()
    worth = np.bincount(numbers, doubt[owners])

    def own(row: int) -> Array:
        return np.unique(numbers[starts[row] : starts[row + 1]])

    def gain(row: int) -> float:
        effort = starts[row + 1] - starts[row] + _EFFORT_IN_WORDS
        return float(worth[own(row)].sum() * doubt[row] / effort)

    queue = [(-gain(row), row) for row in range(len(posts))]
    heapq.heapify(queue)
    chosen: list[int] = []
    while queue and len(chosen) < size:
        known, row = heapq.heappop(queue)
        # Gains only fall, so one that has not changed is still the best.
        if (now := -gain(row)) > known:
            heapq.heappush(queue, (now, row))
        else:
            chosen.append(row)
            worth[own(row)] = 0
    return chosen
