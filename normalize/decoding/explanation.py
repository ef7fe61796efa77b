"""A post's analysis as plain Python values, for people who want to see why."""

from typing import Any, NamedTuple


class Reading(NamedTuple):
    native: str
    probability: float


class Word(NamedTuple):
    """`typed` is `text[start:end]`: a word, or words that are read as one. Best reading first."""

    start: int
    end: int
    typed: str
    readings: list[Reading]


def explained(text: str, words: list[dict[str, Any]]) -> list[Word]:
    """`words` is the text's cell in an analysis."""
    return [
        Word(
            word["start"],
            word["end"],
            text[word["start"] : word["end"]],
            [Reading(x["native"], x["probability"]) for x in (word, *word["alternatives"])],
        )
        for word in words
    ]
