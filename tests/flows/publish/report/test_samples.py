import pyarrow as pa

from deroman.flows.publish.doubts import DOUBTFUL
from deroman.flows.publish.report.samples import marked
from deroman.normalize.converter import Converter
from deroman.normalize.engine import engine_for
from deroman.normalize.options import Options
from tests.flows.publish.stores import post, word


def sample(text, native, options=None, words=None):
    posts = pa.Table.from_pylist([post(text, native=native, words=words)])
    return marked(posts, {"ru": options} if options else {})[0]


def marks(runs):
    return [stretch.text for run in runs for stretch in run.stretches if stretch.readings]


def test_doubtful_words_are_marked_on_both_sides():
    text, options = "spasibo bolshoe <user>, zhzcha tycsh krywz", Options("ru")
    native = engine_for(options).convert(pa.array([text])).posts["native"][0].as_py()
    doubtful = [
        w.typed for w in Converter.of(options).explain(text) if w.readings[0].probability < DOUBTFUL
    ]
    assert doubtful and "spasibo" not in doubtful

    found = sample(text, native, options)
    typed, converted = (
        [s for run in runs for s in run.stretches] for runs in (found.text, found.native)
    )
    assert ["".join(s.text for s in side) for side in (typed, converted)] == [text, native]
    assert [s.text for s in typed if s.readings] == doubtful
    expected = [n for t, n in zip(text.split(), native.split(), strict=True) if t in doubtful]
    assert [s.text for s in converted if s.readings] == expected


def test_latin_in_arabic_is_set_apart_with_its_own_signs():
    found = sample("", "<user> انا فى new york, USA دلوقتى :D و #tag!")
    islands = ["".join(s.text for s in run.stretches) for run in found.native if run.is_latin]
    assert found.right_to_left
    assert islands == ["<user>", "new york, USA", ":D", "#tag"]


def test_a_stored_analysis_needs_no_pack_and_marks_a_proclitic_alone():
    words = [word(0, 3, "ال", "إل"), word(3, 7, "بيت"), word(8, 12, "بيت", "بت")]
    found = sample("el beet beet", "البيت بيت", words=words)
    assert (marks(found.text), marks(found.native)) == (["el ", "beet"], ["ال", "بيت"])
    assert [stretch.text for stretch in found.native[0].stretches[:3]] == ["", "ال", "بيت "]


def test_a_word_is_marked_though_its_author_had_it_read_as_the_pack_would_not():
    text = "spasibo zhzcha tycsh krywz, da"
    found = sample(text, "благодарю один два три, да", Options("ru"))
    theirs = {"zhzcha": "один", "tycsh": "два", "krywz": "три"}
    assert marks(found.native) == [theirs[typed] for typed in marks(found.text)] != []
