import json
import math
import shutil

import pytest

import deroman
from deroman.models.arrays.files import read_lines
from deroman.models.arrays.ragged import Ragged
from deroman.models.language.word_table import WORDS
from deroman.models.pack import load_pack
from deroman.normalize.evaluation.metrics import score
from deroman.normalize.training.custom import Material, train_pack

RUSSIAN = WORDS.parent / "text" / "ru-informal.txt"
LAYOUT = str.maketrans("йцукенгшщзхъфывапролджэячсмитьбюё", "qwertyuiop[]asdfghjkl;'zxcvbnm,.`")
DIGRAPHS = str.maketrans(
    dict(
        zip(
            "абвгдеёжзийклмнопрстуфхцчшщъыьэюя",
            [
                *"abwgdee",
                "rz",
                *"zijklmnoprstuf",
                "ch",
                "c",
                "cz",
                "sz",
                "szc",
                "",
                "y",
                "",
                "e",
                "iu",
                "ia",
            ],
            strict=True,
        )
    )
)
ARPA = """\\data\\
ngram 1=24
ngram 2=1

\\1-grams:
-99\t<s>\t0
-1\t</s>
{}

\\2-grams:
-0.1\t{}

\\end\\
"""


@pytest.fixture(scope="module")
def russian():
    return [line for line in read_lines(RUSSIAN)[2:] if not any("a" <= c <= "z" for c in line)]


def write(path, lines):
    path.write_text("\n".join(lines), "utf-8")
    return path


def write_pairs(path, pairs):
    return write(path, [json.dumps({"text": text, "reference": native}) for text, native in pairs])


@pytest.fixture
def greek(examples):
    folder = examples / "greek"
    return {
        "native": [folder / "native.txt"],
        "priors": [str(folder / "prior.tsv")],
        "romanized": [folder / "posts.txt"],
    }


def test_a_new_language_needs_no_code(greek, tmp_path):
    pack = train_pack(Material(**greek), tmp_path / "el")
    assert pack.lang == "el"
    assert deroman.convert("Wraia zwh, file mou", pack.folder) == "Ωραία ζωή, φίλε μου"


def test_training_twice_gives_the_same_pack(greek, tmp_path):
    first, second = (train_pack(Material(**greek), tmp_path / name, "el") for name in "ab")
    assert first.version == second.version


@pytest.mark.parametrize("odd", ["καλά", "\u00a0", "10\u00a0000", "α\u2028β", "\x85"])
def test_an_arpa_model_serves_instead_of_text(greek, tmp_path, odd):
    words = "η ζωή είναι ωραία θάλασσα καλημέρα σπίτι μου σου"
    words += " και το τα νερό κρασί φίλος πάω θέλω δεν έχω τώρα πολύ"
    unigrams = "\n".join(f"-1.4\t{word}\t0" for word in [*words.split(), odd])
    arpa = write(tmp_path / "el.arpa", [ARPA.format(unigrams, "η ζωή")])
    pack = train_pack(Material(arpa=arpa, priors=greek["priors"]), tmp_path / "el")
    assert deroman.convert("h zwh einai wraia", pack.folder) == "η ζωή είναι ωραία"


@pytest.mark.parametrize("rival", ["елка", "нет"])
def test_an_arpa_models_words_are_found_by_their_folded_form(tmp_path, rival):
    unigrams = [f"-1.4\t{word}\t0" for word in ["моя", "ёлка", *"абвгдежзиклмнопрсту"]]
    text = ARPA.format("\n".join([*unigrams, f"-3\t{rival}\t0"]), "моя ёлка")
    material = Material(extend="ru", arpa=write(tmp_path / "ru.arpa", [text]))
    model = train_pack(material, tmp_path / "mine").word_model
    before, after = model.numbers(Ragged.of(["моя", "елка"]))[:, None]
    assert model.pmi(before, after) == pytest.approx(1.3 * math.log(10), abs=1e-4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"mmap lm http://kheafield.com/code format version 5\n\0\x80\xff", "is a KenLM binary"),
        (b"\\data\\\nngram 1=1\n\n\\1-grams:\n-1\ta\n\n\\end\\\n", "at least a bigram"),
    ],
)
def test_a_word_model_that_cannot_serve_gets_one_line(greek, tmp_path, content, message):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(deroman.DeromanError, match=message) as caught:
        train_pack(Material(**greek, arpa=tmp_path / "model"), tmp_path / "el")
    assert "\n" not in str(caught.value) and "threw" not in str(caught.value)


def test_a_new_pack_has_the_settings_of_a_bundled_one_like_it(greek, tmp_path):
    assert train_pack(Material(**greek), tmp_path / "el").settings == load_pack("ru").settings
    native = write(
        tmp_path / "ar.txt", [x.partition("\t")[2] for x in read_lines(WORDS / "apc.tsv")]
    )
    settings = train_pack(Material(native=[native]), tmp_path / "ar").settings
    assert settings.search == load_pack("arz").settings.search
    assert settings.scoring == load_pack("ru").settings.scoring


def test_a_wrong_keyboard_layout_is_cracked_from_500_lines(russian, tmp_path):
    lines = russian[::4][:500]
    typed = [line.translate(LAYOUT) for line in lines]
    material = Material(
        extend="ru", priors=["uniform"], romanized=[write(tmp_path / "posts.txt", typed)]
    )
    pack = train_pack(material, tmp_path / "layout")
    assert score(deroman.convert(typed, pack.folder), lines).cer < 0.02
    assert deroman.convert("ghbdtn", pack.folder) == "привет"


def test_pairs_alone_teach_letters_typed_as_several(russian, tmp_path):
    pairs = write_pairs(
        tmp_path / "pairs.jsonl", [(line.translate(DIGRAPHS), line) for line in russian[::6]]
    )
    native = write(tmp_path / "native.txt", russian)
    pack = train_pack(
        Material(native=[native], pairs=[pairs], priors=["uniform"]), tmp_path / "pack"
    )
    unseen = russian[1::12]
    assert (
        score(deroman.convert([x.translate(DIGRAPHS) for x in unseen], pack.folder), unseen).cer
        < 0.02
    )


def test_corrections_extend_a_bundled_pack_that_then_stands_alone(tmp_path):
    pairs = [
        ("ana 3ayez aroo7 el nady", "أنا عايز أروح النادي"),
        ("bas kda ya zo3rob wallahy", "بس كده يا زعروب و الله"),
        ("el film 7elw", "الفيلم حلو"),
    ]
    pack = train_pack(
        Material(extend="arz", pairs=[write_pairs(tmp_path / "p.jsonl", pairs)]), tmp_path / "mine"
    )
    moved = shutil.move(pack.folder, tmp_path / "elsewhere")
    assert not any(".." in file for file in pack.manifest.lexicons)
    assert deroman.convert("zo3rob fi el beit", moved) == "زعروب في البيت"


def test_a_renamed_russian_pack_still_tells_its_styles_apart(tmp_path):
    table = write(tmp_path / "table.tsv", ["spb\tпитер"])
    pack = train_pack(Material(extend="ru", table=table), tmp_path / "mine", "ru-x")
    assert deroman.convert(["ya edu v spb", "9I y}I{e He noMHI0"], pack.folder) == [
        "я еду в питер",
        "я уже не помню",
    ]


def test_a_pack_trained_again_is_loaded_again(greek, tmp_path):
    for reading in ("ναι", "όχι"):
        table = write(tmp_path / "table.tsv", [f"zzq\t{reading}"])
        pack = train_pack(Material(**greek, table=table), tmp_path / "el", force=True)
        assert deroman.convert("zzq", pack.folder) == reading


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"native": []}, "give --native"),
        ({"priors": ["visual"]}, "no visual prior for this script"),
        ({"priors": ["phonetik"]}, "neither a file nor"),
        ({"priors": [], "romanized": []}, "give --romanized"),
        ({"priors": ["uniform"]}, "at least 50 different words"),
        ({"arpa": RUSSIAN}, "KenLM cannot load"),
    ],
)
def test_bad_material_is_named_and_leaves_nothing(greek, tmp_path, change, message):
    with pytest.raises(deroman.DeromanError, match=message):
        train_pack(Material(**greek | change), tmp_path / "el")
    assert not list(tmp_path.iterdir())


def test_only_a_pack_is_ever_replaced_and_only_by_force(greek, tmp_path):
    train_pack(Material(**greek), tmp_path / "el")
    with pytest.raises(deroman.DeromanError, match="--force"):
        train_pack(Material(**greek), tmp_path / "el")
    notes = write(tmp_path / "el" / "notes.txt", ["mine"])
    with pytest.raises(deroman.DeromanError, match="other things"):
        train_pack(Material(**greek), tmp_path / "el", force=True)
    assert notes.exists()
