"""Cuts posts into bounded shares that keep each author's together.

A post's position is a 64-bit number. Its high bits come from its author, and its `POST_BITS` low
ones from the post, so that an author with too many posts for one share can still be split.
"""

import numpy as np

from deroman.models.arrays.ragged import Array

POST_BITS = 24


def cuts(positions: Array, sizes: Array, limit: int) -> list[int]:
    """Where to cut rows, sorted by author, into even stretches of about the limit.

    A cut moves to the nearest change of author. It stays inside an author only if that leaves a
    quarter of a stretch of them on each side, which is plenty to learn their habits from.
    """
    before = np.concatenate([[0], np.cumsum(sizes)])
    stretches = -(-before[-1] // limit)
    authors = positions >> POST_BITS
    found = set()
    for stretch in range(1, stretches):
        row = min(int(np.searchsorted(before, before[-1] * stretch // stretches)), len(sizes) - 1)
        start = int(np.searchsorted(authors, authors[row], "left"))
        end = int(np.searchsorted(authors, authors[row], "right"))
        distance, edge = min((abs(before[edge] - before[row]), edge) for edge in (start, end))
        found.add(edge if distance <= limit / 4 else row)
    return sorted(found - {0, len(sizes)})


def boundaries(samples: Array, sizes: Array, limit: int) -> list[int]:
    """The positions at which new shares begin, from sorted samples and the size each stands for."""
    found = set()
    for cut in cuts(samples, sizes, limit):
        before, after = int(samples[cut - 1]), int(samples[cut])
        is_one_author = before >> POST_BITS == after >> POST_BITS
        found.add(after if is_one_author else after >> POST_BITS << POST_BITS)
    return sorted(found)
