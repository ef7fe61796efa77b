"""The accuracy measures, on a data folder with gold/, tags/, native/ and romanized/."""

import re
from collections import defaultdict

import numpy as np
import pyarrow as pa

from benchmarks.typists import typed_posts
from deroman.models.arrays.files import read_lines
from deroman.normalize.engine import Engine
from deroman.normalize.evaluation.metrics import score
from deroman.normalize.evaluation.references import References, read_references
from deroman.normalize.options import Options
from deroman.normalize.training.bundled.rankers import HELD_OUT

RUSSIAN_SETS = ["ru-chat", "ru-notes", "ru-volapuk"]
ARABIZI_SETS = [
    "arz-tweets",
    "apc-tweets",
    "apc-harfi",
    "afb-typed",
    "ary-comments",
    "arq-comments",
    "aeb-tarc",
]
_SPLIT_CONTRACTION = re.compile(r" (?=n't\b|'\w|’ )|(?<=’) |(?<=wan|gon) (?=na\b)")
GOLD_SETS = RUSSIAN_SETS + ARABIZI_SETS


def language_of(name):
    return name.partition("-")[0]


def gold(data, name):
    return read_references(data / "gold" / f"{name}.tsv")


def held_out_pairs(data, name):
    """The rows of a source of pairs that the build leaves out."""
    rows = [row.split("\t") for row in read_lines(data / "pairs" / f"{name}.tsv.gz")[1::HELD_OUT]]
    authors, texts, references = map(list, zip(*rows, strict=True))
    return References(texts, references, authors)


def converted(texts, authors, lang, adapt=True):
    converter = Engine(Options(str(lang), adapt))
    names = None if authors is None else pa.array(authors, pa.string())
    return converter.convert(pa.array(texts), names).posts.to_pydict()


def scored(posts, lang, adapt=True):
    return score(converted(posts.texts, posts.authors, lang, adapt)["native"], posts.references)


def confident_half_ratio(posts, lang):
    """The WER of the most confident half of the posts over that of all."""
    result = converted(posts.texts, posts.authors, lang)
    half = np.argsort(result["confidence"], kind="stable")[len(posts.texts) // 2 :]
    part = score([result["native"][at] for at in half], [posts.references[at] for at in half])
    return part.wer / score(result["native"], posts.references).wer


def simulated_typists(data):
    """Typists of 30 posts each, on text that no pack has seen."""
    lines = read_lines(data / "native" / "ru-ud-taiga-devtest.txt.gz")
    authors, texts, references = map(list, zip(*typed_posts(lines, 30), strict=True))
    return References(texts, references, authors)


def tagged_posts(data, name):
    """Each sentence's author, and its tokens with their language tags."""
    sentences = defaultdict(list)
    for row in read_lines(data / "tags" / f"{name}.tsv.gz")[1:]:
        sentence, author, token, tag = row.split("\t")
        sentences[sentence, author].append((token, tag))
    return [(author, tokens) for (_, author), tokens in sentences.items()]


def word_language_accuracy(data, lang):
    """Arabizi against English and French, word by word."""
    posts = tagged_posts(data, "mixed-haifa")
    texts = [" ".join(token for token, _ in tokens) for _, tokens in posts]
    natives = converted(texts, [author for author, _ in posts], lang)["native"]
    right = []
    for (_, tokens), native in zip(posts, natives, strict=True):
        remaining = native.split()
        for token, tag in tokens:
            stayed = token in remaining
            if stayed:
                remaining.remove(token)
            if tag in ("arabizi", "english", "french"):
                right.append(stayed == (tag != "arabizi"))
    return np.mean(right)


def plain_posts(data):
    """Real posts with no romanized word: English ones, and the French stretches of others."""
    english = [
        _SPLIT_CONTRACTION.sub("", " ".join(token for token, _ in tokens))
        for _, tokens in tagged_posts(data, "mixed-haifa")
        if {"english"} <= {tag for _, tag in tokens} <= {"english", "other"}
    ]
    french = [
        stretch.strip()
        for reference in gold(data, "aeb-tarc").references
        for stretch in re.split(r"\S*[\u0600-\u06ff]\S*", reference)
        if len(re.findall(r"[^\W\d]{2,}", stretch)) >= 4
    ]
    return {"English": english, "French": french}


def untouched_share(texts, among=()):
    natives = converted([*texts, *among], None, "auto")["native"]
    return np.mean([text == native for text, native in zip(texts, natives, strict=False)])
