import re

import pytest

import deroman
from deroman.normalize.training.custom import Material, train_pack
from deroman.normalize.training.validation import split


def write(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    return path


def sheet(folder, pairs):
    return write(folder / "pairs.tsv", [("text", "reference"), *pairs])


def test_one_pair_moves_a_rare_word_but_not_a_frequent_one(tmp_path, caplog):
    slipped = ("ana mesh 3aref a3mel eh delwa2ty", "الجو حر جدا في القاهرة طول الصيف")
    pairs = [("howa el 2al keda", "هو اللي قال كده"), ("ya zo3rob", "يا زعروب"), slipped]
    pack = train_pack(Material(extend="arz", pairs=[sheet(tmp_path, pairs)]), tmp_path / "mine")
    for text in ("el 3arabeya fel share3", "ana fi el gam3a", "el meeting bokra", slipped[0]):
        assert deroman.convert(text, pack.folder) == deroman.convert(text, "arz")
    assert deroman.convert("ana zo3rob", pack.folder).endswith("زعروب")
    assert "left out 1 pairs" in caplog.text


def test_train_prints_the_error_rate_on_pairs_held_out(command, tmp_path):
    people = {"mama": "мама", "papa": "папа", "brat": "брат", "sestra": "сестра", "drug": "друг"}
    verbs = {"edet": "едет", "letit": "летит"}
    pairs = [
        (f"{a} zavtra {b} v moskv", f"{people[a]} завтра {verbs[b]} в москву")
        for a in people
        for b in verbs
    ]
    result = command(
        "train", "--extend", "ru", "--pairs", sheet(tmp_path, pairs), "-o", tmp_path / "x"
    )
    before, after = re.search(r"On 2 pairs.* (\S+)% before, (\S+)% after", result.output).groups()
    assert float(after) == 0 < float(before)


def test_a_repeated_text_is_never_on_both_sides():
    seen, held_out = split([(f"dom {n % 20}", "дом") for n in range(60)])
    assert (len(seen), len(held_out)) == (48, 12)
    assert not set(seen) & set(held_out)


@pytest.mark.parametrize(
    ("lang", "rows", "text", "native"),
    [
        ("ru", [("ш", "qq"), ("ж", "x*")], "nasha maqqina uzhe mox*et", "наша машина уже может"),
        ("arz", [("ش", "x"), ("+", "y")], "ana mex 3aref 7aga", "انا مش عارف حاجة"),
    ],
)
def test_a_partial_prior_adds_to_a_packs_spellings(tmp_path, lang, rows, text, native):
    prior = write(tmp_path / "prior.tsv", rows)
    pack = train_pack(Material(extend=lang, priors=[str(prior)]), tmp_path / "mine")
    assert deroman.convert(text, pack.folder).replace("أ", "ا") == native


def test_a_prior_for_another_script_is_refused(examples, tmp_path):
    material = Material(extend="ru", priors=[str(examples / "greek" / "prior.tsv")])
    with pytest.raises(deroman.DeromanError, match="none of the pack's letters"):
        train_pack(material, tmp_path / "mine")


def test_a_sheet_whose_rows_have_slipped_teaches_nothing(tmp_path, caplog):
    texts = [
        "zavtra budet holodno",
        "kupi hleba i moloka",
        "poezd uzhe otpravilsya",
        "ladno",
        "poka",
    ]
    natives = deroman.convert(texts, "ru")
    pairs = zip(texts, [*natives[1:], natives[0]], strict=True)
    pack = train_pack(Material(extend="ru", pairs=[sheet(tmp_path, pairs)]), tmp_path / "mine")
    assert deroman.convert(texts, pack.folder) == natives
    assert "left out 5 pairs" in caplog.text
