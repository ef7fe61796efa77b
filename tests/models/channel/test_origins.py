import pytest

from deroman.models.channel.origins import origin
from deroman.models.pack import load_pack


@pytest.mark.parametrize(
    ("lang", "events", "expected"),
    [
        ("ru", ["а a", "ш sh", "ш 6", "я ja"], "sound"),
        ("ru", ["ч 4", "у y", "ш w", "ж }I{"], "shape"),
        ("ru", ["ж *", "ш [", "ж zz"], "own"),
        ("arz", ["ش ch", " a"], "sound"),
        ("arz", ["ح 7", "ص 9"], "shape"),
        ("arz", ["ع &"], "own"),
    ],
)
def test_origins(lang, events, expected):
    assert {origin(load_pack(lang), *event.split(" ")) for event in events} == {expected}
