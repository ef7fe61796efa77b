"""Which post is which, whose it is, and where in the store it belongs."""

from hashlib import blake2b
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deroman.flows.store.layout import SHARDS

Positions = NDArray[np.uint64]

TEXT_BITS = 24
"""A position's low bits come from the text, and the others from the author."""
SHARD_SPAN = 2**64 // SHARDS
EVERY_SOURCE = ""
_DIGEST = pa.binary(16)


def _array(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def joined(*columns: pa.Array | pa.ChunkedArray | pa.Scalar) -> pa.Array:
    """One string a row. Each field follows its length, so different rows never join alike."""
    fields = [f for column in columns for f in (pc.binary_length(column).cast("string"), column)]
    return _array(pc.binary_join_element_wise(*fields, ":", null_handling="replace"))


def _digests(strings: pa.Array) -> pa.Array:
    # Arrow has no hash function. This costs a fortieth of what converting the post does.
    rows = strings.cast(pa.binary()).to_pylist()
    data = b"".join([blake2b(row, digest_size=16).digest() for row in rows])
    return pa.Array.from_buffers(_DIGEST, len(rows), [None, pa.py_buffer(data)])


def _digests_of_few(strings: pa.Array) -> pa.Array:
    encoded = strings.dictionary_encode()
    return _digests(encoded.dictionary).take(encoded.indices)


def leading_bits(digests: pa.Array | pa.ChunkedArray) -> Positions:
    array = _array(digests)
    if not len(array):
        return np.empty(0, np.uint64)
    halves = np.frombuffer(array.buffers()[1], "<u8", 2 * len(array), 16 * array.offset)
    return halves[::2].astype(np.uint64)


def author_keys(posts: pa.Table) -> pa.Array:
    """Source and author as one string; null where there is no author."""
    named = _array(pc.not_equal(posts["author"], ""))
    return pc.if_else(named, joined(posts["source"], posts["author"]), None)


def author_hashes(posts: pa.Table) -> Positions:
    """One for each distinct author."""
    return leading_bits(_digests(author_keys(posts).drop_null().unique()))


def positions(posts: pa.Table) -> Positions:
    """Places in an order that keeps authors together, yet lets a huge one be split by text.

    A repeat has the position of its original. The top bits are the shard.
    """
    texts = posts["text"].fill_null("").cast(pa.binary()).to_pylist()
    by_text = np.fromiter(map(crc32, texts), np.uint64, len(texts))
    authors = author_keys(posts)
    by_author = leading_bits(_digests_of_few(authors.fill_null("")))
    mixed = by_author >> TEXT_BITS << TEXT_BITS | by_text & (2**TEXT_BITS - 1)
    return np.where(authors.is_valid().to_numpy(zero_copy_only=False), mixed, by_text << 32)


def with_ids(posts: pa.Table, files: pa.ChunkedArray) -> pa.Table:
    """Give each post without an id one. Equal posts must all be here, in their input's order."""
    ids = _array(posts["id"])
    missing = pc.equal(ids, "").fill_null(True)
    if not missing.true_count:
        return posts
    nameless = posts.select(["author", "created_at", "text"]).filter(missing)
    time = nameless["created_at"].cast(pa.int64()).cast(pa.string())
    stems = _digests(joined(nameless["author"], time, nameless["text"]))
    encoded = stems.dictionary_encode()
    alike = encoded.indices.to_numpy().astype(np.int64) << 32 | files.filter(missing).to_numpy()
    order = np.argsort(alike, kind="stable")
    repeat = np.empty_like(order)
    repeat[order] = np.arange(len(order)) - np.searchsorted(alike[order], alike[order])
    digits = leading_bits(stems).tobytes().hex().encode()
    names = pa.Array.from_buffers(_DIGEST, len(stems), [None, pa.py_buffer(digits)])
    made = pc.binary_join_element_wise(
        names.cast(pa.string()), pa.array(repeat).cast(pa.string()), "-"
    )
    return posts.set_column(0, "id", pc.replace_with_mask(ids, missing, made))


def post_keys(posts: pa.Table) -> pa.Array:
    return _digests(joined(*(posts[name] for name in ("source", "id", "author", "text"))))


def forgotten_digests(source: str, author: str) -> list[str]:
    """What the manifest keeps in place of the name: the author's, then a mark on the source."""
    names = joined(pa.scalar(source), pa.array([author, None], pa.string()))
    return [digest.hex() for digest in _digests(names).to_pylist()]


def is_forgotten(posts: pa.Table, forgotten: list[str]) -> pa.Array:
    if not forgotten:
        return pa.repeat(False, len(posts))
    digests = pa.array(map(bytes.fromhex, forgotten), _DIGEST)
    here, everywhere = (
        pc.is_in(_digests_of_few(joined(source, posts["author"])), digests)
        for source in (posts["source"], pa.scalar(EVERY_SOURCE))
    )
    return pc.and_(pc.or_(here, everywhere), _array(posts["author"].is_valid()))


def has_forgotten_authors(source: str, forgotten: list[str]) -> bool:
    return any(forgotten_digests(name, "")[1] in forgotten for name in (source, EVERY_SOURCE))
