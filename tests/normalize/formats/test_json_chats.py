import json

import pytest

from deroman.models.errors import DeromanError
from tests.normalize.formats.files import SAMPLES, assert_converts, convert, posts, said, write


def telegram_message(text, entities=None, **more):
    entities = [{"type": "plain", "text": text}] if entities is None else entities
    return {
        "type": "message",
        "from": "privet",
        "from_id": "user1",
        "text": text,
        "text_entities": entities,
        **more,
    }


def telegram(*messages, **layout):
    return json.dumps({"name": "privet", "messages": messages}, ensure_ascii=False, **layout)


@pytest.mark.parametrize("layout", [{}, {"indent": 1}, {"indent": "\t", "sort_keys": True}])
def test_telegram_in_any_layout(layout):
    parts = [
        {"type": "text_link", "text": "⟦privet⟧", "href": "privet"},
        {"type": "plain", "text": ' "⟦spasibo⟧"\n'},
        {"type": "pre", "text": "privet", "language": ""},
        {"type": "mention_name", "text": "spasibo", "user_id": 5},
    ]
    poll = {"question": "⟦privet⟧?", "answers": [{"text": "⟦spasibo⟧", "voters": 1}]}
    path = assert_converts(
        "result.json",
        telegram(
            telegram_message([parts[0], parts[1]["text"], *parts[2:]], parts),
            telegram_message("", [], poll=poll, inline_bot_buttons=[[{"text": "privet"}]]),
            {"type": "service", "text": "privet", "title": "privet"},
            {"type": "unsupported"},
            **layout,
        ),
    )
    (_, formatted), (_, polled) = said(path)
    assert formatted == 'privet "spasibo"\nprivetspasibo'
    assert sorted(polled.split("\n")) == ["privet?", "spasibo"]


def test_telegram_entities_that_differ_from_the_text_are_converted_too():
    entities = [{"type": "plain", "text": "⟦privet⟧ "}, {"type": "bold", "text": "⟦spasibo⟧"}]
    path = assert_converts(
        "result.json", telegram(telegram_message("⟦privet⟧ ⟦spasibo⟧", entities))
    )
    assert said(path) == [("privet", "privet spasibo")]


def test_a_whole_telegram_account(heard):
    account = {
        "about": "privet",
        "contacts": {"list": [{"first_name": "privet"}] * 5000},
        "chats": {
            "list": [
                {"name": "dacha", "messages": [telegram_message("⟦privet⟧")]},
                {"messages": []},
            ]
        },
        "left_chats": {"list": [{"messages": [telegram_message("⟦spasibo⟧", from_id="user2")]}]},
    }
    path = assert_converts("result.json", json.dumps(account, ensure_ascii=False, indent=1))
    assert heard == [[("user1", "privet"), ("user2", "spasibo")]]  # namesakes are two authors
    assert [json.loads(post["extra"])["chat"] for post in posts(path)] == ["dacha", None]


def test_escapes_keep_their_spelling():
    text = r"⟦privet⟧ \/ / \uD83D\uDE42 \ud83d\ude42 \ud83d \x07 \u0022⟦spasibo⟧\" \\"
    assert_converts("result.json", telegram(telegram_message("TEXT")).replace("TEXT", text))


def test_a_chat_without_messages_comes_back_as_it_is():
    chat = write("result.json", '{\n "type": "personal_chat",\n "messages": []\n}')
    assert convert(chat).read_bytes() == chat.read_bytes()
    assert posts(chat) == []


def test_discord_forwards_mentions_and_bots():
    author = {"id": "1", "name": "gleb", "nickname": "privet vsem"}
    messages = [
        {"type": "Default", "content": "", "forwardedMessage": {"content": "⟦privet⟧"}},
        {"type": "Reply", "content": "@privet vsem ⟦spasibo⟧", "mentions": [author]},
        {"type": "ChannelNameChange", "content": "Changed the channel name: privet"},
        {"type": "Default", "content": "⟦privet⟧", "embeds": [{"title": "privet"}]},
    ]
    export = {"guild": {"name": "privet"}, "messages": [m | {"author": author} for m in messages]}
    path = assert_converts("chat.json", json.dumps(export, ensure_ascii=False, indent=2))
    assert [text for _, text in said(path)] == ["privet", "@privet vsem spasibo", "privet"]


def test_discords_csv_of_2018():
    rows = [
        '"privet#1";"14-Mar-18 09:01 PM";"⟦privet⟧; ""⟦spasibo⟧""";"";',
        '"privet#1";"14-Mar-18 09:02 PM";"Joined the server.";"";',
    ]
    path = assert_converts("chat.csv", "\r\n".join(["Author;Date;Content;Attachments;", *rows]))
    assert said(path) == [("privet#1", 'privet; "spasibo"')]
    assert str(posts(path)[0]["created_at"]) == "2018-03-14 21:01:00+00:00"


def test_discords_csv_saved_again_by_a_spreadsheet():
    rows = [
        "sep=;",
        "March",
        "",
        "Content;Author ID;author;Date;Attachments",
        "⟦privet⟧;1;privet;;",
    ]
    assert said(assert_converts("chat.csv", "\r\n".join(rows), "utf-16")) == [("privet", "privet")]


def mojibake(text):
    return text.encode().decode("latin-1")


def messenger(texts, spell):
    messages = [{"sender_name": spell("Gleb Ёлкин"), "content": spell(text)} for text in texts]
    return json.dumps({"messages": messages}, indent=2, ensure_ascii=spell is mojibake)


@pytest.mark.parametrize("spell", [mojibake, str], ids=["as exported", "repaired"])
def test_messenger_is_written_back_as_it_came(spell):
    notices = [
        "Gleb отправил вложение.",
        "You named the group privet.",
        "Reacted 😆 to your message ",
    ]
    typed = write(
        "message_1.json", messenger(["privet 🙂 ёж", "spasibo (modifié)", *notices], spell)
    )
    expected = messenger(["привет 🙂 ёж", "спасибо (modifié)", *notices], spell)
    assert convert(typed).read_text() == expected
    assert said(typed)[0] == ("Gleb Ёлкин", "privet 🙂 ёж")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:600], r"line 3\d: the JSON ends too early"),
        (lambda data: data.replace(b'"id": 3,', b'"id" 3,'), "line 34: not valid JSON"),
        (lambda data: data.replace(b"Gleb", b"\xc3\xeb"), "line 38: not UTF-8"),
    ],
)
def test_broken_json_names_its_line(damage, message):
    broken = write("result.json", damage((SAMPLES / "telegram-chat.json").read_bytes()))
    with pytest.raises(DeromanError, match=f"result.json, {message}"):
        convert(broken)


@pytest.mark.parametrize(("kind", "title"), [("poll", "question"), ("todo_list", "title")])
def test_telegrams_polls_and_to_do_lists(kind, title):
    marked = [{"type": "code", "text": "privet"}, " ", {"type": "bold", "text": "⟦privet⟧"}]
    content = {title: "⟦privet⟧", "answers": [{"text": "⟦spasibo⟧"}, {"text": marked}]}
    message = {"id": 1, "type": "message", "from_id": "user1", kind: content, "text": ""}
    chat = json.dumps({"id": 7, "messages": [message]}, ensure_ascii=False, indent=1)
    (post,) = posts(assert_converts("result.json", chat))
    assert (post["text"], post["chat_id"]) == ("privet\nspasibo\nprivet privet", "telegram:7")
