import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deroman.flows.publish.privacy.masking import PLACEHOLDERS, mask, mask_posts
from deroman.normalize.engine import engine_for
from deroman.normalize.options import Options

PRIVATE = {
    "<user>": [
        "@vera_primer",
        "@vera.lunina",
        "@вера",
        "@سلمى",
        "@vera@mastodon.example",
        "@79161234567",
        "[id1|Vera Lunina]",
        "[club42|Наш клуб]",
        "[id1:bp-2_3|Vera]",
        "@id1 (Vera Lunina)",
        "*id1 (Вера)",
        "@\u2068Vera Lunina\u2069",
        "@\u2068+7 916 123-45-67\u2069",
        "<@123456789012345678>",
        "<@!11>",
        "<@&11>",
        "<@U024BE7LH|vera>",
        "@Salma Nour",
        "gleb_x#1234",
    ],
    "<url>": [
        "https://example.org/a?b=c&d=e#f",
        "HTTP://EXAMPLE.ORG",
        "https://example.org/@vera",
        "https://vera:secret@example.org/",
        "www.example.de",
        "vk.com/id1",
        "t.me/vera_primer",
        "tiktok.com/@vera",
        "wa.me/79161234567",
        "vera-lunina.ru",
        "пример.рф/вера",
        "tg://resolve?domain=vera",
        "[https://vk.com/id1|Vera]",
        "192.0.2.7:27015",
    ],
    "<email>": ["vera@example.org", "v.lunina+x@mail.example.co.uk", "вера@почта.рф"],
    "<phone>": [
        "+7 (916) 123-45-67",
        "8(916)1234567",
        "89161234567",
        "8 916 123 45 67",
        "123-45-67",
        "(02) 2345 6789",
        "01012345678",
        "+20 10 1234 5678",
        "06.12.34.56.78",
        "22 123 456",
        "03/123456",
        "٠١٠١٢٣٤٥٦٧٨",
        "+7\u00a0916\u00a0123\u201145\u201167",
    ],
}
CASES = [(secret, placeholder) for placeholder, some in PRIVATE.items() for secret in some]


def masked_pair(text, native, names=()):
    posts, alike = mask_posts(pa.table({"text": [text], "native": [native]}), names)
    return tuple(posts.to_pylist()[0].values()) if alike[0] else None


@pytest.mark.parametrize(("secret", "placeholder"), CASES)
def test_both_sides_get_the_same_placeholder(secret, placeholder):
    assert masked_pair(f"pishi {secret}, 4to li", f"пиши {secret}, что ли") == (
        f"pishi {placeholder}, 4to li",
        f"пиши {placeholder}, что ли",
    )


@pytest.mark.parametrize(
    ("lang", "frame"), [("ru", "napishi mne {} zavtra utrom"), ("arz", "kallemny {} bokra ya 3am")]
)
def test_what_the_converter_makes_of_each_is_masked_too(lang, frame):
    texts = pa.array([frame.format(secret) for secret, _ in CASES] + [frame.format("<x>")])
    native = engine_for(Options(lang)).convert(texts).posts["native"]
    posts, alike = mask_posts(pa.table({"text": texts, "native": native}))
    assert texts.filter(~alike).to_pylist() == []
    words = [len(text.split()) for text in posts["native"].to_pylist()]
    assert set(words) == {words[-1]}
    assert posts["text"].to_pylist()[:-1] == [frame.format(mark) for _, mark in CASES]


def test_the_converter_leaves_placeholders_alone():
    text = pa.array([f"privet {' '.join(PLACEHOLDERS)}"])
    native = engine_for(Options("ru")).convert(text).posts["native"][0].as_py()
    assert native == f"привет {' '.join(PLACEHOLDERS)}"


@pytest.mark.parametrize(
    "text",
    [
        "budu 4erez 4 4asa, v 18:30",
        "14.03.2024 18:30, 2024-03-14, 14.03.24 18:30, 14/03/2024",
        "s 1941-1945, 18.30-19.30",
        "1 000 000 rublej ili 2500000",
        "7777777 ma3 7abibi",
        "nu.ladno, t.e. tak i/ili <3 #tag a @ b",
    ],
)
def test_ordinary_text_stays(text):
    assert mask(pa.array([text])).to_pylist() == [text]


def test_digits_that_are_letters_stay_out_of_a_phone_number():
    assert masked_pair("ma3 01012345678 3ashan", "مع 01012345678 عشان") == (
        "ma3 <phone> 3ashan",
        "مع <phone> عشان",
    )


@pytest.mark.parametrize(
    ("text", "native", "expected"),
    [
        ("@Salma Nour aywa", "@Salma نور ايوه", ("<user> aywa", "<user> ايوه")),
        ("ya @abu ali, eh", "يا @abu علي, ايه", ("ya <user>, eh", "يا <user>, ايه")),
        ("@gleb Privet", "@gleb Привет", ("<user> Privet", "<user> Привет")),
        ("@Gleb Privet", "@Gleb Привет", ("<user> Privet", "<user> Привет")),
        ("Gleb: privet", "Глеб: привет", ("<user>: privet", "<user>: привет")),
        ("da, privet", "да, привет", ("da, privet", "да, привет")),
        ("@\u2068Vera L\u2069 da", "@\u2068Вера Л\u2069 да", ("<user> da", "<user> да")),
        (
            "[14/03, 13:42] Vera L: da",
            "[14/03, 13:42] Вера Л: да",
            ("[14/03, 13:42] <user>: da", "[14/03, 13:42] <user>: да"),
        ),
    ],
)
def test_names_are_masked_where_they_were_converted(text, native, expected):
    assert masked_pair(text, native, {"abu ali", "gleb"}) == expected


def test_a_link_that_was_converted_is_not_given_away_by_the_other_side():
    assert masked_pair("smotri lunina.club", "смотри лунина.клуб") is None
    assert masked_pair("sprosi u/vera", "спроси у/вера") is None


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*"@.:,/[]|<>()+-# \n7aЯ\u2068", "Ab", "ru", "1234"])).map("".join))
def test_equal_sides_stay_equal(text):
    pair = masked_pair(text, text, {"ab", "ab a"})
    assert pair is not None
    assert pair[0] == pair[1]
