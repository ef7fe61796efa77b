from deroman.models.arrays.ragged import Ragged
from deroman.normalize.candidates.respelling import Respeller


def test_each_byte_finds_its_place_in_the_usual_spelling():
    respell, keys = Respeller({"$": "sh", "xx": "5"}), Ragged.of(["m$y", "axx", "$"])
    usual = respell(keys).as_lines()
    assert usual == b"mshy\na5\nsh\n"
    assert bytes(usual[at] for at in respell.places(keys)) == b"msy\na5\n\ns\n"
