import re
from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deroman
from deroman.flows.publish.posts import UNMASKABLE, publishable
from deroman.flows.publish.privacy import masking
from deroman.flows.publish.privacy.spans import PLACEHOLDERS
from tests.flows.publish.stores import masker, shown, stored_table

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
        "u/vera",
        "id1234567",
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
        *("lunina.ma", "lunina.me", "lunina.de", "lunina.uz", "lunina.no", "Lunina.Photography"),
        *(
            "2001:db8::7",
            "2001:0db8:85a3:0000:0000:8a2e:0370:7334",
            "fe80::a:b",
            "lunina_at_mail.ru",
        ),
        *("lunina[.]ru", "lunina (dot) me", "lunina tochka ru", "lunina dot co dot uk"),
        *("lunina point fr", "lunina . ru", "lunina .com", "vk com/lunina", "t me/lunina"),
    ],
    "<email>": [
        *("vera@example.org", "v.lunina+x@mail.example.co.uk", "вера@почта.рф", "vera＠mail.ru"),
        *("vera@gmail", "vera@pochta", "vera(at)mail.ru", "vera [at] mail [dot] ru"),
        *(
            "vera{at}mail{dot}ru",
            "vera(a)mail.ru",
            "vera @ mail . ru",
            "vera@ mail.ru",
        ),
        *(
            "vera @mail.ru",
            "vera@mail,ru",
            "vera@gmail com",
            "vera at gmail dot com",
            "vera90 gmail.com",
        ),
        *("vera sobaka mail tochka ru", "vera tochka lunina sobaka yandex", "vera собака mail.ru"),
        *(
            "vera arobase hotmail point fr",
            "VERA AT MAIL DOT RU",
            "vera<at>mail.ru",
            "vera *at* mail *dot* ru",
            "vera%40mail.ru",
            "o'neil.x@mail.ru",
        ),
    ],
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
        *("06/12/34/56/78", "916_123_45_67", "916*123*45*67", "06,12,34,56,78", "06:12:34:56:78"),
        *("916|123|45|67", "916 - 123 - 45 - 67", "916\\123\\45\\67", "0 6 1 2 3 4 5 6 7 8"),
        *(
            "9161200000",
            "9160000000",
            "0600000000",
            "98 100 000",
            "22000000",
            "+2500000",
            "12/34/5678",
        ),
        *(
            "٠٦/١٢/٣٤/٥٦/٧٨",
            "۰۹۱۲_۳۴۵_۶۷۸۹",
            "０６１２３４５６７８",
            "916\u200b123\u200b45\u200b67",
        ),
        *("4276\n1600\n1234\n5678", "4276 1600\r\n\r\n1234 5678", "4276,\n 1600,\n 1234,\n 5678"),
        "".join(f"{digit}\ufe0f\u20e3" for digit in "0612345678"),
        "+7\u00a0916\u00a0123\u201145\u201167",
    ],
}
CASES = [(secret, placeholder) for placeholder, some in PRIVATE.items() for secret in some]


def mask(text):
    return masker().texts(pa.array([text]))[0].as_py()


@pytest.mark.parametrize(("secret", "placeholder"), CASES)
def test_both_sides_get_the_same_placeholder(secret, placeholder):
    assert shown(f"pishi {secret}, 4to li", f"пиши {secret}, что ли") == (
        f"pishi {placeholder}, 4to li",
        f"пиши {placeholder}, что ли",
    )


@pytest.mark.parametrize(
    ("lang", "frame"), [("ru", "napishi mne {} zavtra utrom"), ("arz", "kallemny {} bokra ya 3am")]
)
def test_what_the_converter_makes_of_each_is_masked_too(lang, frame):
    texts = [frame.format(secret) for secret, _ in CASES]
    pairs = zip(texts, deroman.convert(texts, lang), strict=True)
    posts = stored_table([{"text": text, "native": native, "lang": lang} for text, native in pairs])
    posts = publishable(posts, masker(), Counter())
    assert posts["text"].to_pylist() == [frame.format(mark) for _, mark in CASES]
    for native, (_, mark) in zip(posts["native"].to_pylist(), CASES, strict=True):
        assert [len(side.split()) for side in native.split(mark)] == [
            len(side.split()) for side in frame.split("{}")
        ]
        assert not re.search(r"[a-z\d]", native.replace(mark, ""))


def test_the_converter_leaves_placeholders_alone():
    marks = " ".join(PLACEHOLDERS)
    assert deroman.convert(f"privet {marks}", "ru") == f"привет {marks}"


@pytest.mark.parametrize(
    "text",
    [
        "budu 4erez 4 4asa, v 18:30",
        "14.03.2024 18:30, 2024-03-14, 14.03.24 18:30, 14/03/2024, 2024-03-14 18:30:15",
        "s 1941-1945, 18.30-19.30",
        "1 000 000 rublej ili 2500000 ili 1 250 000 rub, 0.123456789",
        "7777777 ma3 7abibi",
        "nu.ladno, t.e. tak i/ili <3 #tag a @ b foto.jpg",
        "mon point de vue, sobaka laet, look at me, i tochka",
    ],
)
def test_ordinary_text_stays(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("ma3 01012345678 3ashan", "ma3 <phone> 3ashan"),
        ("tel22 123 456 v 18:30", "tel<phone> v 18:30"),
        ("14.03.2024 9161234567", "14.03.2024 <phone>"),
        ("RT vera_lunina90: da", "RT <user>: da"),
        ("rt vera_l90: da, via gleb90 #gleb.me", "rt <user>: da, via <user> #<url>"),
        ("skype: nikolay.petrov, insta vera_l", "skype: <user>, insta <user>"),
        ("[14/03, 13:42] Vera L: da", "[14/03, 13:42] <user>: da"),
        ("da @\u2068Vera Lun", "da <user>"),
    ],
)
def test_only_the_private_part_goes(text, masked):
    assert mask(text) == masked


def test_a_conversion_that_holds_the_secret_as_typed_is_kept():
    assert shown("privet @vera", "превед @vera") == ("privet <user>", "превед <user>")


def test_one_that_holds_it_in_native_script_is_made_again():
    assert shown("smotri lunina.club", "смотри лунина.клуб") == ("smotri <url>", "смотри <url>")
    assert shown("RT vera: ya ne vera", "RT вера: я не vera")[1].endswith("<user>: я не вера")


def test_without_the_pack_such_a_post_is_left_out_and_counted():
    removed = Counter()
    posts = stored_table([{"text": "lunina.club", "native": "лунина.клуб", "lang": "gone"}])
    assert len(publishable(posts, masker(), removed)) == 0
    assert +removed == {UNMASKABLE: 1}


PIECES = [
    *"@.:,/[]|<>()+-#*_ \n7aЯ\u2068",
    "Ab",
    "ru",
    "1234",
    " at ",
    " dot ",
    "gmail",
    "RT ",
    "id",
]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *(secret for secret, _ in CASES)])).map("".join))
def test_the_hints_pass_over_no_text_in_which_something_is_found(text):
    is_private = any(any(find(text)) for _, find in masking._FINDERS)
    assert mask(text) != text or not is_private
