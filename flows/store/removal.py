"""Taking posts out of every table of a store."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.runtime.summary import some
from deroman.flows.store import Store, layout, traces
from deroman.flows.store.logs import RowTest, stage_appended
from deroman.flows.store.manifest import Manifest, Part
from deroman.flows.store.parts import Changes, rewritten, tally_of, tombstones

_TESTED = ["source", "author", "created_at", "read_at"]
_FOLDER = f"{layout.WORK}/removal"
_PARTS_AT_ONCE = 4


@dataclass
class Removed:
    by_source: Counter[str] = field(default_factory=Counter)
    records: int = 0
    """Malformed ones that had been set aside."""
    scrubbed: int = 0
    """Other posts whose `extra` named or quoted a forgotten person."""

    @property
    def posts(self) -> int:
        return self.by_source.total()

    def __str__(self) -> str:
        sources = ", ".join(f"{source} {n:,}" for source, n in self.by_source.most_common())
        records = f" and {some(self.records, 'set-aside record')}" if self.records else ""
        line = f"Removed {some(self.posts, 'post')}{f' ({sources})' if sources else ''}{records}."
        others = f"\nCleared their name or words from the extra of {some(self.scrubbed, 'post')}."
        return line + others * bool(self.scrubbed)


def inbox_posts(store: Store, source: str, name: str) -> pa.Table:
    """A file of the inbox, with the columns of raw."""
    rows = store.read_table(name)
    return layout.labelled(rows, layout.RAW_SCHEMA, source=source, read_at=datetime.now(UTC))


def matching_posts(store: Store, manifest: Manifest, must_go: RowTest) -> Iterator[pa.Table]:
    for part in manifest.parts:
        name = f"{layout.RAW}/{part.name}"
        if pc.any(going := must_go(store.read_table(name, _TESTED))).as_py():
            yield store.read_table(name).filter(going)
    for source, names in store.inbox().items():
        for name in names:
            posts = inbox_posts(store, source, name)
            yield posts.filter(must_go(posts))


class Removal:
    """Stages every file without the rows that must go. Nothing changes before `commit`.

    With `found_traces`, their authors are being forgotten, and leave the other rows too.
    """

    def __init__(
        self,
        store: Store,
        manifest: Manifest,
        post_must_go: RowTest,
        reject_must_go: RowTest,
        found_traces: pa.Table | None = None,
    ) -> None:
        self._store, self._manifest = store, manifest
        self._must_go, self._traces = post_must_go, found_traces
        self._changes = Changes()
        self._keys: list[pa.ChunkedArray] = []
        self._tombstones: list[pa.Table] = []
        self._crawled: Counter[str] = Counter()
        self.removed = Removed()
        inboxes = manifest.inboxes()
        with ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
            for changes, gone, scrubbed in filter(None, pool.map(self._clean_part, manifest.parts)):
                self._changes.add([changes])
                self._keys.append(gone["key"])
                self._tombstones.append(tombstones(gone, inboxes, found_traces is not None))
                is_crawled = pc.is_in(gone["file"], pa.array(inboxes, pa.int32()))
                self._crawled.update(tally_of(gone["source"].filter(is_crawled)))
                self.removed.by_source.update(tally_of(gone["source"]))
                self.removed.scrubbed += scrubbed
        for source, names in store.inbox().items():
            for name in names:
                self._clean_inbox(source, name)
        for name in store.sizes(layout.SET_ASIDE):
            rejects = store.read_table(name)
            if len(kept := rejects.filter(pc.invert(reject_must_go(rejects)))) < len(rejects):
                self._changes.put(store, _FOLDER, name, kept)
                self.removed.records += len(rejects) - len(kept)

    def commit(self) -> Removed:
        store, manifest, changes = self._store, self._manifest, self._changes
        counts = manifest.crawled_expired if self._traces is None else manifest.crawled_forgotten
        counts.update(Counter(counts) + self._crawled)
        changes.staged |= stage_appended(store, layout.REMOVED, self._tombstones)
        if self._traces is not None:
            changes.staged |= traces.stage_new(store, self._traces)
        changes.drop_corrections(store, self._keys)
        changes.commit(store, manifest)
        return self.removed

    def _scrub(self, posts: pa.Table, going: pa.Array) -> tuple[pa.ChunkedArray, int]:
        """The posts' `extra` as it is to be, and how many of those that stay it changes."""
        if self._traces is None:
            return posts["extra"], 0
        extras = traces.scrubbed(posts, self._traces)["extra"]
        changed = pc.not_equal(extras.fill_null(""), posts["extra"].fill_null(""))
        return extras, pc.sum(pc.and_not(changed, going), min_count=0).as_py()

    def _clean_part(self, part: Part) -> tuple[Changes, pa.Table, int] | None:
        name = f"{layout.RAW}/{part.name}"
        tested = self._store.read_table(name, _TESTED)
        going = self._must_go(tested)
        if self._traces is None and not pc.any(going).as_py():
            return None
        posts = self._store.read_table(name)
        extras, scrubbed = self._scrub(posts, going)
        if not scrubbed and not pc.any(going).as_py():
            return None
        posts = layout.labelled(posts, layout.RAW_SCHEMA, extra=extras)
        changes = rewritten(self._store, _FOLDER, part, posts, ~np.asarray(going))
        return changes, posts.filter(going).drop_columns(["text", "extra"]), scrubbed

    def _clean_inbox(self, source: str, name: str) -> None:
        posts = inbox_posts(self._store, source, name)
        going = self._must_go(posts)
        extras, scrubbed = self._scrub(posts, going)
        gone = posts.filter(going)
        if scrubbed or len(gone):
            rows = self._store.read_table(name)
            rows = layout.labelled(rows, rows.schema, extra=extras).filter(pc.invert(going))
            self._changes.put(self._store, _FOLDER, name, rows)
            self._crawled.update(tally_of(gone["source"]))
            self.removed.by_source.update(tally_of(gone["source"]))
            self.removed.scrubbed += scrubbed
