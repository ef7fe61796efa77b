import pytest

import deroman
from deroman.normalize.candidates.user_words import read_words


@pytest.mark.parametrize(
    "content",
    [
        "spb\tСПб\nDota\n",
        "\ufefftyped,reading\r\nspb,СПб\r\n\r\ndota,\r\n",
        '# mine\n"spb";"СПб"\ndota;dota\n;\n',
        "SPB = СПб\ndota\t=\n",
        "spb СПб\ndota",
    ],
)
def test_a_file_as_people_save_it(tmp_path, content):
    (tmp_path / "words").write_bytes(content.encode())
    assert read_words(tmp_path / "words") == (("spb", "СПб"), ("dota", ""))


@pytest.mark.parametrize("line", ["дом\tdom", "dom\tдом\tдым", "spb\tПитер", "a b c d e\tф"])
def test_a_line_that_cannot_be_meant_is_named(tmp_path, line):
    (tmp_path / "words").write_text(f"spb\tСПб\n{line}\n", "utf-8")
    with pytest.raises(deroman.DeromanError, match="line 2"):
        read_words(tmp_path / "words")


def test_own_words_and_phrases_overrule_the_model():
    words = {"spb": "Питер", "privet": None, "Dom kultury": "ДК", "moj dom": None}
    text = "Privet, ya v spb, dom kultury i moj dom ryadom"
    assert deroman.convert(text, "ru", words=words) == "Privet, я в Питер, ДК и moj dom рядом"
    assert deroman.convert(text, "ru").startswith("Привет")


def test_own_words_apply_in_a_post_that_looks_foreign():
    assert deroman.convert("the weekend", "arz", words={"weekend": "ويك إند"}) == "the ويك إند"
