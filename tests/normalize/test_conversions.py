"""What the bundled packs make of posts, as data."""

import pytest

import deroman

RUSSIAN = [
    ("4to mowet bit' ly4we", "что может быть лучше"),
    ("budu 4erez 4 4asa, v 18:30", "буду через 4 часа, в 18:30"),
    ("on skazal 'privet' i ushel", "он сказал 'привет' и ушел"),
    ("ona skazala: 'nado bit' doma'", "она сказала: 'надо быть дома'"),
    ("mozhet bit’ zavtra", "может быть завтра"),
    ("Priveeet, KAK DELA? Ya v Moskve", "Привееет, КАК ДЕЛА? Я в Москве"),
    ("ZHIZN' v SShA, 4TO LI", "ЖИЗНЬ в США, ЧТО ЛИ"),
    ("kto-to  prishel\nk nam\tdomoj", "кто-то  пришел\nк нам\tдомой"),
    ("vsyo horosho, уже дома", "всё хорошо, уже дома"),
    ("ja ne znaju, kak eto sdelatj", "я не знаю, как это сделать"),
    ("obnovil Windows, teper' ne rabotaet", "обновил Windows, теперь не работает"),
    ("9I y}I{e He noMHI0", "я уже не помню"),
    ("-)To o4eHb xopoLLIo", "это очень хорошо"),
]
ARABIC = [
    ("arz", "ana 3ayez aroo7", "أنا عايز أروح"),
    ("arz", "el beit kbeer", "البيت كبير"),
    ("arz", "m3lsh ya 7abibi", "معلش يا حبيبي"),
    ("arz", "isa bokra, el7amdulillah", "إن شاء الله بكرة, الحمد لله"),
    ("arz", "7elwaaaa awy hahahaha", "حلوة أوي هههه"),
    ("arz", "3andy meeting el sa3a 10:30", "عندي meeting الساعة 10:30"),
    ("arz", "ana w enta 3ala el ba7r", "أنا وأنت على البحر"),
    ("apc", "shu baddak ta3mel hala2", "شو بدك تعمل هلق"),
    ("ary", "had lblad zwina bzaf", "هاد البلاد زوينة بزاف"),
    ("arq", "wach rak khouya", "واش راك خويا"),
    ("aeb", "n7ebek barcha mais je suis fatigué", "نحبك برشا mais je suis fatigué"),
]
PROTECTED = [
    *(
        "https://primer.ru/kak-dela?a=b",
        "www.primer.ru",
        "primer.ru/dom",
        "vk.com",
        "ivan@pochta.ru",
    ),
    *(
        "@vasya_pupkin",
        "#privet",
        "😀",
        ":D",
        "xD",
        ":-P",
        "<3",
        "o_O",
        ":dom:",
        "<@123>",
        "`kod tut`",
    ),
    *(
        "```\nkod tut\n```",
        "[id1|Ivan Petrov]",
        "18:30",
        "2024",
        "3.14",
        "10km",
        "5pm",
        "1920x1080",
    ),
    *(
        "foto.jpg",
        "moya_funkciya",
        "dom()",
        "/start",
        "&amp;",
        "<br>",
        "C:\\papka\\dom",
        "привeт",
        "\ufffc",
    ),
]
FOREIGN = [
    "I think that we should meet on Friday",
    "no",
    "je ne sais pas ce que tu veux dire",
    "no se que hacer con mi vida",
    "nie wiem co mam teraz robic",
    "bugun hava cok guzel degil mi",
]


@pytest.mark.parametrize("lang", ["ru", "auto"])
@pytest.mark.parametrize(("typed", "native"), RUSSIAN)
def test_russian(typed, native, lang):
    assert deroman.convert(typed, lang) == native


@pytest.mark.parametrize(("lang", "typed", "native"), ARABIC)
def test_arabizi(lang, typed, native):
    assert deroman.convert(typed, lang).replace("إنت", "أنت").replace("انت", "أنت") == native


@pytest.mark.parametrize("kept", PROTECTED)
def test_what_is_no_word_stays_as_typed(kept):
    assert deroman.convert(f"smotri {kept} spasibo", "ru") == f"смотри {kept} спасибо"
    assert deroman.convert(f"shoof {kept} shokran", "arz") == f"شوف {kept} شكرا"


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "  "])
def test_other_spaces_are_read_as_one_and_kept(space):
    typed, native = "@omar in sha allah el beit kbeer", "@omar إن شاء الله البيت كبير"
    converted = deroman.convert(typed.replace(" ", space), "arz")
    assert converted.replace(space, " ") == native
    assert converted.count(space) == 3


def test_one_file_holds_all_languages_and_both_styles():
    romanized = [*RUSSIAN, *(row[1:] for row in ARABIC[:3] + ARABIC[-4:])]
    texts = [typed for typed, _ in romanized]
    foreign = [text for text in FOREIGN if " " in text]
    assert deroman.convert(texts + foreign) == [native for _, native in romanized] + foreign


@pytest.mark.parametrize("text", FOREIGN)
def test_other_languages_are_left_alone(text):
    assert deroman.convert(text) == text
