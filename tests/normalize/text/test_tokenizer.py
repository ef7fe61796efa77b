import numpy as np
import pytest

from deroman.models.arrays.ragged import Ragged
from deroman.normalize.text.batch import Batch
from deroman.normalize.text.phrases import PhraseFinder
from deroman.normalize.text.tokenizer import APART, HYPHENATED, SPACED, Tokenizer


def split(text, tokenizer=None):
    tokenizer, batch = tokenizer or Tokenizer(), Batch.of(Ragged.of([text]))
    tokens = tokenizer.split(batch, np.arange(1))
    return tokenizer.folding.keys(batch.visible, tokens.start, tokens.end), tokens.link


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Priveeet, MIR!", ["privet", "mir"]),
        ("4to 4 ly4we 2024", ["4to", "ly4we"]),
        ("20sana 39el", ["sana", "39el"]),
        ("bit’ 'doma' 'nado bit' tut'", ["bit'", "doma", "nado", "bit'", "tut"]),
        ("домa привет déjà", ["déjà"]),
        ("vot https://primer.ru/dom @vera tut", ["vot", "tut"]),
        ("", []),
    ],
)
def test_words_and_their_keys(text, keys):
    assert split(text)[0].to_list() == keys


def test_a_style_has_its_own_letters():
    visual = Tokenizer("09", ["}I{"], cased=True)
    assert split("9I y}I{e {He", visual)[0].to_list() == ["9I", "y}I{e", "He"]
    assert split("kbeeeer", Tokenizer(long_letters="e"))[0].to_list() == ["kbeer"]


def test_how_words_follow_each_other():
    assert split("a b-c  d, e\nf")[1].tolist() == [
        APART,
        SPACED,
        HYPHENATED,
        HYPHENATED,
        APART,
        APART,
    ]


def test_phrases_are_the_longest_runs_that_nothing_interrupts():
    keys, link = split("in sha allah el beit, el. in sha")
    phrases = PhraseFinder(["el"], ["in sha", "in sha allah"]).find(keys.hashes(), link)
    assert list(zip(*phrases, strict=True)) == [(0, 3), (3, 2), (6, 2)]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("'albi w 'eini ma'ak", ["'albi", "w", "'eini", "ma'ak"]),
        ("ol 'ana gay' w 'ala", ["ol", "ana", "gay", "w", "'ala"]),
        ("'ana gay!'", ["ana", "gay"]),
        ("'tab", ["tab"]),
    ],
)
def test_an_apostrophe_before_a_vowel_may_be_a_letter_where_no_quotation_ends(text, keys):
    assert split(text, Tokenizer(has_first_apostrophe=True))[0].to_list() == keys
