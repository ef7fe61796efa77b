import pytest

import deroman
from deroman.normalize.text.links import find_links, without_links

LINKS = {
    "url": [
        *(
            "https://primer.ru/a_(b)?c=d#e",
            "www.primer.de",
            "tg://resolve?domain=vera",
            "t.me/vera",
        ),
        *("avito.ma", "rabota.site", "vera.me", "vera.uz", "Mail.Ru", "primer.co.uk:8080/a"),
        *("moj-sajt.рф", "xn--e1afmkfd.xn--p1ai", "primer[.]ru", "primer(dot)com", "dom.local/a"),
        *("192.0.2.7:27015", "2001:db8::7", "2001:db8:0:1:a:b:c:d", "fe80::a1b2:c3d4"),
        "[https://vk.com/id1|Vera Lunina]",
    ],
    "email": [
        *("v.lunina+x@mail.primer.co.uk", "vera@gmail", "vera90@pochta", "vera@почта.рф"),
        *("vera(at)mail.ru", "vera[at]mail[dot]ru", "mailto:vera@mail.ru"),
    ],
    "user": [
        *("@vera.lunina", "@vera@mastodon.example", "u/vera", "/u/vera", "gleb_x#1234", "<@!11>"),
        *("[id1|Vera Lunina]", "@id1 (Vera Lunina)", "@\u2068Vera Lunina\u2069"),
    ],
    "tag": ["#privet", "#kak-dela", "r/pikabu"],
    "file": ["foto.jpg", "otchet.final.docx", "arhiv.tar.gz", "kniga.fb2"],
}
CASES = [(link, kind) for kind, links in LINKS.items() for link in links]


def found(text, **options):
    return [(text[start:end], kind) for start, end, kind in find_links(text, **options)]


@pytest.mark.parametrize("frame", ["{}", "smotri {} tam", "да ({}), вот", "nu...{}.", "tut:{}!"])
@pytest.mark.parametrize(("link", "kind"), CASES)
def test_each_is_found_whole(link, kind, frame):
    assert found(frame.format(link)) == [(link, kind)]


def test_the_converter_leaves_each_alone():
    links = [link for link, _ in CASES] + ["video.mov"]
    converted = deroman.convert([f"уже smotri {link} spasibo" for link in links], "ru")
    assert converted == [f"уже смотри {link} спасибо" for link in links]


@pytest.mark.parametrize(
    "text", ["privet.kak dela", "t.e. i/ili", "18:30:45", "3.14 i 1.2.3", "a @ b", "std::vector"]
)
def test_prose_holds_none(text):
    assert found(text, doubtful=True) == []


@pytest.mark.parametrize(
    ("text", "sure", "doubtful"),
    [
        ("da.no ya", [], "da.no"),
        ("zwin.ma 3reftch", [], "zwin.ma"),
        ("spasibo@vera", [("@vera", "user")], "spasibo@vera"),
    ],
)
def test_what_may_be_prose_is_found_only_on_request(text, sure, doubtful):
    assert found(text) == sure
    assert [link for link, _ in found(text, doubtful=True)] == [doubtful]


def test_sloppy_punctuation_is_converted():
    assert (
        deroman.convert("privet.kak dela? da.no ya doma", "ru") == "привет.как дела? да.но я дома"
    )


def test_a_domain_ends_before_the_next_sentence():
    assert without_links("na avito.ru.tam vse est") == "na  .tam vse est"
