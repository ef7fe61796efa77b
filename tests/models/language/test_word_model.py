import math

import kenlm
import numpy as np
import pytest

from deroman.models.arrays.ragged import Ragged
from deroman.models.language.word_model import BOUNDARY
from deroman.models.pack import load_pack


def asked_directly(model, previous, following):
    state, after = kenlm.State(), kenlm.State()
    if previous is None:
        model.BeginSentenceWrite(after)
    else:
        model.NullContextWrite(state)
        model.BaseScore(state, previous, after)
    return model.BaseScore(after, following or "</s>", state) * math.log(10)


def test_pairs_score_as_in_kenlm_whether_or_not_it_is_asked():
    pack = load_pack("arq")
    model, frequent = pack.word_model, [word for word, _ in pack.frequent_words(3000)]
    words = pack.alphabet.fold(Ragged.of([*frequent[:40], *frequent[-40:], "ظظظظ"]))
    numbers, texts = np.append(BOUNDARY, model.numbers(words)), [None, *words.to_list()]
    first, second = np.indices((len(texts), len(texts))).reshape(2, -1)
    expected = [
        asked_directly(model.kenlm, texts[a], texts[b]) - model.log_probability[abs(numbers[b])]
        for a, b in zip(first, second, strict=True)
    ]
    numbers = numbers.astype(np.int32)
    assert model.pmi(numbers[first], numbers[second]) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("previous", "right", "wrong"),
    [
        ("фиолетовую", "мымзяку", "мымзяки"),
        ("при", "шмыгнении", "шмыгнений"),
        ("надо", "кузявить", "кузявит"),
    ],
)
def test_endings_agree_in_words_that_no_text_has(previous, right, wrong):
    model = load_pack("ru").word_model
    numbers = model.numbers(Ragged.of([previous, previous, right, wrong]))
    assert len(set(model.pmi(numbers[:2], numbers[2:]))) == 1
    agreeing, other = model.pmi(numbers[:2], numbers[2:], class_weight=1)
    assert agreeing > other + 1
