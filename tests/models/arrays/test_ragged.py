import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import Ragged, presence


@given(st.lists(st.text() | st.none()), st.integers(0, 3))
def test_arrow_strings_come_back_with_nulls_as_empty(texts, skipped):
    array = pa.chunked_array([texts[:4], texts[4:]], pa.string())[skipped:]
    assert Ragged.from_arrow(array).to_list() == [text or "" for text in texts[skipped:]]
    assert (
        Ragged.from_arrow(array).to_arrow(pa.string(), presence(array)).to_pylist()
        == texts[skipped:]
    )


def test_an_index_numbers_keys_in_order_of_appearance_while_it_grows():
    keys = np.random.default_rng(0).integers(-5000, 5000, 20_000)
    index, expected = Index(keys[:50]), {}
    for key in keys.tolist():
        expected.setdefault(key, len(expected))
    known = index.size
    numbers, firsts = index.add(keys)
    assert numbers.tolist() == [expected[key] for key in keys.tolist()]
    assert keys[firsts].tolist() == list(expected)[known:]
    assert index.find(np.array([6000, keys[7]])).tolist() == [-1, numbers[7]]
