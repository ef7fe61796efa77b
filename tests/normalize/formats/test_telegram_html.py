"""Pages laid out as Telegram Desktop's exporter writes them."""

import json
from pathlib import Path

import pytest

from deroman.models.errors import DeromanError
from tests.normalize.formats.files import assert_converts, convert, posts, records, said, write


def div(kind, content, attributes=""):
    return f'\n   <div class="{kind}"{attributes}>\n{content}\n   </div>\n'


def message(number, name, body):
    date = div("pull_right date details", "09:01", ' title="14.03.2024 09:01:00 UTC+03:00"')
    picture = div("pull_left userpic_wrap", div("initials", "P")) if name else ""
    content = picture + div("body", date + (div("from_name", name) if name else "") + body)
    return div(
        f"message default clearfix{'' if name else ' joined'}", content, f' id="message{number}"'
    )


def page(*messages):
    day = div("message service", div("body details", "privet"), ' id="message-1"')
    history = div("history", '<a href="messages2.html">privet</a>' + day + "".join(messages))
    body = div("page_header", div("text bold", "privet ")) + div("page_body chat_page", history)
    return f"<!DOCTYPE html>\n<html>\n <body>{body}</body>\n\n</html>\n"


def test_only_what_people_wrote_changes():
    marked = (
        "<strong>⟦privet⟧</strong> &lt;3<br><code>privet</code> "
        '<a href="https://t.me/privet">@privet</a> '
        '<a href="" onclick="return ShowMentionName()">privet</a> '
        '<a href="https://a.b/privet">⟦spasibo⟧</a>'
    )
    forwarded = div("from_name", 'spasibo <span class="date details"> 01.03.2024 09:00:00</span>')
    poll = div("question bold", "⟦privet⟧") + div("details", "Anonymous poll")
    poll += div("answer", '- ⟦spasibo⟧ <span class="details">1 vote</span>')
    path = assert_converts(
        "messages.html",
        page(
            message(1, "privet &amp; da via @bot", div("text", marked)),
            message(2, None, div("forwarded body", forwarded + div("text", "⟦spasibo⟧"))),
            message(3, "Deleted Account", div("media_wrap clearfix", div("media_poll", poll))),
            message(4, "da", div("media_wrap", div("body", div("title bold", "privet")))),
        ),
    )
    assert said(path) == [
        ("privet & da", "privet <3\nprivet @privet privet spasibo"),
        ("privet & da", "spasibo"),
        (None, "privet\nspasibo"),
        ("da", ""),
    ]
    first = posts(path)[0]
    assert (first["id"], str(first["created_at"])) == ("1", "2024-03-14 06:01:00+00:00")
    assert json.loads(first["extra"])["chat"] == "privet"


@pytest.mark.parametrize("rare", ["", "&#x09;"])
def test_escapes_are_read_and_kept(rare):
    text = f"&quot;⟦privet⟧&quot; &amp;lt;<br>&lt;3 {rare}⟦spasibo⟧"
    path = assert_converts("messages.html", page(message(1, "O&apos;da", div("text", text))))
    assert said(path) == [("O'da", f'"privet" &lt;\n<3 {chr(9) * bool(rare)}spasibo')]


def test_pages_are_read_in_order_and_sent_files_are_not():
    for number in range(1, 12):
        name = f"export/messages{number if number > 1 else ''}.html"
        write(name, page(message(number, "Vera", div("text", "privet"))))
    write("export/files/list.txt", "privet")
    rows = records(convert(Path("export"), "all.jsonl"))
    assert [(row["id"], row["native"]) for row in rows] == [
        (f"{n}", "привет") for n in range(1, 12)
    ]


def test_a_cut_page_is_refused():
    with pytest.raises(DeromanError, match="cut short"):
        convert(write("messages.html", page(message(1, "Vera", div("text", "privet")))[:-60]))
