import json
import shutil

import numpy as np
import pytest

from deroman.models.errors import DeromanError
from deroman.models.pack import load_pack
from deroman.models.registry import PACKS, bundled, resolve
from tests.models.estimation.test_kneser_ney import probability


def test_all_packs_fit_in_60_mb_and_hold_only_data():
    files = [path for path in PACKS.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 60e6
    assert {path.suffix for path in files} == {".arrow", ".zst", ".json", ".md"}


@pytest.mark.parametrize("lang", bundled())
def test_a_pack_credits_its_sources_and_has_proper_distributions(lang):
    pack = load_pack(lang)
    assert pack.version.startswith(f"{lang}-")
    assert pack.error_rates
    assert pack.manifest.sources
    assert all(source["by"] and source["licence"] for source in pack.manifest.sources)
    assert not any("gold" in source["source"] for source in pack.manifest.sources)
    for emission in map(pack.emission, pack.styles):
        spelled = emission.letter[emission.letter > 0]
        sums = np.add.reduceat(emission.spelling, np.unique(spelled, return_index=True)[1])
        assert np.abs(sums - 1).max() < 0.02
        assert np.abs(emission.insertion.sum(axis=0) - 1).max() < 0.02


def test_a_bundled_word_model_sums_to_one_in_kenlm():
    model = load_pack("arq").word_model
    for context in [("<s>",), ("راني",), ("<unk>",)]:
        total = sum(probability(model.kenlm, context, word) for word in model._spelled.to_list())
        assert total == pytest.approx(1, abs=0.005)


def test_spelling_a_word_in_each_style():
    pack = load_pack("russian")
    assert {"chelovek", "4elovek"} <= dict(pack.spell("человек", "phonetic", 10)).keys()
    assert pack.spell("man", "phonetic", 10) == []


def test_language_names():
    assert resolve(" Egyptian") == ("arz",)
    assert resolve("ru,ar") == resolve("auto") == tuple(bundled())
    with pytest.raises(DeromanError, match="unknown language 'klingon'"):
        resolve("klingon")


def test_a_newer_or_damaged_pack_is_refused_by_name(tmp_path):
    folder = shutil.copytree(PACKS / "arq", tmp_path / "pack")
    (folder / "table.arrow").write_bytes(b"rubbish")
    with pytest.raises(DeromanError, match=r"table\.arrow"):
        load_pack(str(folder)).table_words()
    (folder / "pack.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(DeromanError, match="format 99"):
        load_pack(str(folder))
