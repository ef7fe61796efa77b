from datetime import date

import pytest

from deroman.flows.publish.report.timeline import timeline

MONDAY = (date(2024, 3, 11) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("days", "unit", "first"),
    [(0, "day", "2024-03-11"), (200, "week", "2024-03-11"), (900, "month", "2024-03")],
)
def test_the_unit_follows_the_span(days, unit, first):
    found = timeline({(MONDAY, "a"): 2, (MONDAY + days, "b"): 3, (None, "a"): 9})
    assert (found.unit, found.labels[0]) == (unit, first)
    assert (found.series["a"][0], found.series["b"][-1], found.series["a"].sum()) == (2, 3, 2)


def test_a_stray_date_is_counted_and_not_drawn():
    found = timeline({(0, "a"): 1, (MONDAY, "a"): 500, (MONDAY + 2, "a"): 500})
    assert (found.strays, found.series["a"].tolist()) == (1, [500, 0, 500])


def test_small_series_are_merged_and_no_post_is_lost():
    found = timeline({(MONDAY, f"source {n}"): n for n in range(1, 21)})
    assert list(found.series)[-2:] == ["source 14", "13 others"]
    assert sum(found.series.values()) == 210
