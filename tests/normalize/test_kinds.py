"""Kinds of word that the bundled packs must read well, a few cases of each."""

import pytest

import deroman

KINDS = {
    "sun letters": [
        ("arz", "es sa3a kam", "الساعة كام"),
        ("arz", "ash-shams 7elwa", "الشمس حلوة"),
        ("arz", "ed donya 7elwa", "الدنيا حلوة"),
        ("arz", "ed doonya 7elwa", "الدنيا حلوة"),
        ("aeb", "echbini", "شبيني"),
        ("aeb", "echkoun enti", "اشكون إنتي"),
    ],
    "common words": [("arz", "el kotob dy", "الكتب دي"), ("gulf", "shaku maku", "شكو ماكو")],
    "lyrics without digits": [("arz", "ba'eed 'annak hayati 'azab", "بعيد عنك حياتي عذاب")],
    "English stems with Russian endings": [("ru", "v etom frameworke", "в этом фреймворке")],
    "accents": [("aeb", "néktib", "نكتب")],
    "doubled letters": [("arz", "kkteer awi", "كتير أوي")],
    "formulas": [
        ("apc", "sob7anallah", "سبحان الله"),
        ("ary", "barakallahou fik", "بارك الله فيك"),
    ],
    "laughter": [("arz", "hahahha ya gada3", "هههه يا جدع"), ("aeb", "behi hehehe", "باهي هههه")],
    "prefixes typed apart": [("apc", "bet rou7 ma3e", "بتروح معي")],
    "an article on a foreign word": [
        ("apc", "shefet lChannel", "شفت ال Channel"),
        ("arz", "shoft elstories", "شفت ال stories"),
        ("aeb", "chouf élécran", "شوف ال écran"),
    ],
    "endings as typed": [("apc", "ba3refa", "بعرفا"), ("apc", "ba3refha", "بعرفها")],
    "names": [
        ("arz", "Khaled w Fatima", "خالد وفاطمة"),
        ("apc", "Michael ra7 3a Dubai", "Michael رح ع دبي"),
        ("ru", "Dmitry zvonil, a John net", "Дмитрий звонил, а John нет"),
        ("ru", "eto russky pisatel Bulgakov", "это русский писатель Булгаков"),
    ],
    "Gulf and Jordanian signs": [
        ("gulf", "9aba7 el5air", "صباح الخير"),
        ("gulf", "sayyarah jadidah", "سيارة جديدة"),
        ("gulf", "wallah '3ali", "والله غالي"),
        ("gulf", "shlonak 3eni, shaku maku", "شلونك عيني, شكو ماكو"),
        ("apc", "ha4a 9a7bi, m$ta8", "هذا صاحبي, مشتاق"),
    ],
    "English stays": [("arz", "ana at home as well", "أنا at home as well")],
}


@pytest.mark.parametrize(
    ("lang", "typed", "native"),
    [pytest.param(*case, id=f"{kind}: {case[1]}") for kind, x in KINDS.items() for case in x],
)
def test_it_is_read(lang, typed, native):
    assert deroman.convert(typed, lang) == native
