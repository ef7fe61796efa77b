"""Choosing the posts whose correction teaches the most."""

import heapq
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.dataset.fingerprints import fold
from deroman.flows.publish.doubts import Doubt, find_doubts
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.store import Store, identity
from deroman.flows.store.layout import NORMALIZED, RAW
from deroman.flows.store.manifest import Manifest
from deroman.models.arrays.columns import whole
from deroman.models.arrays.ragged import Array
from deroman.normalize.decoding.word_types import WORDS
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


def with_stored_words(store: Store, manifest: Manifest, posts: pa.Table) -> pa.Table:
    """Fetched for these few alone, since all posts' analyses would outweigh the export."""
    found: dict[int, object] = {}
    wanted = posts["key"].to_numpy()
    for part in manifest.parts if any(options.analyze for options in manifest.options) else ():
        keys = identity.leading_bits(store.read_table(f"{RAW}/{part.name}", ["key"])["key"])
        if len(rows := np.flatnonzero(np.isin(keys[: part.converted_rows], wanted))):
            words = store.read_table(f"{NORMALIZED}/{part.name}", ["words"])["words"].take(rows)
            found.update(zip(keys[rows].tolist(), words.to_pylist(), strict=True))
    return posts.append_column("words", pa.array(map(found.get, wanted.tolist()), WORDS))


def review_sheet(
    chosen: pa.Table, options: Mapping[str, Options], pseudonyms: Pseudonyms
) -> pa.Table:
    marked, alternatives = [], []
    for post, doubts in zip(chosen.to_pylist(), find_doubts(chosen, options), strict=True):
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


def most_useful(posts: pa.Table, size: int) -> pa.Table:
    """Greedily cover the most doubt for the least effort, the best post first.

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
    return posts.take(pa.array(chosen, pa.int64()))
