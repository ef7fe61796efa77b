"""The export's first step: filter some parts, make their posts private, and fingerprint them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish import corrections
from deroman.flows.publish.dataset import fingerprints
from deroman.flows.publish.dataset.choices import Choices
from deroman.flows.publish.dataset.labels import Labels
from deroman.flows.publish.posts import COLUMNS, publishable
from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.publish.privacy.names import Names
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.store import Store, identity
from deroman.flows.store.layout import NORMALIZED, RAW, WORK
from deroman.flows.store.traces import stored_traces
from deroman.models.arrays.columns import concatenate, whole
from deroman.models.arrays.ragged import Array
from deroman.normalize.options import Options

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
        ("verified", pa.bool_()),
    ]
)
AGE = ("unverified", "read_at", "created_at", "key")
"""Of copies, the first in this order stays. Posts that join the store later cannot displace it."""
NAMES_FILE = f"{WORK}/export_names/names.parquet"
"""Those of all the store's authors, which every job masks."""

_READ = (*COLUMNS, "created_at", "confidence", "pack")
_FOR_LABELS = ("extra", "author_name", "handle")


@dataclass(frozen=True)
class PrepareJob:
    parts: tuple[str, ...]
    choices: Choices
    options: dict[str, Options]
    """Those that convert each language."""
    sources: dict[str, str]
    """The name under which each is published."""


@dataclass(frozen=True)
class Prepared:
    file: str
    """Holds `PUBLISHED`, labels, `split`, the folded text as `words`, `AGE` and fingerprints."""
    rows: int
    removed: dict[str, int]
    labels: Labels


def label_column(number: int) -> str:
    return f"label-{number}"


def export_prepare(store: Store, folder: str, job: PrepareJob) -> Prepared:
    pseudonyms, labels = Pseudonyms.of(store), Labels()
    masker = Masker(Names(store.read_table(NAMES_FILE), stored_traces(store)), job.options)
    corrected = corrections.read_corrections(store)
    removed: Counter[str] = Counter()
    tables = []
    for part in job.parts:
        posts = _chosen(_read(store, part, job.choices, corrected), job.choices, removed)
        posts = posts.append_column(fingerprints.EXACT, [fingerprints.hashes(whole(posts["text"]))])
        posts = corrections.verified(publishable(posts, masker, removed), masker)
        table = _prepared(posts, job, pseudonyms)
        for number, column in enumerate(labels.read(posts, job.choices.keep, masker)):
            table = table.append_column(label_column(number), column)
        tables.append(table)
    table, name = pa.concat_tables(tables), f"{folder}/posts.parquet"
    store.write_table(name, table, compression="lz4", use_dictionary=False, write_statistics=False)
    return Prepared(name, len(table), removed, labels)


def _read(store: Store, part: str, choices: Choices, corrected: pa.Table) -> pa.Table:
    posts = store.read_table(
        f"{NORMALIZED}/{part}", [*_READ, *(_FOR_LABELS if choices.keep else ())]
    )
    raw = store.read_table(f"{RAW}/{part}", ["read_at", "key"]).slice(0, len(posts))
    posts = corrections.with_corrections(posts, raw["key"], corrected)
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
    shown = [job.sources[source] for source in sources.dictionary.to_pylist()]
    columns = {name: posts[name] for name in (*PUBLISHED.names, "key", fingerprints.EXACT)} | {
        "author": pseudonyms.authors(posts),
        "source": pa.array(shown, pa.string()).take(sources.indices),
        "unverified": pc.invert(posts["verified"]),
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
