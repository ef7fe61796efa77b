"""Removing an author's posts, or old ones, from every part of a store."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.decode.decoding import tally_of
from deroman.flows.ingest.partitioning import lengths
from deroman.flows.ingest.reading import labelled
from deroman.flows.runtime.summary import some
from deroman.flows.store import Store, identity, layout
from deroman.flows.store.manifest import Manifest, Part
from deroman.flows.store.repair import explained_damage
from deroman.flows.store.retention import is_expired
from deroman.models.errors import DeromanError

Test = Callable[[pa.Table], pa.ChunkedArray]
"""Says for each row whether it must go."""

_TESTED = pa.schema(
    [layout.RAW_SCHEMA.field(name) for name in ("source", "author", "created_at", "read_at")]
)
_PARTS_AT_ONCE = 4


@dataclass
class Removed:
    by_source: Counter[str] = field(default_factory=Counter)
    records: int = 0
    """Malformed ones that had been set aside."""

    @property
    def posts(self) -> int:
        return self.by_source.total()

    def __str__(self) -> str:
        sources = ", ".join(f"{source} {n:,}" for source, n in self.by_source.most_common())
        records = f" and {some(self.records, 'set-aside record')}" if self.records else ""
        return f"Removed {some(self.posts, 'post')}{f' ({sources})' if sources else ''}{records}."


def forget_author(
    store: Store, author: str, source: str | None = None, all_sources: bool = False
) -> Removed:
    """Remove an author for good: from one source, or else from all, present and future.

    One name in several sources may be several people, so that needs `all_sources`.
    """
    if not author:
        raise DeromanError("the author's name is empty")

    def in_source(rows: pa.Table, found: pa.ChunkedArray) -> pa.ChunkedArray:
        return (pc.and_(found, pc.equal(rows["source"], source)) if source else found).fill_null(
            False
        )

    store.manifest()
    with store.lock(), explained_damage(store):
        manifest = store.manifest()
        _check_source(store, manifest, source)
        removal = _Removal(
            store,
            manifest,
            lambda posts: in_source(posts, pc.equal(posts["author"], author)),
            lambda rejects: in_source(rejects, _mentions(rejects["record"], author)),
        )
        sources = sorted(removal.removed.by_source)
        if len(sources) > 1 and not all_sources:
            store.delete_folder(_Removal.FOLDER)
            raise DeromanError(
                f"{author} is an author in several sources ({', '.join(sources)}); "
                "choose one with --source, or give --all-sources"
            )
        digests = identity.forgotten_digests(source or identity.EVERY_SOURCE, author)
        manifest.forgotten = sorted({*manifest.forgotten, *digests})
        return removal.commit()


def forget_older(store: Store, source: str, days: float) -> Removed:
    store.manifest()
    with store.lock(), explained_damage(store):
        _check_source(store, store.manifest(), source)
        removed = expire(store, {source: days})
        store.delete_folder(layout.WORK)  # an interrupted run may have left such posts there
        return removed


def expire(store: Store, keep_days: Mapping[str, float]) -> Removed:
    """Remove the posts that are older than their source keeps. The caller holds the lock."""
    if not keep_days:
        return Removed()
    now = datetime.now(UTC)

    def is_old(rows: pa.Table) -> pa.ChunkedArray:
        return is_expired(rows, keep_days, now)

    removal = _Removal(store, store.manifest(), is_old, is_old)
    return removal.commit() if removal.removed.posts or removal.removed.records else Removed()


def _check_source(store: Store, manifest: Manifest, source: str | None) -> None:
    known = sorted({known.source for known in manifest.inputs} | set(store.inbox()))
    if source is not None and source not in known:
        some = ", ".join(known[:20]) + (", ..." if len(known) > 20 else "")
        raise DeromanError(f"the store has no source {source!r}; it has: {some or 'none'}")


def _mentions(records: pa.ChunkedArray, author: str) -> pa.ChunkedArray:
    """A malformed record has no columns, so look for the name as a word, as JSON spells it too."""
    spellings = {author, json.dumps(author)[1:-1], json.dumps(author, ensure_ascii=False)[1:-1]}
    literals = ("".join(rf"\x{{{ord(c):x}}}" for c in spelling) for spelling in spellings)
    patterns = (rf"(^|[^\pL\pN]){literal}($|[^\pL\pN])" for literal in literals)
    return reduce(pc.or_, (pc.match_substring_regex(records, pattern) for pattern in patterns))


class _Removal:
    """Stages every file without the rows that must go. Nothing changes before `commit`."""

    FOLDER = f"{layout.WORK}/forget"

    def __init__(self, store: Store, manifest: Manifest, post: Test, reject: Test) -> None:
        self._store, self._manifest, self._must_go = store, manifest, post
        self._staged: dict[str, str] = {}
        self._deleted: list[str] = []
        self.removed = Removed()
        with ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
            cleaned = list(pool.map(self._clean_part, manifest.parts))
        manifest.put(part for part, _ in cleaned)
        for _, by_source in cleaned:
            self.removed.by_source.update(by_source)
        for source, names in store.inbox().items():
            labels = {"source": source, "read_at": datetime.now(UTC)}
            for name in names:
                posts = store.read_table(name)
                if gone := self._drop(name, posts, post(labelled(posts, _TESTED, labels))):
                    self.removed.by_source[source] += gone
        for name in store.sizes(layout.SET_ASIDE):
            rejects = store.read_table(name)
            self.removed.records += self._drop(name, rejects, reject(rejects))

    def commit(self) -> Removed:
        self._manifest.rebuilding &= bool(self._manifest.parts)
        self._store.commit(self._manifest, self._staged, self._deleted)
        return self.removed

    def _clean_part(self, part: Part) -> tuple[Part, dict[str, int]]:
        raw, normalized, habits = (f"{folder}/{part.name}" for folder in layout.PART_FOLDERS)
        tested = self._store.read_table(raw, _TESTED.names)
        going = self._must_go(tested)
        by_source = tally_of(tested["source"].filter(going))
        if not by_source:
            return part, {}
        staying = pc.invert(going)
        posts = self._store.read_table(raw).filter(staying)
        self._replace(raw, posts)
        part = replace(part, rows=len(posts), text_bytes=int(lengths(posts["text"]).sum()))
        if part.converted_rows:
            rows = self._store.read_table(normalized).filter(staying[: part.converted_rows])
            self._replace(normalized, rows)
            part.converted_rows, part.packs = len(rows), tally_of(rows["pack"])
            part.converted_bytes = int(lengths(rows["text"]).sum())
            # Habits are sums, so they go with the last of their author's posts in the part.
            counts = self._store.read_table(habits)
            kept = pc.is_in(identity.author_keys(counts), identity.author_keys(rows).drop_null())
            self._replace(habits, counts.filter(kept), keep_empty=len(rows) > 0)
        return part, by_source

    def _drop(self, name: str, rows: pa.Table, going: pa.ChunkedArray) -> int:
        kept = rows.filter(pc.invert(going))
        if len(kept) < len(rows):
            self._replace(name, kept)
        return len(rows) - len(kept)

    def _replace(self, name: str, rows: pa.Table, keep_empty: bool = False) -> None:
        if len(rows) or keep_empty:
            self._staged[name] = f"{self.FOLDER}/{name}"
            self._store.write_table(self._staged[name], rows)
        else:
            self._deleted.append(name)
