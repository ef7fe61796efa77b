"""Posts by day, gathered into as many bars as a chart can show."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from deroman.models.arrays.ragged import Array

MAX_BARS = 100
MAX_SERIES = 8

_UNITS = {"day": "D", "week": "W", "month": "M", "year": "Y"}
_STRAYS = 0.01
_STRAY_SPAN = 3


@dataclass(frozen=True)
class Timeline:
    unit: str
    labels: list[str]
    series: dict[str, Array]
    strays: int
    """Posts dated so far from the rest, as in 1970, that they would flatten the chart."""


def timeline(posts: Mapping[tuple[int | None, str], int]) -> Timeline | None:
    """From posts by day and series. None if no post has a date."""
    dated = sorted((day, name, n) for (day, name), n in posts.items() if day is not None)
    if not dated:
        return None
    days, counts = (np.array([row[place] for row in dated]) for place in (0, 2))
    names = np.array([row[1] for row in dated], object)
    inside = _near_the_rest(days, counts)
    strays, days, counts, names = counts[~inside].sum(), days[inside], counts[inside], names[inside]
    for unit, code in _UNITS.items():  # noqa: B007
        # NumPy's weeks start on Thursday.
        shift = np.timedelta64(3 * (code == "W"), "D")
        periods = (days.astype("M8[D]") + shift).astype(f"M8[{code}]")
        bars = (periods - periods[0]).astype(np.int64)
        if bars[-1] < MAX_BARS:
            break
    starts = np.arange(periods[0], periods[-1] + 1)
    labels = (starts - shift if shift else starts).astype(str).tolist()

    totals: Counter[str] = Counter()
    for name, count in zip(names, counts, strict=True):
        totals[name] += count
    large = [name for name, _ in totals.most_common(MAX_SERIES - (len(totals) > MAX_SERIES))]
    series = {name: np.bincount(bars, counts * (names == name)) for name in large}
    if len(large) < len(totals):
        rest = np.bincount(bars, counts) - sum(series.values())
        series[f"{len(totals) - len(large)} others"] = rest
    return Timeline(unit, labels, series, int(strays))


def _near_the_rest(days: Array, counts: Array) -> Array:
    shares = [_STRAYS, 1 - _STRAYS]
    first, last = np.quantile(days, shares, weights=counts, method="inverted_cdf")
    margin = _STRAY_SPAN * max(last - first, MAX_BARS)
    inside: Array = (days >= first - margin) & (days <= last + margin)
    return inside
