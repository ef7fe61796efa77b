import json

import pytest

from tests.normalize.formats.files import posts, write


def times(*spelled):
    lines = [json.dumps({"text": "da", "date": value}) for value in spelled]
    found = posts(write("posts.jsonl", "\n".join(lines)))
    return [post["created_at"] and f"{post['created_at']:%Y-%m-%d %H:%M}" for post in found]


@pytest.mark.parametrize(
    "spelled",
    [
        "2024-03-14T21:05:00Z",
        "2024-03-14 21:05",
        "2024-03-15T02:35:00+05:30",
        "2024-03-14T22:05:00.123456789+0100",
        "2024-03-14 21:05:00 UTC",
        "2024/03/14 21:05",
        "14.03.2024 21:05:00",
        "14/03/24, 21:05",
        "3/14/2024 9:05 PM",
        "Thu Mar 14 21:05:00 +0000 2024",
        "Thu, 14 Mar 2024 16:05:00 -0500",
        "March 14th, 2024 at 5:05 pm EDT",
        "14 марта 2024 в 21:05",
        "mardi 14 mars 2024 à 21h05",
        "١٤ مارس ٢٠٢٤ ٩:٠٥ م",
        1710450300,
        "1710450300000",
        1710450300.5,
        45365.87847222,
    ],
)
def test_spellings(spelled):
    assert times(spelled, None, "") == ["2024-03-14 21:05", None, None]


@pytest.mark.parametrize(
    "spelled", ["yesterday", "31/02/2024", "14 March", "21:05", 7, "2024-03-14 21:05 XYZ"]
)
def test_what_is_no_time_stays_in_extra(spelled):
    (post,) = posts(write("posts.jsonl", json.dumps({"text": "da", "date": spelled})))
    assert (post["created_at"], json.loads(post["extra"])) == (None, {"date": spelled})


@pytest.mark.usefixtures("small_blocks")
def test_the_whole_file_settles_the_order_of_day_and_month():
    unsettled = ["03/04/2024"] * 30
    assert set(times(*unsettled)) == {None}
    assert times(*unsettled, "13/04/2024")[0] == "2024-04-03 00:00"
    assert times(*unsettled, "04/13/2024")[0] == "2024-03-04 00:00"
    assert times("03.04.2024", "04/04/2024") == ["2024-04-03 00:00", "2024-04-04 00:00"]


def test_date_and_time_in_two_columns():
    (post,) = posts(write("posts.csv", "Date,Time,text\n2024-03-14,21:05,da\n"))
    assert (str(post["created_at"]), post["extra"]) == ("2024-03-14 21:05:00+00:00", None)
