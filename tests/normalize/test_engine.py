from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.typists import typed_posts
from deroman.models.arrays.files import read_lines
from deroman.models.language.word_table import WORDS
from deroman.normalize import stream
from deroman.normalize.adaptation.corpus import fit_corpus, save_fitted
from deroman.normalize.adaptation.counts import add
from deroman.normalize.converter import Converter
from deroman.normalize.engine import engine_for
from deroman.normalize.evaluation.metrics import score
from deroman.normalize.options import Options

RU = Options("ru")
W_IS_SHA = [
    "vse xorowo",
    "vot bol'woi",
    "v wkole",
    "vawa mawina",
    "ti znaew'",
    "sliwkom davno",
    "vdvoe men'we",
    "tvoya owibka",
]
W_IS_VE = ["priwet", "wsegda", "goworit'", "zawtra", "wopros", "nowiy", "slowo", "wremya"]
AUTHORS = pa.array(["sha"] * 33 + ["ve"] * 33)
TEXTS = pa.array([*W_IS_SHA * 4, "wit'", *W_IS_VE * 4, "wit'"])


def natives(conversion):
    return conversion.posts["native"].to_pylist()


@pytest.fixture(scope="module")
def typists():
    lines = read_lines(WORDS.parent / "text" / "ru-informal.txt")
    return [list(column) for column in zip(*typed_posts(lines, 30), strict=True)]


def test_the_same_word_is_read_by_each_authors_habit():
    assert natives(engine_for(RU).convert(TEXTS, AUTHORS))[32::33] == ["шить", "вить"]
    plain = natives(engine_for(Options("ru", adapt=False)).convert(TEXTS, AUTHORS))
    assert plain[32] == plain[65]


def test_an_empty_author_is_no_author():
    unsigned = engine_for(RU).convert(TEXTS, pa.array(["", None] * 33))
    assert unsigned.posts == engine_for(RU).convert(TEXTS).posts
    assert not len(unsigned.habits)


def test_habits_carry_over_to_a_later_batch():
    engine = engine_for(RU)
    habits = engine.convert(TEXTS, AUTHORS).habits
    later = engine.convert(pa.array(["wit'", "wit'"]), pa.array(["ve", "sha"]), habits=habits)
    assert natives(later) == ["вить", "шить"]


def test_adapting_removes_errors_of_colliding_habits(typists):
    authors, texts, references = typists
    adapted, plain = (
        score(natives(engine_for(RU).convert(pa.array(texts), names)), references).wer
        for names in (pa.array(authors), None)
    )
    assert adapted < min(0.02, 0.8 * plain)


def test_counts_add_across_shards_and_em_raises_the_likelihood(typists):
    engine, texts = engine_for(RU), pa.array(typists[1])

    def amounts(table):
        return {tuple(row.values())[:4]: row["count"] for row in table.to_pylist()}

    shards = add(engine.convert(part).e_step(None) for part in (texts[:1000], texts[1000:]))
    whole = engine.convert(texts)
    assert amounts(shards) == pytest.approx(amounts(whole.e_step(None)), rel=0.02, abs=3)
    first, second, third = fit_corpus(whole.e_step).likelihoods
    assert first < second <= third + 1e-3


def test_a_fitted_corpus_serves_as_a_pack(tmp_path):
    texts = pa.array(W_IS_SHA * 20_000)
    save_fitted(tmp_path, RU, fit_corpus(engine_for(RU).convert(texts).e_step).counts)
    probe = pa.array(["wit'"])
    before, after = (engine_for(x).convert(probe) for x in (RU, Options(str(tmp_path))))
    assert natives(before) == ["жить"]
    assert natives(after) == ["шить"]


def test_a_short_post_takes_its_authors_language_and_a_clear_one_keeps_its_own():
    texts = [
        "privet kak dela",
        "ya ne znayu",
        "da",
        "ana 3ayez aroo7",
        "mesh 3aref leh",
        "da",
        "spasibo bolshoe drug",
    ]
    languages = engine_for(Options()).languages(pa.array(texts), pa.array([*"aaabbbb"]))
    assert languages.to_pylist() == ["ru"] * 3 + ["arz"] * 3 + ["ru"]


def test_columns_for_null_empty_and_foreign_posts():
    posts = engine_for(RU).convert(pa.array([None, "", "this is plain English", "privet"])).posts
    assert posts["native"].to_pylist() == [None, "", "this is plain English", "привет"]
    assert posts["lang"].to_pylist() == [None, None, None, "ru"]
    assert posts["pack"][3].as_py() == engine_for(RU).versions()["ru"]
    assert posts["confidence"].to_pylist()[:2] == [None, 1.0]


@pytest.mark.parametrize("prolific", [False, True])
def test_a_spooled_stream_keeps_its_batches_and_pools_each_author(typists, monkeypatch, prolific):
    monkeypatch.setattr(stream, "GROUP_BYTES", 12_000)
    monkeypatch.setattr(stream, "_RUN_BYTES", 30_000)
    order = np.random.default_rng(0).permutation(len(typists[0]))
    authors, texts, references = ([column[at] for at in order] for column in typists)
    names = pa.array(["one"] * len(texts) if prolific else authors)
    cuts = [0, 0, 700, 701, 1500, len(texts), len(texts)]
    batches = [(pa.array(texts)[a:b], names[a:b]) for a, b in pairwise(cuts)]
    progress = []
    results = list(Converter.of(RU).convert_batches(batches, lambda *state: progress.append(state)))
    assert [len(result) for result in results] == np.diff(cuts).tolist()
    assert progress[-1] == (len(texts), len(texts))
    streamed = score(pa.concat_tables(results)["native"].to_pylist(), references).wer
    whole = score(natives(engine_for(RU).convert(pa.array(texts), names)), references).wer
    assert streamed == pytest.approx(whole, abs=0.002)
