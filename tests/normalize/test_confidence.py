import numpy as np
import pyarrow as pa

from deroman.normalize.engine import Engine
from deroman.normalize.evaluation.metrics import score
from deroman.normalize.evaluation.references import read_references
from deroman.normalize.options import Options


def converted(lang, texts):
    return Engine(Options(lang)).convert(pa.array(texts)).posts.to_pydict()


def test_common_words_are_surer_than_rare_ones_but_never_certain():
    texts = ["privet, kak u tebya dela", "privet, eto zhe shmurdyakovatyj brjandelek"]
    common, rare = converted("ru", texts)["confidence"]
    assert 0 < rare < 0.9 < common < 1


def test_confidence_is_the_share_of_right_words(shared_material):
    texts, references, _ = read_references(shared_material / "data" / "gold" / "aeb-tarc.tsv")
    posts = converted("aeb", texts)
    for rows in np.array_split(np.argsort(posts["confidence"]), 3):
        wer = score([posts["native"][at] for at in rows], [references[at] for at in rows]).wer
        assert abs(np.take(posts["confidence"], rows).mean() - (1 - wer)) < 0.08
