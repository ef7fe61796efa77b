"""Each scorer earns its place: with its weight at 0, more words come out wrong."""

import copy

import pyarrow as pa
import pytest

from benchmarks.typists import typed_posts
from deroman.models.arrays.files import read_lines
from deroman.models.language.word_table import WORDS
from deroman.models.pack import load_pack
from deroman.normalize.candidates.scorers import SCORERS
from deroman.normalize.engine import Engine
from deroman.normalize.evaluation.metrics import score
from deroman.normalize.options import Options


def listed(lang):
    entries = load_pack(lang).table.entries().items()
    best = {typed: max(readings, key=readings.get) for typed, readings in entries}
    return {typed: x for typed, x in best.items() if typed.isalnum() and x.isalpha()}


def sentences():
    return [row[1:] for row in typed_posts(read_lines(WORDS.parent / "text/ru-informal.txt"), 30)]


def table_words():
    return list(listed("arz").items())[1000:2000]


def words_after_a_proclitic():
    return [(f"w{typed}", f"و{native}") for typed, native in table_words()]


def another_dialects_words():
    known = listed("arz")
    return [pair for pair in listed("apc").items() if pair[0] not in known][:1500]


CASES = {
    "context": ("ru", sentences),
    "table": ("arz", table_words),
    "stem": ("arz", words_after_a_proclitic),
    "tagger": ("arz", another_dialects_words),
}


def error_rate(lang, pairs, **settings):
    engine, pack = Engine(Options(lang)), copy.copy(load_pack(lang))
    pack.settings = pack.settings.updated(settings)
    engine.offered = [(pack, style) for style in pack.styles]
    texts, references = zip(*pairs, strict=True)
    return score(engine.convert(pa.array(texts)).posts["native"].to_pylist(), references).wer


@pytest.mark.parametrize("weight", CASES)
def test_switching_a_scorer_off_costs_words(weight):
    lang, pairs = CASES[weight][0], CASES[weight][1]()
    assert error_rate(lang, pairs) < error_rate(lang, pairs, **{weight: 0})


def test_every_scorer_has_a_case():
    assert len(SCORERS) == len(CASES.keys() - {"context", "table"})
