"""The words of a stored conversion that could well be read otherwise."""

import re
from typing import NamedTuple

from deroman.normalize.converter import Converter
from deroman.normalize.options import Options

DOUBTFUL = 0.75
"""A word is doubtful if its likeliest reading has less than this probability."""
MAX_READINGS = 4
MIN_PROBABILITY = 0.01


class Doubt(NamedTuple):
    typed: tuple[int, int]
    """Its start and end in the text."""
    converted: tuple[int, int] | None
    """The same in the conversion, if it can be found there."""
    readings: list[tuple[str, float]]


def find_doubts(text: str, native: str, options: Options | None) -> list[Doubt]:
    """Reads the text again with the pack alone. Without the pack, there are none."""
    doubts = []
    typed_done = done = 0
    for word in Converter.of(options).explain(text) if options else ():
        either = "|".join(re.escape(reading.native) for reading in word.readings)
        # The stored post was read with its author's habits, so any of the readings may be there.
        reach = done + 2 * (word.end - typed_done) + 5
        found = re.compile(rf"(?i)(?<!\w)(?:{either})(?!\w)").search(native, done, reach)
        if found:
            typed_done, done = word.end, found.end()
        if word.readings and word.readings[0].probability < DOUBTFUL:
            readings = [(r.native, r.probability) for r in word.readings[:MAX_READINGS]]
            readings = [reading for reading in readings if reading[1] >= MIN_PROBABILITY]
            doubts.append(Doubt((word.start, word.end), found and found.span(), readings))
    return doubts
