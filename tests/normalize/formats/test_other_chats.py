"""IRC, SMS and VK."""

import html

import pytest

from deroman.models.errors import DeromanError
from tests.normalize.formats.files import SAMPLES, assert_converts, convert, posts, said, write


def test_weechat():
    lines = [
        "-->\tprivet (~p@host) has joined #dacha",
        "@spasibo\tprivet: ⟦spasibo⟧",
        " *\tprivet ⟦privet⟧",
        "--\tprivet is now known as spasibo",
        "<--\tprivet has quit (spasibo)",
    ]
    path = assert_converts("irc.weechatlog", "".join(f"2024-03-14 09:02:00\t{x}\n" for x in lines))
    assert said(path) == [("spasibo", "privet: spasibo"), ("privet", "privet")]
    assert str(posts(path)[0]["created_at"]) == "2024-03-14 09:02:00+00:00"


@pytest.mark.parametrize(
    "time",
    [
        "09:02 ",
        "09:02:00",
        "[09:02] ",
        "[2024-03-14 09:02:00] ",
        "Mar 14 09:02:00 ",
        "2024-03-14T09:02:00Z ",
        "",
    ],
)
def test_irc_timestamps(time):
    lines = [
        "<+privet> ⟦spasibo⟧: \x034,12⟦privet⟧\x0f",
        "< da> privet, ⟦spasibo⟧",
        "<da> ⟦privet⟧",
    ]
    assert_converts("chat.log", "".join(f"{time}{line}\r\n" for line in lines))


def test_znc_takes_its_day_from_the_files_name():
    path = write("2024-03-14.log", (SAMPLES / "znc.log").read_bytes())
    assert str(posts(path)[0]["created_at"]) == "2024-03-14 09:02:00+00:00"


def test_hexchat():
    lines = [
        "**** BEGIN LOGGING AT Sun Dec 31 23:50:00 2023\n",
        "Dec 31 23:50:01 *\tNow talking on #dacha",
        "Dec 31 23:50:02 -irc.example.net-\tprivet",
        "Dec 31 23:50:03 *\tprivet (~p@host) has joined #dacha",
        "Dec 31 23:59:00 <privet>\t⟦spasibo⟧",
        "Jan 01 00:01:00 *\tprivet ⟦privet⟧",
        "Jan 01 00:02:00 *\tDisconnected (spasibo)",
    ]
    path = assert_converts("dacha.log", "\n".join(lines))
    assert [(p["author"], f"{p['created_at']:%F %R}") for p in posts(path)] == [
        ("privet", "2023-12-31 23:59"),
        ("privet", "2024-01-01 00:01"),
    ]


def test_mirc():
    lines = [
        "\r\nSession Start: Thu Mar 14 23:50:00 2024",
        "Session Ident: #privet",
        "\x0303[23:50] * Now talking in #privet",
        "[23:50] * Topic is 'privet'",
        "[23:50] -Global- privet",
        "[23:51] <@privet> ⟦spasibo⟧",
        "Session Time: Fri Mar 15 00:00:00 2024",
        "[00:01] * privet sets mode: +o spasibo",
        "[00:02] * privet ⟦privet⟧",
    ]
    path = assert_converts("dacha.log", "\r\n".join(lines))
    assert [(p["author"], f"{p['created_at']:%F %R}") for p in posts(path)] == [
        ("privet", "2024-03-14 23:51"),
        ("privet", "2024-03-15 00:02"),
    ]


def test_sms_attributes_and_groups():
    path = assert_converts(
        "sms.xml",
        """<?xml version='1.0' encoding='UTF-8' ?>
<!-- <sms body="privet" /> -->
<smses count="3">
  <sms body = '&quot;⟦privet⟧" > &#x1F642;&#13;&#10;⟦spasibo⟧' type="1" address="+1"
       contact_name="(Unknown)" subject="privet"/>
  <sms body="null" type="2" address="+1" />
  <mms msg_box="1" address="+1~+2" contact_name="Vera, Gleb">
    <parts><part text="⟦privet⟧" ct="text/plain" /><part ct="text/plain" text="⟦spasibo⟧" /></parts>
    <addrs><addr address="+1" type="151" /><addr address="+2" type="137" /></addrs>
  </mms>
</smses>""",
    )
    assert said(path) == [("+1", '"privet" > 🙂\r\nspasibo'), ("me", ""), ("+2", "privet\nspasibo")]


def vk_page(text):
    return (
        '<html><head><meta charset="windows-1251"></head><body><div class="message" data-id="1">'
        '<div class="message__header">You, at 9:07:00 pm on 14 Mar 2024'
        "<span class='message-edited'> (edited)</span></div>\n"
        f'<div>{text}<div class="kludges">privet Фото</div></div></div></body></html>'
    )


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_vk_markup_stays(encoding):
    text = '⟦privet⟧&#33;<br/>&quot;<b class="privet">⟦spasibo⟧</b>&quot; &lt;3<br>\n⟦privet⟧'
    path = assert_converts("messages0.html", vk_page(text), encoding)
    assert said(path) == [("You", 'privet!\n"spasibo" <3\n\nprivet')]
    assert str(posts(path)[0]["created_at"]) == "2024-03-14 21:07:00+00:00"


def test_vk_reads_an_escaped_apostrophe_as_a_soft_sign():
    page = write("messages0.html", vk_page("mozhet byt&#39;").encode("cp1251"))
    assert convert(page).read_bytes() == vk_page("может быть").encode("cp1251")


def test_vk_gets_arabic_as_character_references():
    page = write("messages0.html", vk_page("ana 3ayez").encode("cp1251"))
    assert "عايز" in html.unescape(convert(page, lang="arz").read_bytes().decode("cp1251"))


@pytest.mark.parametrize(("name", "end"), [("sms.xml", b"smotri"), ("vk-messages0.html", b"posle")])
def test_a_cut_file_is_refused(name, end):
    cut = write(name, (SAMPLES / name).read_bytes().partition(end)[0])
    with pytest.raises(DeromanError, match=rf"{name}, line \d+: .*cut short"):
        convert(cut)
