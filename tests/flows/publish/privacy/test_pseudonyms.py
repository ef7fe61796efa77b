import pyarrow as pa
import pytest

from deroman.flows.publish.privacy.pseudonyms import KEY_FILE, Pseudonyms
from deroman.flows.store import Store
from deroman.models.errors import DeromanError

POSTS = pa.table({"source": list("aabbb"), "author": ["vera", "vera", "vera", "", None]})


def names_in(folder):
    return Pseudonyms.of(Store(folder)).authors(POSTS).to_pylist()


def test_an_author_has_one_pseudonym_in_a_store_and_another_elsewhere(tmp_path):
    first, again, other_source, empty, missing = names_in(tmp_path / "one")
    assert first == again != other_source
    assert empty is missing is None
    assert names_in(tmp_path / "one")[0] == first != names_in(tmp_path / "two")[0]


def test_only_the_owner_can_read_the_key(store):
    names_in(store)
    assert (store / KEY_FILE).parent.stat().st_mode & 0o077 == 0


def test_an_emptied_key_is_not_used(store):
    names_in(store)
    (store / KEY_FILE).write_bytes(b"")
    with pytest.raises(DeromanError, match="pseudonyms is damaged"):
        names_in(store)
