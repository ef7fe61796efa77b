import random

import numpy as np
import pyarrow as pa

from benchmarks.measures import plain_posts
from deroman.models.arrays.files import read_lines
from deroman.models.channel.priors import PRIORS, read_prior
from deroman.normalize.engine import Engine
from deroman.normalize.evaluation.references import read_references
from deroman.normalize.options import Options
from deroman.normalize.training.custom import Material, train_pack


def languages(lang, texts):
    return Engine(Options(lang)).languages(pa.array(texts)).to_pylist()


def test_a_new_pack_is_told_from_a_bundled_one(examples, tmp_path):
    greek = examples / "greek"
    material = Material(native=[greek / "native.txt"], priors=[str(greek / "prior.tsv")])
    pack = train_pack(material, tmp_path / "el")
    texts = [
        "h zwh einai wraia, file mou",
        "privet, kak u tebya dela segodnya",
        "did you see the game yesterday",
    ]
    assert languages(f"ru,{pack.folder}", texts) == ["el", "ru", None]


def test_ukrainian_is_told_from_russian_and_english(shared_material, tmp_path):
    data, prior = shared_material / "data", PRIORS / "other" / "uk.tsv"
    native = [data / "other" / "uk-uagec.txt.gz"]
    pack = train_pack(Material(native=native, priors=[str(prior)]), tmp_path / "uk")
    rules, draw = read_prior(prior), random.Random(0).choices

    def typed(letter):
        own = [rule for rule in rules if rule.native == letter]
        return draw(own, [rule.weight for rule in own])[0].typed if own else letter

    def long(lines):
        return [line for line in lines if len(line.split()) >= 5][:200]

    unseen = long(read_lines(data / "other" / "uk-tatoeba.txt.gz"))
    ukrainian = ["".join(map(typed, line.lower())) for line in unseen]
    russian = long(read_references(data / "gold" / "ru-chat.tsv").texts)
    english = long(plain_posts(data)["English"])
    texts = [*ukrainian, *russian, *english]
    for lang, wanted in ((f"ru,{pack.folder}", "ru"), (str(pack.folder), None)):
        found = np.array(languages(lang, texts), object)
        assert np.mean(found[: len(ukrainian)] == "uk") > 0.95
        assert np.mean(found[len(ukrainian) : -len(english)] == wanted) > 0.9
        assert np.count_nonzero(found[-len(english) :]) < 0.03 * len(english)
