import pyarrow as pa
import pytest

from deroman.flows.publish.report.alphabets import alphabets
from deroman.flows.publish.report.spelling import differences, letters
from deroman.models.pack import load_pack
from deroman.normalize.adaptation.counts import COUNTS, HABITS


def table(schema, rows):
    return pa.table(list(zip(*rows, strict=True)), schema=schema)


def test_learned_shares_stand_beside_the_packs():
    pack = load_pack("ru")
    rows = [("ч", "4", 30.0), ("ч", "ch", 10.0), ("<post>", "", 9.0), ("", "a", 5.0)]
    counts = table(COUNTS, [("ru", "phonetic", *row) for row in rows])
    (letter,) = letters(counts, "ru", pack)["phonetic"]
    priors = {
        (r["native"], r["typed"]): r["probability"] for r in pack.spellings("phonetic").to_pylist()
    }
    place = letter.typed.index("4")
    assert (letter.native, letter.uses, letter.learned[place]) == ("ч", 40, 0.75)
    assert letter.prior[place] == pytest.approx(priors["ч", "4"])


def test_the_letter_that_divides_authors_comes_first():
    rows = [
        (f"author{n}", "arz", "phonetic", *habit)
        for n in range(6)
        for habit in [
            ("ب", "b", 20.0),
            ("ش", "ch" if n < 2 else "sh", 10.0),
            ("و", "o", 10.0 + n % 2),
            ("و", "u", 10.5),
        ]
    ]
    rows.append(("author6", "arz", "visual", "ب", "-:", 50.0))
    found = differences(table(HABITS, rows))
    assert [habit.native for habit in found.habits] == ["ش", "و"]
    assert found.habits[0].authors == {"sh": 4, "ch": 2}
    uses_ch = {name for n, name in enumerate(found.authors) if found.habits[0].usual[n][0] == "ch"}
    assert uses_ch == {"author0", "author1"}


def test_without_authors_there_is_nothing_to_compare():
    assert differences(HABITS.empty_table()) is None


def test_a_writers_own_alphabet_comes_first_with_each_spellings_origin():
    own = [("а", "a", 9.0), ("ч", "4", 3.0), ("ж", "*", 5.0), ("ж", "zh", 0.6)]
    rows = [("busy", "ru", "phonetic", "а", "a", 99.0), *(("odd", "ru", "own", *x) for x in own)]
    odd, busy = alphabets(table(HABITS, rows), load_pack("ru"))
    assert (odd.author, busy.author) == ("odd", "busy")
    assert odd.spellings == {"sound": [("а", "a")], "shape": [("ч", "4")], "own": [("ж", "*")]}
