import pytest

from tests.normalize.formats.files import assert_converts, convert, posts, said, write


@pytest.mark.parametrize(
    "header",
    [
        "14/03/2024, 21:05 - ",
        "3/14/24, 9:05 PM - ",
        "3/14/24, 9:05\u202fpm - ",
        "14/3/2024, 9:05\xa0p.\xa0m. - ",
        "14/3/24 9:05\u2009p.m. - ",
        "14.03.24, 21:05 - ",
        "14.3.2024 klo 21.05 - ",
        "14-03-2024 21:05 - ",
        "2024-03-14, 21:05 - ",
        "2024/03/14 21:05 - ",
        "2024. 03. 14. 21:05 - ",
        "14.03.2024 г., 21:05 ч. - ",
        "14/03/2024 à 21:05 - ",
        "2024-03-14 21 h 05 - ",
        "21:05, 14/03/2024 - ",
        "۱۴/۳/۲۰۲۴، ۲۱:۰۵ - ",
        "\u200f١٤\u200f/٣\u200f/٢٠٢٤\u200f، \u200f٩:٠٥\u200f م\u200f \u200f-\u200f ",
        "[14/03/2024, 21:05:00] ",
        "[3/14/24, 9:05:00\u202fPM] ",
        "[14.03.24 21.05.00] ",
        "\u200f[١٤\u200f/٣\u200f/٢٠٢٤، ٩:٠٥:٠٠ م] ",
        "14/03/2024 21:05:00: ",
        "3/14/24, 9:05:00 PM: ",
        "[2024/3/14 下午9:05:00] ",
        "2024. 3. 14. 오후 9:05 - ",
        "14.03.24 9:05:00 nachm.: ",
        "14. 3. 2024. 21:05:00 ",
        "3/14/24 9:05 PM ",
        "14 Mar 2024, 21:05 - ",
        "Mar 14, 2024, 9:05 PM - ",
        "[14 марта 2024 г., 21:05] ",
        "১৪/৩/২৪, ৯:০৫ PM - ",
    ],
)
def test_headers_of_any_locale(header):
    path = assert_converts(
        "chat.txt", f"{header}privet: ⟦privet⟧\n⟦spasibo⟧\n{header}da: ⟦spasibo⟧\n"
    )
    assert said(path) == [("privet", "privet\nspasibo"), ("da", "spasibo")]
    assert str(posts(path)[0]["created_at"]) == "2024-03-14 21:05:00+00:00"


@pytest.mark.parametrize(
    "body",
    [
        "<Médias omis>",
        "<Medien ausgeschlossen>",
        "Ce message a été supprimé",
        "You deleted this message",
        "Missed voice call",
        "location: https://maps.google.com/?q=55.7,37.6",
        "privet.pdf (file attached)\nprivet.pdf",
        "\u200eprivet vsem.jpg (archivo adjunto)\n⟦spasibo⟧",
        "⟦spasibo⟧ <Ce message a été modifié>",
        "⟦privet⟧ @\u2068privet Lunina\u2069 ⟦spasibo⟧",
        "⟦privet⟧ <3 ⟦spasibo⟧ >",
        "⟦privet⟧ \ufffc ⟦spasibo⟧ @\u2068Gleb\u2069 \ufffc⟦privet⟧",
        "\u200e⟦privet⟧",
        "mail.ru (⟦spasibo⟧)",
        "[14/03, 10:00] privet: ⟦spasibo⟧\n[10:01, 14/03/2024] privet: ⟦spasibo⟧",
        "POLL:\n⟦privet⟧\nOPTION: ⟦spasibo⟧ (1 vote)",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_apps_words_stay_on_android(body, line_end):
    chat = f"14/03/2024, 10:00 - Gleb: ⟦privet⟧\n14/03/2024, 10:01 - Gleb: {body}\n"
    assert_converts("chat.txt", chat.replace("\n", line_end))


@pytest.mark.parametrize(
    "body",
    [
        "\u200eprivet a ajouté spasibo",
        "privet.pdf • \u200e3 pages \u200edocument omitted",
        "⟦spasibo⟧ \u200eimage absente",
        "\u200ePOLL:\n⟦privet⟧\n\u200eOPTION: ⟦spasibo⟧ (\u200e2 votes)",
    ],
)
def test_the_apps_words_stay_on_ios(body):
    header = "[14/03/2024, 10:00:00] Gleb: "
    assert_converts("chat.txt", f"{header}⟦privet⟧\r\n{header}{body}\r\n")


def test_senders_and_notices():
    lines = [
        "Vous avez créé le groupe « privet: spasibo »",
        'Gleb changed the subject from "privet" to "privet: spasibo"',
        "\u202a+20 100 555 0143\u202c: ⟦privet⟧",
        'Ivan "Vanya" - rabota: ⟦spasibo⟧',
        "Gleb changed the group description: privet",
        "Gleb:",
    ]
    path = assert_converts("chat.txt", "".join(f"14/03/2024, 10:00 - {line}\n" for line in lines))
    assert said(path) == [
        ("+20 100 555 0143", "privet"),
        ('Ivan "Vanya" - rabota', "spasibo"),
        ("Gleb", ""),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_encoding_stays(encoding):
    assert_converts("chat.txt", "14/03/2024, 10:00 - Вера: ⟦privet⟧\r\n", encoding)


def test_windows_line_ends_give_the_same_posts():
    chat = "14/03/2024, 10:00 - Gleb: ⟦privet⟧\r\n\r\n⟦spasibo⟧\n⟦privet⟧ \r\n \r\n"
    assert said(assert_converts("chat.txt", chat)) == [("Gleb", "privet\n\nspasibo\nprivet")]


def test_an_excerpt_may_start_inside_a_message():
    assert_converts("chat.txt", "spasibo\n" + "14/03/2024, 10:00 - Gleb: ⟦privet⟧\n" * 2)


def test_the_converter_gets_whole_messages_and_their_senders(heard):
    convert(
        write(
            "chat.txt",
            "1/2/24, 10:00 - Gleb: nu @\u2068Vera\u2069 kak\ndela\n1/2/24, 10:01 - Vera: null\n",
        )
    )
    assert heard == [[("Gleb", "nu \ufffc kak\ndela")]]


def test_a_date_is_null_until_the_file_settles_its_order():
    chat = "03/04/2024, 10:00 - Gleb: privet\n"
    assert posts(write("open.txt", chat))[0]["created_at"] is None
    settled = posts(write("settled.txt", chat + "03/14/2024, 10:00 - Gleb: da\n"))
    assert str(settled[0]["created_at"].date()) == "2024-03-04"


def test_format_overrules_the_content():
    chat = write("chat.txt", "14/03/2024, 10:00 - spasibo: privet\n")
    assert convert(chat, format="text").read_text() == "14/03/2024, 10:00 - спасибо: привет\n"


@pytest.mark.parametrize(
    "body", ["<media omitted>", "<\u200eimage omitted>", "<省略多媒体>", "a1.jpg <attached>"]
)
def test_old_placeholders_are_empty_texts(body):
    chat = assert_converts("chat.txt", f"14/03/2024, 09:05 - Vera: {body}\n")
    assert said(chat) == [("Vera", "")]


def test_a_name_may_lack_its_space():
    lines = ["Gleb: da", "Gleb:nu: da", "Vera L:da", "Gleb :): da", "Gleb shared https://a.b"]
    path = write("chat.txt", "".join(f"14/03/2024, 10:00 - {line}\n" for line in lines))
    assert said(path) == [("Gleb", "da"), ("Gleb", "nu: da"), ("Vera L", "da"), ("Gleb :)", "da")]
