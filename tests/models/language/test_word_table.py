import numpy as np
import pytest

from deroman.models.arrays.ragged import Ragged
from deroman.models.errors import DeromanError
from deroman.models.language.word_table import WordTable, read_entries


def entries_of(tmp_path, text):
    (tmp_path / "table.tsv").write_text(text, "utf-8")
    return read_entries(tmp_path / "table.tsv")


def test_a_third_cell_weighs_the_readings(tmp_path):
    assert entries_of(tmp_path, "bil\tбыл|бил\t9|1\nmir\tмир|=\t\n") == {
        "bil": {"был": 0.9, "бил": 0.1},
        "mir": {"мир": 0.8, "=": 0.2},
    }


@pytest.mark.parametrize("cell", ["9", "9|0", "9|one", "9|1|1"])
def test_weights_that_do_not_fit_are_refused_by_line(tmp_path, cell):
    with pytest.raises(DeromanError, match="line 2: expected a count for each reading"):
        entries_of(tmp_path, f"da\tда\nbil\tбыл|бил\t{cell}\n")


def test_shares_of_pairs():
    table = WordTable.of({"bil": {"был": 0.75, "бил": 0.25}, "da": {"да": 1.0}})
    typed, native = Ragged.of(["bil", "da", "net", "da"]), Ragged.of(["бил", "был", "нет", "да"])
    assert np.exp(table.log_shares(typed, native)) == pytest.approx([0.25, 0, 0, 1])
