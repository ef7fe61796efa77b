import pyarrow as pa
import pytest

import deroman
from benchmarks.alphabets import typed_with
from deroman.normalize.engine import engine_for
from deroman.normalize.options import Options
from tests.normalize.adaptation.test_alphabets import LINES
from tests.normalize.test_conversions import cases

RUSSIAN = [typed_with({}, line) for line in LINES[:200]]
ARABIZI = [typed for lang in ("arz", "apc", "ary") for typed in cases("must_convert")[lang]] * 10
ENGLISH = ["how was the meeting?", "the usual, I nearly fell asleep", "see you at lunch then"]
OTHERS = {
    "Greek": "den ksero ti tha kanoume avrio to vradi",
    "Persian": "man nemidoonam chera in karo kardi",
    "Hindi": "mujhe nahi pata tum kya kar rahe ho",
    "Uzbek": "men ertaga sizning uyingizga boraman",
    "Albanian": "nuk e di cfare te bej neser",
    "English": "no way",
    # The detector has no class for these.
    "Welsh": "dw i ddim yn gwybod beth wyt ti eisiau",
    "Basque": "ez dakit zer egin behar dudan gaur",
}


@pytest.mark.parametrize("host", [RUSSIAN, ARABIZI], ids=["ru", "ar"])
@pytest.mark.parametrize("text", OTHERS.values(), ids=list(OTHERS))
def test_another_language_keeps_every_word_among_ours(host, text):
    natives = deroman.convert([text, *host])
    assert natives[0] == text
    assert not any(native.isascii() for native in natives[1:20])


def test_no_interjection_turns_arabic_in_an_english_chat():
    texts = [*ENGLISH, "blah blah blah", "meh", "hmm nah"]
    assert deroman.convert(texts) == texts == deroman.convert(texts, authors=[*"ababab"])


def test_words_on_their_own_are_in_the_language_that_is_named():
    assert deroman.convert(["kosa"] * 10, "ru") == ["коса"] * 10
    assert deroman.convert(["da", "kot", "da", "sok"], "ru") == ["да", "кот", "да", "сок"]


@pytest.mark.parametrize("lang", ["ru", "arz"])
def test_naming_a_language_does_not_claim_an_english_chat(lang):
    texts = [*ENGLISH * 3, "blah", "meh", "nah", "yeah", "lol", "ok", "hmm"]
    assert deroman.convert(texts, lang) == texts


def test_a_small_minority_keeps_even_its_short_posts():
    short = ["da", "poka", "nu ladno", "net ne nado"]
    english = [f"{text} {number}" for number in range(7000) for text in ENGLISH]
    natives = deroman.convert(short + RUSSIAN + english)
    assert natives[:4] == ["да", "пока", "ну ладно", "нет не надо"]
    assert natives[-len(english) :] == english


def test_each_source_has_its_own_mixture():
    egyptian = ["ana 3ayez aroo7", "mesh 3aref leh keda", "ezayak 3amel eh", "delwa2ty ya basha"]
    moroccan = ["had lblad zwina bzaf", "chno kadir daba", "ma3reftch 3lach"] * 100
    texts = pa.array(["inta fin", *egyptian * 3, *moroccan])
    sources = pa.array(["cairo"] * 13 + ["rabat"] * 300)
    engine = engine_for(Options())
    assert engine.convert(texts, None, sources).languages[0].as_py() == "arz"
    assert engine.convert(texts).languages[0].as_py() == "ary"
