"""The bundled packs' build, on a tiny recipe and corpus."""

import shutil

import pyarrow.parquet as pq
import pytest

import deroman
from deroman.models.arrays.files import read_lines
from deroman.models.channel.priors import PRIORS
from deroman.models.language.word_table import WORDS
from deroman.models.pack import Pack
from deroman.models.registry import PACKS
from deroman.normalize.training.bundled.build import build
from deroman.normalize.training.bundled.recipe import read_recipe

RECIPE = """
licence = "CC0"

[scripts.greek]
letters = "άέήίαβγδεζηθικλμνξοπρςστυφχψωόύώ"

[scripts.greek.packs.el]
name = "Greek"
max_words = 1000
min_bigram_mass = 1
text = { "native/el-*" = 1 }
lists = { "table:el" = 0.1, "lexicons/el-names" = 0.01 }
shares = { own = 0.9, letters = 0.1 }
latin = { en = 1 }
settings = { context = 0.5 }
styles.phonetic = { priors = { el = 1 }, romanized = ["romanized/el"] }

[scripts.arabic]
letters = "ءآأؤإئابةتثجحخدذرزسشصضطظعغفقكلمنهوىي"
variants = { "أ" = "ا", "ة" = "ه" }
tagger = true
shared = { max_words = 1000, text = { "native/ar" = 1 } }

[scripts.arabic.packs.ar]
name = "Arabic"
max_words = 1000
min_bigram_mass = 1
text = { "native/ar" = 1 }
shares = { own = 0.8, shared = 0.1, letters = 0.1 }
latin = { en = 1 }
styles.phonetic = { priors = { ar-phonetic = 0.7, ar-visual = 0.3 } }
"""
SOURCE = '["{}"]\norigin = ["some/where@0123456789ab:a.txt"]\nby = "x"\nlicence = "CC0"\n'


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    write(path, path.read_text("utf-8").replace(old, new))


def contents(root):
    files = [path for x in ("packs", "counts") for path in (root / x).rglob("*.*")]
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def changed(root, built):
    before = contents(built)
    return {name for name, content in contents(root).items() if content != before[name]}


@pytest.fixture(scope="module")
def built(tmp_path_factory, examples):
    root, greek = tmp_path_factory.mktemp("models"), examples / "greek"
    posts = [f"\t{post}" for post in read_lines(greek / "posts.txt")] + ["\tkalimera xrhstofore"]
    table = [row for row in read_lines(WORDS / "arz.tsv") if not row.startswith("#")][:150]
    names = ["table:", "wordfreq:", "native/el-a", "native/ar", "lexicons/el-names", "romanized/el"]
    files = {
        "data/recipe.toml": RECIPE,
        "data/sources.toml": "".join(map(SOURCE.format, names)) + "restricted = true\n",
        "data/priors/el.tsv": (greek / "prior.tsv").read_text("utf-8"),
        "data/words/el.tsv": "tpt\tτίποτα\n",
        "data/words/ar.tsv": "\n".join(table),
        "corpus/native/el-a.txt": (greek / "native.txt").read_text("utf-8"),
        "corpus/native/ar.txt": "أنا عايز أروح\nأنا عايز أنام\nأنا عايز المدرسة\nأروح\nأروح بيتي\n",
        "corpus/lexicons/el-names.tsv": "latin\tword\tcount\nnikos\tΝίκος\t7\n",
        "corpus/romanized/el.tsv": "\n".join(["author\ttext", *posts]),
    }
    shutil.copytree(PRIORS, root / "data/priors")
    for name, text in files.items():
        write(root / name, text)
    build(root, root / "corpus")
    return root


@pytest.fixture
def clone(built, tmp_path):
    return shutil.copytree(built, tmp_path / "clone", ignore=shutil.ignore_patterns("corpus"))


def test_a_tiny_corpus_gives_packs_that_convert_and_credit_it(built):
    assert (
        deroman.convert("h zwh einai wraia, nikos", built / "packs/el")
        == "η ζωή είναι ωραία, νίκος"
    )
    assert deroman.convert("ana 3ayez anam", built / "packs/ar") == "أنا عايز أنام"
    sources = Pack(built / "packs/el").manifest.sources
    assert {x["source"]: x["origin"] for x in sources}["native/el-a"] == [
        "some/where@0123456789ab:a.txt"
    ]


def test_the_same_input_gives_the_same_bytes(built, tmp_path):
    shutil.copytree(built / "data", tmp_path / "data")
    build(tmp_path, built / "corpus")
    assert contents(tmp_path) == contents(built)


def test_nothing_is_redone_when_nothing_changed(built, clone):
    assert build(clone) == build(clone, built / "corpus") == []


def test_all_that_is_derived_comes_back_with_no_corpus(built, clone):
    for path in clone.glob("packs/*/*"):
        if path.name not in ("words.arpa.zst", "vocabulary.arrow"):
            path.unlink()
    build(clone)
    assert contents(clone) == contents(built)


def test_an_edited_setting_changes_only_a_manifest(built, clone):
    edit(clone / "data/recipe.toml", "context = 0.5", "context = 0.25")
    assert build(clone) == ["manifest:el"]
    assert changed(clone, built) == {"packs/el/pack.json", "counts/stamps.json"}
    assert Pack(clone / "packs/el").settings.scoring.context == 0.25
    assert Pack(clone / "packs/el").version != Pack(built / "packs/el").version


def test_an_edited_prior_needs_no_corpus(built, clone):
    edit(clone / "data/priors/el.tsv", "ζ\t", "ζ\t7=9 ")
    assert build(clone) == ["emission:el/phonetic", "manifest:el"]
    assert deroman.convert("h 7wh einai wraia", clone / "packs/el") == "η ζωή είναι ωραία"


def test_an_edited_table_needs_no_corpus_and_spares_other_scripts(built, clone):
    write(clone / "data/words/el.tsv", "klmr\tκαλημέρα\n")
    build(clone)
    assert deroman.convert("klmr", clone / "packs/el") == "καλημέρα"
    assert {name.rpartition("/")[0] for name in changed(clone, built)} == {"packs/el", "counts"}


def test_a_step_can_be_forced_or_put_off(clone):
    assert build(clone, redo=["tagger"]) == ["tagger:arabic"]
    edit(clone / "data/recipe.toml", "context = 0.5", "context = 0.25")
    assert build(clone, skip=["manifest"]) == []
    assert build(clone) == ["manifest:el"]


def test_a_changed_corpus_is_counted_again(built, clone):
    corpus = shutil.copytree(built / "corpus", clone / "corpus")
    write(corpus / "native/ar.txt", "أنا عايز قهوة\nعايز قهوة\n")
    assert {"count:native/ar", "word-model:ar"} <= set(build(clone, corpus))
    assert "قهوة" in pq.read_table(clone / "counts/arabic/native-ar.parquet")["word"].to_pylist()
    assert not any("/el" in name for name in changed(clone, built))


def test_what_needs_the_corpus_says_so(clone, caplog):
    edit(clone / "data/recipe.toml", '"native/el-*" = 1', '"native/el-*" = 2')
    assert "lexicon:el" in build(clone)
    assert "word-model:el stays as it was counted" in caplog.text
    (clone / "counts/arabic/native-ar.parquet").unlink()
    with pytest.raises(deroman.DeromanError, match="count:native/ar has not been counted"):
        build(clone)


def test_no_word_of_the_posts_and_no_pair_seen_once_is_kept(built):
    words = {
        x
        for path in built.glob("counts/*/*.parquet")
        for x in pq.read_table(path)["word"].to_pylist()
    }
    assert "νίκος" in words
    assert not any("τοφ" in word or "tof" in word or " " in word for word in words)
    arpa = "\n".join(read_lines(built / "packs/ar/words.arpa.zst"))
    assert "انا عايز" in arpa
    assert "\tاروح\t" in arpa
    assert "عايز اروح" not in arpa


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("recipe", '"native/el-*" = 1', '"romanized/el" = 1', "romanized/el is restricted"),
        ("recipe", "native/el-*", "gold/el", "nothing like gold/el"),
        ("recipe", "context =", "contxt =", "unknown settings: contxt"),
        ("recipe", "tagger = true", "taggers = true", "scripts.arabic.taggers"),
        ("sources", "@0123456789ab", "@main", "origin"),
    ],
)
def test_a_wrong_recipe_is_refused_by_name(clone, file, old, new, message):
    edit(clone / "data" / f"{file}.toml", old, new)
    with pytest.raises(deroman.DeromanError, match=message):
        build(clone)


def test_the_real_recipe_pins_what_it_takes_words_from():
    recipe = read_recipe(PACKS.parent)
    lexicons = [words for script in recipe.scripts.values() for words in script.lexicons]
    names = {name for x in lexicons for name in x.text | x.lists | x.background if "/" in name}
    assert all(recipe.source(name).origin for name in names if not name.startswith("own:"))
