import pyarrow as pa

from deroman.flows.publish.doubts import DOUBTFUL
from deroman.flows.publish.report.samples import marked
from deroman.normalize.converter import Converter
from deroman.normalize.engine import engine_for
from deroman.normalize.options import Options


def sample(text, native, options=None):
    return marked(pa.table({"text": [text], "native": [native], "confidence": [0.5]}), options)[0]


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
