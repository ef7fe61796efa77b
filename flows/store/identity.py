"""Which post is which, whose it is, and where in the store it belongs.

Hashes are stored, so none of these functions may change within a store format.
"""

from hashlib import blake2b
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from deroman.flows.store.layout import HASHES, SHARDS
from deroman.normalize.adaptation.partitioning import POST_BITS

Hashes = NDArray[np.uint64]
Column: TypeAlias = pa.Array | pa.ChunkedArray

SHARD_SPAN = 2**64 // SHARDS
_DIGEST = pa.binary(16)
_MADE_ID = r"^[0-9a-f]{16}-(?P<number>[0-9]{1,9})$"
_DATE = r"\pN\PN?[./-] ?\pN+\PN?[./-] ?\pN"
_PLACEHOLDER = r"^<[^<>]*>$"


def _array(column: Column) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def joined(*columns: Column | pa.Scalar) -> pa.Array:
    """One string a row. Each field follows its length, so different rows never join alike."""
    fields = [f for column in columns for f in (pc.binary_length(column).cast("string"), column)]
    return _array(pc.binary_join_element_wise(*fields, ":", null_handling="replace"))


def digests(strings: pa.Array) -> pa.Array:
    rows = strings.cast(pa.binary()).to_pylist()
    data = b"".join([blake2b(row, digest_size=16).digest() for row in rows])
    return pa.Array.from_buffers(_DIGEST, len(rows), [None, pa.py_buffer(data)])


def leading_bits(keys: Column) -> Hashes:
    array = _array(keys)
    if not len(array):
        return np.empty(0, np.uint64)
    halves = np.frombuffer(array.buffers()[1], "<u8", 2 * len(array), 16 * array.offset)
    return halves[::2].astype(np.uint64)


def hashes(strings: Column) -> Hashes:
    """Zero for null. Arrow has no hash function, so each distinct string goes through Python."""
    encoded = _array(strings).dictionary_encode()
    distinct = encoded.dictionary.cast(pa.binary()).to_pylist()
    found = pa.array(np.fromiter(map(xxh3_64_intdigest, distinct), np.uint64, len(distinct)))
    return np.asarray(found.take(encoded.indices).fill_null(0), np.uint64)


def mixed(*columns: NDArray[np.integer]) -> Hashes:
    """One hash a row from several numbers, by SplitMix64's steps."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state += column.astype(np.uint64, copy=False) + 0x9E3779B97F4A7C15
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9
        state = (state ^ state >> 27) * 0x94D049BB133111EB
        state ^= state >> 31
    return state


def microseconds(times: Column) -> Hashes:
    """Zero for null."""
    return np.asarray(times.cast(pa.int64()).fill_null(0), np.int64).view(np.uint64)


def with_hashes(posts: pa.Table, written_times: Column) -> pa.Table:
    """Add hashes of the id, the text and the time as the input wrote them; zero for none.

    An id that deroman made counts as none, and so does a time of day without a date.
    """
    ids, texts = posts["id"], posts["text"].fill_null("")
    own_ids = pc.if_else(pc.match_substring_regex(ids, f"^$|{_MADE_ID}"), None, ids)
    # Line ends change when a file is saved again, and placeholders with the app's language.
    texts = pc.replace_substring_regex(pc.replace_substring(texts, "\r", ""), _PLACEHOLDER, "")
    unread = pc.if_else(posts["created_at"].is_null(), written_times, None)
    dates = pc.if_else(pc.match_substring_regex(unread, _DATE).fill_null(True), written_times, None)
    for name, strings in zip(HASHES, (own_ids, texts, dates), strict=True):
        posts = posts.append_column(name, [hashes(strings)])
    return posts


def author_keys(posts: pa.Table) -> pa.Array:
    """Source and author as one string; null where there is no author."""
    named = _array(pc.not_equal(posts["author"], ""))
    return pc.if_else(named, joined(posts["source"], posts["author"]), None)


def author_hashes(posts: pa.Table) -> Hashes:
    """One for each distinct author."""
    return hashes(author_keys(posts).drop_null().unique())


def positions(posts: pa.Table) -> Hashes:
    """Places in an order that keeps authors together, yet lets a huge one be split by text.

    The top bits are the shard. The source has no part in it, being settled only after reading.
    """
    by_text, by_author = posts["text_hash"].to_numpy(), hashes(posts["author"])
    both = by_author >> POST_BITS << POST_BITS | by_text & (2**POST_BITS - 1)
    found: Hashes = np.where(by_author, both, by_text)
    return found


def written_or_read_times(posts: pa.Table) -> Hashes:
    written = posts["time_hash"].to_numpy()
    return np.where(written, written, microseconds(posts["created_at"]))


def made_ids(posts: pa.Table, numbers: Column) -> pa.Array:
    """For posts without an id. `numbers` tell those of one text and time apart."""
    stems = mixed(posts["text_hash"].to_numpy(), written_or_read_times(posts))
    digits = pa.py_buffer(stems.astype("<u8").tobytes().hex().encode())
    names = pa.Array.from_buffers(_DIGEST, len(stems), [None, digits]).cast(pa.string())
    return _array(pc.binary_join_element_wise(names, numbers.cast(pa.string()), "-"))


def made_numbers(ids: Column) -> NDArray[np.int32]:
    """The number at the end of each made id, and -1 for any other."""
    numbers = pc.struct_field(pc.extract_regex(ids, _MADE_ID), 0)
    return np.asarray(numbers.cast(pa.int32()).fill_null(-1), np.int32)


def post_keys(posts: pa.Table) -> pa.Array:
    """For new rows. A row keeps its key when its author or time is corrected."""
    time = posts["created_at"].cast(pa.int64()).cast(pa.string())
    return digests(joined(*(posts[name] for name in ("source", "id", "author", "text")), time))
