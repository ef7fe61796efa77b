"""The export's first step: filter some parts, make their posts private, and fingerprint them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.dataset import fingerprints
from deroman.flows.publish.dataset.choices import Choices
from deroman.flows.publish.privacy import chats
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.store import Store, identity
from deroman.flows.store.layout import NORMALIZED, RAW
from deroman.models.arrays.columns import concatenate, whole
from deroman.models.arrays.ragged import Array

PUBLISHED = pa.schema(
    [
        ("text", pa.string()),
        ("native", pa.string()),
        ("lang", pa.string()),
        ("confidence", pa.float32()),
        ("author", pa.string()),
        ("source", pa.string()),
        ("date", pa.date32()),
        ("pack", pa.string()),
    ]
)
AGE = ("read_at", "created_at", "key")
"""Of copies, the first in this order stays. Posts that join the store later cannot displace it."""
UNMASKABLE = "could not be masked alike in text and native"

_READ = ("source", "author", "created_at", "text", "native", "lang", "confidence", "pack", "extra")


@dataclass(frozen=True)
class PrepareJob:
    parts: tuple[str, ...]
    choices: Choices
    members: chats.Members


@dataclass(frozen=True)
class Prepared:
    file: str
    """Holds `PUBLISHED`, `split`, the folded text as `words`, `AGE` and the fingerprints."""
    rows: int
    removed: dict[str, int]


def export_prepare(store: Store, folder: str, job: PrepareJob) -> Prepared:
    pseudonyms = Pseudonyms.of(store)
    removed: Counter[str] = Counter()
    tables = []
    for part in job.parts:
        posts = _chosen(_read(store, part), job.choices, removed)
        posts = posts.append_column(fingerprints.EXACT, [fingerprints.hashes(whole(posts["text"]))])
        masked = chats.masked(posts, job.members)
        removed[UNMASKABLE] += len(posts) - len(masked)
        tables.append(_prepared(masked.drop_columns("extra"), job, pseudonyms))
    table, name = pa.concat_tables(tables), f"{folder}/posts.parquet"
    store.write_table(name, table, compression="lz4", use_dictionary=False, write_statistics=False)
    return Prepared(name, len(table), removed)


def _read(store: Store, part: str) -> pa.Table:
    posts = store.read_table(f"{NORMALIZED}/{part}", _READ)
    raw = store.read_table(f"{RAW}/{part}", ["read_at", "key"]).slice(0, len(posts))
    posts = posts.append_column("date", posts["created_at"].cast(pa.date32()))
    posts = posts.append_column("read_at", raw["read_at"])
    return posts.append_column("key", [identity.leading_bits(raw["key"])])


def _chosen(posts: pa.Table, choices: Choices, removed: Counter[str]) -> pa.Table:
    """A post is counted under the first filter that it fails."""
    kept = np.ones(len(posts), np.bool_)
    for reason, passes in choices.filters(posts):
        removed[reason] += int(np.sum(kept & ~passes))
        kept &= passes
    return posts.filter(kept)


def _prepared(posts: pa.Table, job: PrepareJob, pseudonyms: Pseudonyms) -> pa.Table:
    words = fingerprints.fold(whole(posts["text"]))
    sources = whole(posts["source"]).dictionary_encode()
    shown = [chats.shown_name(s, job.members, pseudonyms) for s in sources.dictionary.to_pylist()]
    columns = dict(zip(posts.column_names, posts.columns, strict=True)) | {
        "author": pseudonyms.authors(posts),
        "source": pa.array(shown, pa.string()).take(sources.indices),
        "split": _splits(whole(posts["author"]), words, job.choices, pseudonyms),
        "words": words,
        "read_at": posts["read_at"].cast(pa.int64()),
        "created_at": posts["created_at"].cast(pa.int64()).fill_null(2**63 - 1),
        fingerprints.FOLDED: fingerprints.hashes(words),
    }
    bands = fingerprints.bands(words).T
    return pa.table(columns | dict(zip(fingerprints.BANDS, bands, strict=True)))


def _splits(authors: pa.Array, words: pa.Array, choices: Choices, pseudonyms: Pseudonyms) -> Array:
    # The source plays no part: the same name in two files is likely the same person.
    named = pc.not_equal(authors, "").fill_null(False)
    lots = pseudonyms.lots(pc.if_else(named, authors, concatenate("\0", words)))
    return np.searchsorted(np.cumsum(choices.shares), 100 * lots, "right").astype(np.int8)
