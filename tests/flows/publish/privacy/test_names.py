import pyarrow as pa
import pytest

import deroman
from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.publish.privacy.names import Names
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.publish.privacy.sources import SourceNames
from deroman.flows.store.traces import name_traces
from tests.flows.publish.stores import masker, shown

AUTHORS = [
    *("vera_lunina90", "glebsorokin", "Ivan Petrov", "nightowl@mastodon.example", "dima2007"),
    *("privet", "kak_dela", "love", "da", "2024", "Нина Зорина", "Мама"),
]


def published(text, authors=AUTHORS, **columns):
    return shown(text, deroman.convert(text, columns.get("lang", "ru")), authors, **columns)


@pytest.mark.parametrize(
    "name",
    [
        *("vera_lunina90", "VERA_LUNINA90", "vera.lunina90", "glebsorokin", "GlebSorokin"),
        *("Ivan Petrov", "ivan_petrov", "nightowl", "dima2007", "kak_dela", "Нина Зорина"),
    ],
)
def test_an_authors_name_is_masked_on_both_sides(name):
    assert published(f"zavtra {name} budet doma") == (
        "zavtra <user> budet doma",
        "завтра <user> будет дома",
    )


@pytest.mark.parametrize("text", ["nu privet, kak dela", "da, v 2024 mama", "eto love, vera"])
def test_a_name_that_is_an_ordinary_word_stays_where_it_is_one(text):
    assert published(text)[0] == text


def test_ordinary_is_judged_in_the_posts_language():
    text, native = published("ya 7abibi es2al mohsenzaki", ["7abibi", "mohsenzaki"], lang="arz")
    assert text == "ya 7abibi es2al <user>"
    assert "حبيبي" in native and native.endswith(" <user>") and len(native.split()) == 4


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Gleb: privet", ("<user>: privet", "<user>: привет")),
        ("gleb, privet", ("<user>, privet", "<user>, привет")),
        ("nu @abu ali, privet", ("nu <user>, privet", "ну <user>, привет")),
        ("@Gleb Privet", ("<user> Privet", "<user> Привет")),
        ("@Salma Nour privet", ("<user> privet", "<user> привет")),
        ("da, privet", ("da, privet", "да, привет")),
    ],
)
def test_a_chats_members_are_masked_where_they_are_addressed(text, expected):
    assert published(text, ["abu ali", "gleb"], from_chat=True) == expected


def test_a_name_that_only_the_conversion_spells_out_is_not_published():
    assert shown("eto Nina Zorina", "это Нина Зорина", AUTHORS) is None


def test_mentions_that_the_export_marked_are_masked_whatever_the_name():
    text = "@tot samyj i Vera Lunina, npm start"
    assert shown(text, text.replace(" i ", " и "), protected=[0, 10, 13, 24, 26, 35]) == (
        "<user> i <user>, npm start",
        "<user> и <user>, npm start",
    )


@pytest.mark.parametrize(
    ("source", "is_chat", "is_kept"),
    [
        ("WhatsApp Chat with Vera Lunina.txt", True, False),
        ("veralunina_1234", True, False),
        ("WhatsApp Chat with +7 916 123-45-67.txt", True, False),
        ("dacha.txt", True, True),
        ("gleb@mail.ru.csv", False, False),
        ("gleb(at)mail.ru/posts.csv", False, False),
        ("sms_79161234567.jsonl", False, False),
        ("06_12_34_56_78.csv", False, False),
        ("gleb.me", False, False),
        ("vera_lunina-tweets.csv", False, False),
        ("tweets_20240314_183000.jsonl.gz", False, True),
        ("dump-2024-03-14.zip", False, True),
    ],
)
def test_a_sources_name_is_kept_unless_it_is_somebodys(source, is_chat, is_kept):
    names = SourceNames(masker(["Vera Lunina"], True), Pseudonyms(b"key"), [source] * is_chat)
    name = names.shown([source])[source]
    assert name == source if is_kept else name.startswith("chat-" if is_chat else "source-")


def test_forgotten_peoples_names_are_masked_by_their_hashes():
    names = Names(traces=name_traces("forum", ["Vera Lunina", "gleb_x90"]))
    texts = pa.array(["eto Vera Lunina i GLEB_X90", "vera i lunina", "", None])
    assert Masker(names, {}).texts(texts).to_pylist() == [
        "eto <user> i <user>",
        *texts[1:].tolist(),
    ]
