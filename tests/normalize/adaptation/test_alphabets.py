import random

import pyarrow as pa
import pytest

import deroman
from benchmarks.alphabets import NAMED, PRIVATE, YAWERT, plain_russian, random_alphabet, typed_with
from deroman.models.arrays.files import read_lines
from deroman.models.language.word_table import WORDS
from deroman.normalize.adaptation.sampling import sample
from deroman.normalize.engine import engine_for, posts_table
from deroman.normalize.evaluation.metrics import score
from deroman.normalize.options import Options
from tests.normalize.test_conversions import cases

LINES = plain_russian(read_lines(WORDS.parent / "text" / "ru-informal.txt"))
ORDINARY = [typed_with({}, line) for line in LINES[-100:]]
AUTO = engine_for(Options())


def among_others(texts, engine=AUTO, **more):
    """The conversion, and the last writer's results."""
    authors = [f"other{at % 5}" for at in range(len(ORDINARY))] + ["odd"] * len(texts)
    conversion = engine.convert(pa.array(ORDINARY + texts), pa.array(authors), **more)
    return conversion, conversion.posts["native"].to_pylist()[len(ORDINARY) :]


def typed(alphabet, count):
    return [typed_with(alphabet, line) for line in LINES[:count]]


@pytest.mark.parametrize(("posts", "limit"), [(15, 0.1), (60, 0.06)])
@pytest.mark.parametrize("name", [*NAMED, 2, 5, 10])
def test_a_consistent_alphabet_is_learned(name, posts, limit):
    alphabet = NAMED.get(name) or random_alphabet(random.Random(name), name)
    assert score(among_others(typed(alphabet, posts))[1], LINES[:posts]).wer < limit


def test_only_the_odd_writer_gets_a_decoder_and_only_if_we_adapt():
    conversion, _ = among_others(typed(PRIVATE, 30))
    assert [set(x.posts) for x in conversion.groups if x.decoder.is_own] == [set(range(100, 130))]
    plain = among_others(typed(PRIVATE, 30), engine_for(Options(adapt=False)))[1]
    assert score(plain, LINES[:30]).wer > 0.15


def test_their_other_posts_and_ordinary_marks_stay_as_they_are():
    kept = [
        "we will have a very quick review next week",
        "https://primer.ru/?a=b&v[0]=x",
        "2 + 2 = 4",
    ]
    assert among_others([*typed(YAWERT, 40), *kept])[1][40:] == kept


def test_three_posts_are_enough_on_a_known_layout():
    lines = ["мы еще не знаем, что это значит", "хочешь чаю или лучше кофе", "я уже вышел из школы"]
    assert among_others([typed_with(YAWERT, line) for line in lines])[1] == lines


def test_an_alphabet_carries_over_to_a_single_later_post():
    habits = among_others(typed(PRIVATE, 40))[0].habits
    later = AUTO.convert(
        pa.array(["u*e l10bl10 va8 7ay"] * 2), pa.array(["odd", "new"]), habits=habits
    )
    assert (
        later.posts["native"][0].as_py() == "уже люблю ваш чай" != later.posts["native"][1].as_py()
    )


def test_a_source_without_authors_is_one_writer_also_when_it_is_cut_up():
    texts = pa.array(ORDINARY + typed(YAWERT, 60))
    sources = pa.array(["plain"] * len(ORDINARY) + ["odd"] * 60)
    whole = AUTO.convert(texts, None, sources).posts["native"].to_pylist()
    assert score(whole, LINES[-100:] + LINES[:60]).wer < 0.03
    fit = AUTO.fit(sample([posts_table(texts, None, sources)]))
    alone = AUTO.convert(pa.array(["\\to lu=[e"]), None, pa.array(["odd"]), fit=fit)
    assert alone.posts["native"].to_pylist() == ["это лучше"]


def test_arabizi_with_unheard_of_signs():
    entries = list(AUTO.offered[-1][0].table.entries())[:1500]
    words = random.Random(0).choices([x for x in entries if x.isalnum()], k=600)
    texts = [" ".join(words[at : at + 8]) for at in range(0, 600, 8)]
    swapped = [x.replace("sh", "$").translate(str.maketrans("372", "&%^")) for x in texts]
    lang = AUTO.offered[-1][0].lang
    assert score(deroman.convert(swapped, lang), deroman.convert(texts, lang)).wer < 0.1


@pytest.mark.parametrize("lang", cases("must_stay")["writers"])
def test_a_related_language_is_not_deciphered(lang):
    texts = cases("must_stay")["writers"][lang]
    assert among_others(texts)[1] == texts


def test_a_school_lends_its_other_habits():
    german = ["ja schiwu w Moskwe", "tschto ty chotschesch", "wsjo choroscho"]
    english = ["ya zhivu v Moskve", "chto ty khochesh", "vsyo khorosho"]
    natives = deroman.convert(
        [*german, "eto zena", *english, "eto zena"], "ru", authors=[*"aaaabbbb"]
    )
    assert natives[3::4] == ["это цена", "это жена"]


def test_a_digit_alone_is_a_word_only_for_those_who_spell_with_it():
    posts = ["9 ne znayu", "budu v 9 utra", "u men9 net vremeni", "dl9 teb9"]
    natives = deroman.convert(posts + posts[:1], "ru", authors=[*"aaaab"])
    assert natives[:2] == ["я не знаю", "буду в 9 утра"]
    assert natives[-1] == "9 не знаю"


def test_a_function_word_that_keeps_standing_alone_is_the_authors_own():
    posts = ["ma fi she hon", "baddak she tene", "kel she mni7", "ma 3melt she lyom", "wala she"]
    natives = deroman.convert(posts + posts[:1], "apc", authors=[*"aaaaab"])
    assert ["she" in native for native in natives] == [False] * 5 + [True]


def test_native_posts_show_how_their_author_spells():
    texts = ["какой пыл", "весь его пыл угас", "tot pil", "он пил чай", "tot pil"]
    assert deroman.convert(texts, "ru", authors=[*"aaabb"])[2::2] == ["тот пыл", "тот пил"]
