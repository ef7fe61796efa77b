"""Logs that are known by nothing but a header that recurs with a time and a name."""

import pytest

from tests.normalize.formats.files import assert_converts, convert, posts, records, said, write

QIP = "-------------------------------------->-\n"
DATED = [
    "[14.03.2024 21:05] @: ",
    "[14.03.2024 21:05:00 | Edited 21:06:00] @: ",
    "[2024-03-14T21:05:00Z] <@> ",
    "[3/14/2024 9:05 PM] @\n",
    "[14-Mar-24 09:05 PM] @\n",
    "2024-03-14 21:05:00 @: ",
    "2024-03-14 21:05 | @ | ",
    "14.03.2024 - 21:05 - @: ",
    "Mar 14, 2024 9:05 pm @: ",
    "(14.03.2024 21:05:00) @: ",
    QIP + "@ (21:05:00 14/03/2024)\n",
    "\u200e@ (14.03.2024 21:05):\n",
    "@ (3/14/2024 9:05:00 PM): ",
    "@, [14.03.2024 21:05]\n",
    "@, [14 Mar 2024 at 21:05:00]:\n",
    "@ — 14.03.2024 21:05\n",
    "2024年3月14日 下午9:05 - @: ",
    "2024년 3월 14일 오후 9:05, @: ",
    "14 de marzo de 2024, 21:05 - @: ",
    "[2024/3/14 21:05:00]@：",
    "[14.03.2024 21:05] @ - ",
    "1710450300 @: ",
    "@ » Thu Mar 14th, 2024 9:05 pm\n",
    "@, 14.03.2024 21:05:\n",
    "@ 14.03.24 21:05\n",
    "@ 14 мар 2024 в 21:05\n",
]
UNDATED = [
    "[14.03, 21:05] @: ",
    "[21:05, 14/03] @: ",
    "[21:05] @: ",
    "(9:05:00 PM) @: ",
    "21:05 @: ",
    "@ (21:05):\n",
    "@ — Today at 9:05 PM\n",
    "@  9:05 PM\n",
    "@, 21:05\n",
    "21:05:00\t@:\t",
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("header", DATED + UNDATED)
def test_names_and_times_stay(header, line_end):
    first, second = (header.replace("@", name) for name in ("Privet Da", "Marina"))
    log = f"{first}⟦privet⟧: 18:30\n\n⟦spasibo⟧\n\n{second}⟦spasibo⟧\n"
    path = assert_converts("log.txt", log.replace("\n", line_end))
    assert said(path) == [("Privet Da", "privet: 18:30\n\nspasibo"), ("Marina", "spasibo")]
    expected = "2024-03-14 21:05:00+00:00" if header in DATED else "None"
    assert str(posts(path)[1]["created_at"]) == expected


@pytest.mark.parametrize("header", ["@ 21:05\n", "21:05 @\n", "@ (21:05) ", "@: 21:05 "])
def test_a_header_like_any_sentence_counts_if_its_names_recur(header):
    names = ["privet", "spasibo", "privet"]
    log = "".join(f"{header.replace('@', name)}⟦privet⟧\n" for name in names)
    assert said(assert_converts("log.txt", log)) == [(name, "privet") for name in names]


@pytest.mark.usefixtures("small_blocks")
def test_qip_nicks_and_an_empty_message():
    names = {".:Dima:.": "⟦privet⟧\n", "123456789": "", "privet (doma)": "⟦spasibo⟧\n"}
    log = "".join(f"{QIP}{n} (21:05:00 14/03/2010)\n{text}\n" for n, text in names.items())
    path = assert_converts("123.txt", log)
    assert said(path) == [(".:Dima:.", "privet"), ("123456789", ""), ("privet (doma)", "spasibo")]


def test_pidgin_gives_the_day_once():
    path = assert_converts(
        "log.txt",
        "Conversation with privet at Thu 14 Mar 2024 09:00:00 PM MSK on da (icq)\n"
        "(21:05:00) privet: ⟦privet⟧\n(21:05:10) privet has gone away.\n(21:06:00) da: ⟦spasibo⟧\n",
    )
    assert [f"{post['created_at']:%d %R}" for post in posts(path)] == ["14 21:05", "14 21:06"]


def test_a_copy_from_telegram_keeps_its_labels():
    path = assert_converts(
        "log.txt",
        "Vera, [14.03.2024 21:05]\n[ Photo ]\n\n"
        "Gleb, [14.03.2024 21:06]\n[In reply to privet]\n⟦spasibo⟧\n",
    )
    assert said(path) == [("Vera", ""), ("Gleb", "spasibo")]


def test_discords_text():
    rule = "=" * 62
    path = assert_converts(
        "dacha.txt",
        f"{rule}\nGuild: privet\nChannel: privet / da\nAfter: 3/1/2024 12:00 AM\n{rule}\n\n"
        "[3/14/2024 9:05 AM] privet (pinned)\n⟦privet⟧ @spasibo\n\n{Reactions}\nprivet (2)\n\n"
        "[3/14/2024 9:06 AM] spasibo\nPinned a message.\n\n\n"
        "[3/14/2024 9:07 AM] spasibo\n\n\n{Attachments}\nprivet.png\n\n{Embed}\nprivet\n\n\n"
        "[3/14/2024 9:08 AM] spasibo\n\n\n{Forwarded Message}\n⟦privet⟧\n"
        "Originally sent: 3/1/2024 9:00 AM\n\n\n"
        "[3/14/2024 9:09 AM] spasibo\n⟦spasibo⟧\n\n\n"
        f"{rule}\nExported 5 message(s)\n{rule}\n",
    )
    texts = ["privet @spasibo", "", "privet", "spasibo"]
    assert said(path) == list(zip(["privet", *["spasibo"] * 3], texts, strict=True))
    assert [row["text"] for row in records(convert(path, "out.jsonl"))] == texts


@pytest.mark.parametrize("header", [*DATED[:4], DATED[5], "Mar 14 21:05:00 <@>\t"])
def test_no_break_spaces_and_a_message_alone(header):
    log = f"{header.replace('@', 'Privet')}⟦privet⟧ ⟦spasibo⟧\n".replace(" ", "\xa0")
    assert said(assert_converts("log.txt", log)) == [("Privet", "privet\xa0spasibo")]


def test_lines_above_the_log_are_not_passed_over_in_silence(caplog):
    assert_converts("log.txt", "privet\n" + "[21:05] Vera: ⟦spasibo⟧\n" * 2)
    assert "log.txt: the lines above" in caplog.text


def test_a_log_below_other_text_can_be_named():
    log = "privet\n" * 12 + "[21:05] privet: ⟦spasibo⟧\n" * 3
    assert_converts("notes.txt", log, format="log")
    assert said(write("notes.txt", log), format="text")[0] == (None, "privet")
