import pyarrow as pa

from deroman.flows.publish.dataset.fingerprints import are_copies, bands, fold
from tests.flows.publish.stores import sentence


def test_folding_drops_what_spam_varies():
    texts = pa.array(["<user>, KUPI  slona!!! 🐘 <url>", "kupi slona"])
    assert fold(texts).to_pylist() == ["kupi slona"] * 2


def test_a_changed_word_leaves_a_band_in_common_and_other_posts_share_none():
    originals, changed, others = (
        bands(pa.array([f"{sentence(first + n, 14)} {word}" for n in range(500)]))
        for first, word in ((0, "vera"), (0, "gleb"), (500, "vera"))
    )
    assert (originals == changed).any(axis=1).all()
    assert not (originals == others).any()


def test_short_posts_are_copies_only_if_equal():
    long = sentence(1)
    pairs = {
        ("ja tebja ljublju", "ja tebja ne ljublju"): False,
        ("da", "da"): True,
        (long, f"{long} vera"): True,
        (long, f"{long[:40]} {sentence(2, 3)}"): False,
    }
    assert are_copies(*map(pa.array, zip(*pairs, strict=True))).tolist() == list(pairs.values())
