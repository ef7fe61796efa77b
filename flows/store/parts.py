"""Making parts, and taking rows out of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deroman.flows.ingest.partitioning import lengths, weights
from deroman.flows.store import Store, identity, layout
from deroman.flows.store.manifest import Manifest, Part
from deroman.normalize.adaptation.partitioning import POST_BITS, cuts

PART_TEXT_BYTES = 2_500_000
PART_BYTES = 30_000_000


def tally_of(column: pa.ChunkedArray) -> dict[str, int]:
    found = pc.value_counts(column.drop_null()).to_pylist()
    return {entry["values"]: entry["counts"] for entry in found}


def with_raw(part: Part, posts: pa.Table) -> Part:
    size = int(lengths(posts["text"]).sum())
    return replace(part, rows=len(posts), text_bytes=size, sources=tally_of(posts["source"]))


def with_normalized(part: Part, rows: pa.Table) -> Part:
    size = int(lengths(rows["text"]).sum())
    return replace(
        part, converted_rows=len(rows), converted_bytes=size, packs=tally_of(rows["pack"])
    )


def in_parts(
    posts: pa.Table, positions: identity.Hashes, order: NDArray[np.int64]
) -> Iterator[NDArray[np.intp]]:
    """The rows of each of some bounded parts that keep authors together, in the given order."""
    if not len(posts):
        return
    by_author = np.lexsort((order, positions >> POST_BITS))
    sizes = np.maximum(weights(posts), lengths(posts["text"]) * (PART_BYTES // PART_TEXT_BYTES))
    for rows in np.split(by_author, cuts(positions[by_author], sizes[by_author], PART_BYTES)):
        yield rows[np.argsort(order[rows])]


@dataclass
class Changes:
    """Staged files and the parts that they make. Nothing happens before `commit`."""

    parts: list[Part] = field(default_factory=list)
    staged: dict[str, str] = field(default_factory=dict)
    deleted: list[str] = field(default_factory=list)

    def add(self, others: Iterable["Changes"]) -> None:
        for other in others:
            self.parts += other.parts
            self.staged |= other.staged
            self.deleted += other.deleted

    def put(
        self, store: Store, folder: str, name: str, rows: pa.Table, keep_empty: bool = False
    ) -> None:
        if len(rows) or keep_empty:
            self.staged[name] = f"{folder}/{name}"
            store.write_table(self.staged[name], rows)
        else:
            self.deleted.append(name)

    def drop_corrections(self, store: Store, keys: Iterable[pa.ChunkedArray]) -> None:
        """A reviewer's correction is a copy of its post, and goes with it."""
        if names := store.sizes(layout.CORRECTIONS):
            gone = pa.chunked_array([c for some in keys for c in some.chunks], pa.binary(16))
            for name in names:
                rows = store.read_table(name)
                if len(kept := rows.filter(pc.invert(pc.is_in(rows["key"], gone)))) < len(rows):
                    self.put(store, f"{layout.WORK}/kept", name, kept)

    def commit(self, store: Store, manifest: Manifest) -> None:
        manifest.put(self.parts)
        manifest.rebuilding &= bool(manifest.parts)
        store.commit(manifest, self.staged, [n for n in self.deleted if n not in self.staged])


def rewritten(
    store: Store, folder: str, part: Part, posts: pa.Table, staying: NDArray[np.bool_]
) -> Changes:
    """Stage a part with only some of its raw `posts`, whose `extra` may have been changed."""
    changes = Changes()
    raw, normalized, habits = (f"{name}/{part.name}" for name in layout.PART_FOLDERS)
    changes.put(store, folder, raw, kept := posts.filter(staying))
    part = with_raw(part, kept)
    if count := part.converted_rows:
        rows = store.read_table(normalized)
        rows = rows.set_column(
            rows.schema.get_field_index("extra"), "extra", posts["extra"][:count]
        )
        changes.put(store, folder, normalized, rows := rows.filter(staying[:count]))
        part = with_normalized(part, rows)
        # Habits are sums, so they go with the last of their author's posts in the part.
        counts = store.read_table(habits)
        has_posts = pc.is_in(identity.author_keys(counts), identity.author_keys(rows).drop_null())
        changes.put(store, folder, habits, counts.filter(has_posts), keep_empty=len(rows) > 0)
    changes.parts.append(part)
    return changes


def tombstones(posts: pa.Table, inboxes: Sequence[int], forgotten: pa.Array | bool) -> pa.Table:
    """What lets a later reading know these raw posts. A crawl never brings one twice."""
    authors = pa.array(identity.hashes(posts["author"]))
    rows = layout.labelled(posts, layout.REMOVED_SCHEMA, author_hash=authors, forgotten=forgotten)
    return rows.filter(pc.invert(pc.is_in(rows["file"], pa.array(inboxes, pa.int32()))))
