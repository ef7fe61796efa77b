"""From store format 1 to 2, in one commit. Posts keep their ids, keys and conversions."""

import json
import logging
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.ingest.partitioning import ROW_BYTES, grouped
from deroman.flows.store import Store, identity, layout, repair
from deroman.flows.store.files import DamagedFile
from deroman.flows.store.manifest import KnownFile, Manifest, Part
from deroman.flows.store.parts import Changes, in_parts, with_normalized, with_raw

GROUP_BYTES = 64_000_000
"""Authors have other shards now, so parts of this size in all are dealt out together."""

_FOLDER = f"{layout.WORK}/migration"

_log = logging.getLogger(__name__)


def migrate(store: Store) -> None:
    """The caller holds the lock."""
    _log.info("Migrating %s to store format %s.", store.url, layout.FORMAT)
    manifest = store.manifest()
    old = sorted(manifest.parts, key=lambda part: (part.number, part.shard))
    changes = Changes(deleted=[f"{f}/{part.name}" for part in old for f in layout.PART_FOLDERS])
    entries: dict[str, int] = {}
    numbers = Counter[int]()
    for group in grouped(old, lambda part: part.text_bytes + ROW_BYTES * part.rows, GROUP_BYTES):
        tables = [_read_part(store, manifest, part, entries) for part in group]
        _deal_out(store, tables, numbers, changes)
    _add_files(manifest, json.loads(store.read_bytes(layout.MANIFEST)), entries)
    manifest.format, manifest.parts = layout.FORMAT, []
    changes.commit(store, manifest)


def _read_part(
    store: Store, manifest: Manifest, part: Part, entries: dict[str, int]
) -> tuple[pa.Table, pa.Table, pa.Table]:
    """Raw rows, normalized rows and habits. Damaged conversions are left for the next run."""
    raw = repair.with_unknown_files(repair.raw_posts(store, manifest, part), manifest, entries)
    try:
        if count := part.converted_rows:
            rows = repair.read_whole(store, f"{layout.NORMALIZED}/{part.name}", count)
            habits = _by_id(store.read_table(f"{layout.HABITS}/{part.name}"), rows)
            return raw, layout.labelled(rows, layout.NORMALIZED_SCHEMA), habits
    except DamagedFile as damage:
        _log.warning("%s; its posts will be converted again.", damage)
    return raw, layout.NORMALIZED_SCHEMA.empty_table(), layout.HABITS_SCHEMA.empty_table()


def _by_id(habits: pa.Table, posts: pa.Table) -> pa.Table:
    """Habits went by name. Those of a name that several people share are nobody's."""
    names = identity.joined(posts["source"], pc.coalesce(posts["author_name"], posts["author"]))
    people = pa.table({"name": names, "id": posts["author"]}).group_by("name")
    bearers = people.aggregate([("id", "count_distinct"), ("id", "one")])
    single = bearers.filter(pc.equal(bearers["id_count_distinct"], 1))
    ids = single["id_one"].take(pc.index_in(identity.author_keys(habits), single["name"]))
    return layout.labelled(habits, layout.HABITS_SCHEMA, author=ids).filter(ids.is_valid())


def _deal_out(
    store: Store,
    tables: list[tuple[pa.Table, pa.Table, pa.Table]],
    numbers: Counter[int],
    changes: Changes,
) -> None:
    raw, normalized, habits = map(pa.concat_tables, zip(*tables, strict=True))
    is_converted = np.concatenate([np.arange(len(r)) < len(n) for r, n, _ in tables])
    twins = np.cumsum(is_converted) - 1
    order = np.arange(len(raw)) + len(raw) * ~is_converted  # converted rows lead their part
    positions = identity.positions(raw)
    shards = positions // identity.SHARD_SPAN
    owners = identity.author_keys(habits)
    is_homeless = np.ones(len(habits), bool)
    for shard in np.unique(shards).tolist():
        here = np.flatnonzero(shards == shard)
        sizes = raw.select(["text", "extra"]).take(here)
        for rows in (here[some] for some in in_parts(sizes, positions[here], order[here])):
            part = with_raw(Part(shard, numbers[shard]), posts := raw.take(rows))
            numbers[shard] += 1
            changes.put(store, _FOLDER, f"{layout.RAW}/{part.name}", posts)
            if len(converted := normalized.take(twins[rows[is_converted[rows]]])):
                part = with_normalized(part, converted)
                theirs = np.asarray(pc.is_in(owners, identity.author_keys(converted))) & is_homeless
                is_homeless &= ~theirs
                changes.put(store, _FOLDER, f"{layout.NORMALIZED}/{part.name}", converted)
                name = f"{layout.HABITS}/{part.name}"
                changes.put(store, _FOLDER, name, habits.filter(theirs), keep_empty=True)
            changes.parts.append(part)


def _add_files(manifest: Manifest, content: dict[str, Any], entries: dict[str, int]) -> None:
    """Format 1 took all files of a source for overlapping exports, so they become one log."""
    stamps = {
        (known["source"], path): (place, stamp)
        for place, known in enumerate(content["inputs"])
        for path, stamp in known.get("stamps", {}).items()
    }
    for (source, path), (place, stamp) in stamps.items():
        log = entries.setdefault(source, len(manifest.files))
        size = int(stamp.partition(" ")[0] or 0)
        manifest.files.append(KnownFile(source, place, log, path, stamp, size))
