import json

import pytest
from babel import Locale

from deroman.models.errors import DeromanError
from tests.normalize.formats.files import batches, convert, posts, write


def times(*spelled, **read_options):
    lines = [json.dumps({"text": "da", "date": value}) for value in spelled]
    found = posts(write("posts.jsonl", "\n".join(lines)), **read_options)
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


@pytest.mark.parametrize("locale", ["zh", "ja", "ko", "tr", "el", "vi", "fa", "he", "hu", "fi"])
def test_day_periods(locale):
    names = Locale.parse(locale).day_periods["format"]["abbreviated"]
    for layout in ("2024/3/14 {0}{1}", "2024/3/14 {0} {1}", "2024/3/14, {1}\u202f{0}"):
        written = [layout.format(names[p], t) for p in ("am", "pm") for t in ("12:05", "9:05")]
        assert [time[-5:] for time in times(*written)] == ["00:05", "09:05", "12:05", "21:05"]


def test_periods_that_are_not_halves_of_the_day():
    clocks = ["晚上9:05", "凌晨12:05", "中午1:05", "11:05 ночи", "2:05 ночи", "klo 9.05"]
    found = times(*(f"14.03.2024 {clock}" for clock in clocks))
    assert [time[-5:] for time in found] == ["21:05", "00:05", "13:05", "23:05", "02:05", "09:05"]


@pytest.mark.parametrize("zone", ["Europe/Moscow", "+03:00", "UTC+3"])
def test_the_zone_is_for_times_that_name_none(zone):
    local = ["2024-03-14 21:05", "14.03.2024, 21:05 - ", 45365.87847222]
    absolute = ["2024-03-14T18:05:00Z", "14.03.2024 19:05:00 UTC+01:00", 1710439500]
    for written in local + absolute:
        assert times(written, timezone=zone) == ["2024-03-14 18:05"]


def test_summer_time():
    found = times("2024-01-14 12:00", "2024-07-14 12:00", timezone="Africa/Cairo")
    assert found == ["2024-01-14 10:00", "2024-07-14 09:00"]


def test_a_stated_order():
    found = [times("03/04/05", date_order=order)[0][:10] for order in ("dmy", "mdy", "ymd")]
    assert found == ["2005-04-03", "2005-03-04", "2003-04-05"]
    with pytest.raises(DeromanError, match="14/03/2024 is not in the order mdy"):
        times("03/04/2024", "14/03/2024", date_order="mdy")


def test_an_unsettled_order_is_said_once(caplog):
    for name in "ab":
        chat = write(f"chats/{name}.txt", "03/04/2024, 10:00 - Gleb: da\n" * 2)
    assert "--date-order" in batches(chat)[0].note
    convert(chat)
    convert(chat, "settled.csv", date_order="dmy")
    assert "--date-order" not in caplog.text
    convert(chat.parent, "all.csv")
    assert caplog.text.count("--date-order") == 1
