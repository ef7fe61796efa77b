import numpy as np

import deroman
from deroman.normalize.decoding import lattice

POSTS = [
    "ya ne znayu chto na eto skazat",
    "on skazal no to my ne poshli",
    "eto bylo so good to me ponimaesh",
    "poslushaj let it be v mashine",
    "kupil novyj iphone i on slomalsya",
    "to be or not to be vot v chem vopros",
]


def test_leaving_hopeless_latin_out_changes_no_word(monkeypatch):
    dropped, find = [], lattice.hopeless_latin

    def counting(*arguments):
        dropped.append(found := find(*arguments))
        return found

    monkeypatch.setattr(lattice, "hopeless_latin", counting)
    pruned = deroman.convert(POSTS, "ru")
    monkeypatch.setattr(lattice, "hopeless_latin", lambda *x: np.zeros_like(find(*x)))
    assert pruned == deroman.convert(POSTS, "ru")
    assert np.concatenate(dropped).sum() > 2
    assert pruned[3] == "послушай let it be в машине"
