import json

import pytest

from deroman import Converter
from deroman.cli.authors import posts_by, stored_author
from deroman.models.errors import DeromanError

NAME = "Zoë\u00a0Li\u200e"
FORMS = ["zoe\u0308 li", " ZOË  LI", "@Zoe_90", "７７"]


@pytest.mark.parametrize("typed", FORMS)
def test_a_files_author_goes_by_name_handle_or_id_in_any_form(tmp_path, typed):
    zoe = {"author": NAME, "username": "zoe_90", "user_id": 77, "text": "privet"}
    other = {"author": "Gleb", "username": "gleb", "user_id": 78, "text": "poka"}
    (path := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, [zoe, other])))
    assert posts_by(typed, str(path)).to_pylist() == ["privet"]


def test_so_does_a_stored_one_unless_that_leaves_a_choice(tmp_path):
    texts = ["o4en horosho", "ochen horosho", "kak dela"]
    converter = Converter("ru").learn(texts, authors=[NAME, "Vera", "VERA"])
    converter.save(saved := str(tmp_path / "saved"))
    for typed, author in [(FORMS[0], NAME), (FORMS[1], NAME), ("Vera", "Vera")]:
        assert stored_author(saved, typed).alphabet(typed) == converter.alphabet(author) != []
    with pytest.raises(DeromanError, match="one author called 'vera'; did you mean Vera"):
        stored_author(saved, "vera")
