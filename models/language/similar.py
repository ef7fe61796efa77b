"""Finds a word's readings under a loose key, which the spellings of one word tend to share."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.models.language.word_table import JOINS, LATIN, Entries

SIMILAR_FILE = "similar.arrow"
_OTHER_VOTE = 0.15  # of another dialect's entry, where the pack's own has 1
_OFTEN_UNTYPED = "23"  # those who use no digits leave these sounds out, or type an apostrophe
_DIGITLESS_VOTE = 0.4  # of an own entry, under its key without them
_UNSEEN_VOTE = 0.5  # for the readings that no table has
_MIN_KEY = 3  # shorter ones are shared by too many words


def loose_keys(words: Ragged, alike: Mapping[str, str]) -> Ragged:
    """Each spelling in `alike` is replaced, in that order, and then doubled letters are single."""
    lines = words.as_lines()
    for typed, usual in alike.items():
        lines = lines.replace(typed.encode(), usual.encode())
    data = np.frombuffer(b"\n" + lines, np.uint8)
    return Ragged.of_lines(data[1:][(data[1:] != data[:-1]) | (data[1:] == ord("\n"))].tobytes())


def similar_entries(own: Entries, others: Sequence[Entries], alike: Mapping[str, str]) -> Entries:
    """Native readings by loose key. Shares sum to less than 1: the fewer the entries, the less."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    digitless = {**alike, **dict.fromkeys(_OFTEN_UNTYPED, "")}
    voters = [(own, alike, 1.0), (own, digitless, _DIGITLESS_VOTE)]
    for entries, replaced, weight in [*voters, *((x, alike, _OTHER_VOTE) for x in others)]:
        keys = loose_keys(Ragged.of(entries), replaced).to_list()
        for key, readings in zip(keys, entries.values(), strict=True):
            for reading, share in readings.items():
                if len(key) >= _MIN_KEY and " " not in key and reading[-1] not in (JOINS, LATIN):
                    votes[key][reading] += weight * share  # type: ignore[assignment]
    return {
        key: {text: vote / (counts.total() + _UNSEEN_VOTE) for text, vote in counts.items()}
        for key, counts in sorted(votes.items())
    }
