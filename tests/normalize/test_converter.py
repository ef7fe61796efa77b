import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.alphabets import PRIVATE, YAWERT
from deroman import Converter, DeromanError
from tests.normalize.adaptation.test_alphabets import typed

GERMAN = [
    "ja schiwu w Moskwe",
    "tschto ty snaesch",
    "sawtra ja poswonju",
    "satschem ty eto skasal",
    "ja sabyl, iswini",
    "ne snaju, sdes' nelsja",
    "spassibo sa wsjo, krassiwo",
    "ja pissal tebe, prossil pomotsch",
    "wessna, ossen, na tschassach wossem",
]
ODD = "u*e l10bl10 va8 7ay"


def readings(converter):
    return [
        converter.convert(x, authors=who) for who, x in [("hans", "kosa"), (0, "kosa"), (7, ODD)]
    ]


@pytest.fixture
def converter():
    converter = Converter("ru", words={"spb": "СПб"}).learn(GERMAN, authors="hans")
    return converter.learn(typed(PRIVATE, 40), authors=[7.0] * 40)


def test_authors_are_remembered_until_they_are_forgotten(converter):
    assert readings(converter) == ["коза", "коса", "уже люблю ваш чай"]
    assert converter.convert(["kosa", ODD], authors=["hans", 7]) == ["коза", "уже люблю ваш чай"]
    converter.forget("hans")
    assert converter.authors == ["7"]
    converter.forget(7)
    assert readings(converter) == readings(Converter("ru"))


def test_saving_and_pickling_keep_everything_but_the_forgotten(converter, tmp_path):
    converter.learn(GERMAN, authors="gone").forget("gone")
    converter.save(tmp_path / "saved")
    for copy in (Converter.load(tmp_path / "saved"), pickle.loads(pickle.dumps(converter))):
        assert (type(copy), copy.authors) == (Converter, ["7", "hans"])
        assert readings(copy) == readings(converter)
        assert copy.convert("ya v spb") == "я в СПб"


def test_what_is_no_converter_is_named(tmp_path):
    (tmp_path / "junk").write_text("junk")
    for path, reason in (("junk", "not a saved"), ("missing", "No such"), (".", "no store")):
        with pytest.raises(DeromanError, match=reason):
            Converter.load(tmp_path / path)


def test_posts_without_authors_teach_what_holds_for_all():
    converter = pickle.loads(pickle.dumps(Converter("ru").learn(typed(YAWERT, 60))))
    assert converter.convert("\\to lu=[e") == "это лучше"
    assert converter.authors == []


def test_threads_learn_and_convert_at_once():
    converter, names = Converter("ru"), [f"hans{n}" for n in range(8)]

    def work(name):
        for post in GERMAN:
            converter.learn(post, authors=name)
        return converter.convert("kosa", authors=name)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, names)) == {"коза"}
    assert converter.authors == names


def test_explain_shows_an_authors_alphabet(command, converter, tmp_path):
    lines = typed(PRIVATE, 40)
    posts = tmp_path / "posts.jsonl"
    posts.write_text("\n".join(json.dumps({"author": "Vera", "text": text}) for text in lines))
    converter.save(tmp_path / "saved")
    for shown in (
        command("explain", "--author", "vera", "--posts", posts, ODD),
        command("explain", "--author", "7", "--store", tmp_path / "saved", ODD),
        command("explain", "--author", "vera", input="\n".join([ODD, *lines])),
    ):
        rows = {line.split()[0]: line for line in shown.stdout.splitlines() if line}
        assert rows["u*e"].split()[1] == "уже"
        assert rows["ч"].split()[1::2][:2] == ["7", "their"]
        assert rows["д"].endswith("by sound")
    unknown = command("explain", "--author", "Vira", "--posts", posts)
    assert (unknown.exit_code, "did you mean Vera?" in unknown.stderr) == (1, True)
