"""Noticing damage to a store, and getting over it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

import pyarrow as pa

from deroman.flows.ingest.reading import labelled
from deroman.flows.store import Store, identity, layout
from deroman.flows.store.files import DamagedFile
from deroman.flows.store.manifest import Manifest, Part
from deroman.models.errors import DeromanError


@contextmanager
def explained_damage(store: Store) -> Iterator[None]:
    """Tell the user what to do about a damaged file."""
    try:
        yield
    except DamagedFile as damage:
        folder = damage.name.partition("/")[0]
        if folder == layout.WORK:
            store.delete_folder(layout.WORK)
            advice = "it was only unfinished work, so run again"
        elif folder in (*layout.PART_FOLDERS, layout.COUNTS):
            advice = "`deroman run --rebuild` makes it again"
        elif folder == layout.MANIFEST:
            advice = "restore it from a backup"
        else:
            advice = "restore it from a backup, or delete it"
        raise DeromanError(f"{damage}; {advice}") from damage


def check_files(store: Store, rebuild: bool) -> None:
    """Refuse a damaged store, unless it is being rebuilt: that needs only raw to be whole."""
    manifest = store.manifest()
    if rebuild:
        for part in manifest.parts:
            try:
                _read_whole(store, f"{layout.RAW}/{part.name}", part)
            except DamagedFile as damage:
                _restore_raw(store, manifest, part, damage)
    elif not manifest.rebuilding and (damaged := store.damaged(manifest)):
        raise damaged[0]


def _read_whole(store: Store, name: str, part: Part) -> pa.Table:
    rows = store.read_table(name)
    if len(rows) != part.rows:
        raise DamagedFile(store.url, name, f"it has {len(rows):,} rows, not {part.rows:,}")
    return rows


def _restore_raw(store: Store, manifest: Manifest, part: Part, damage: DamagedFile) -> None:
    """The normalized file has the same posts. They get their source's latest options."""
    try:
        posts = _read_whole(store, f"{layout.NORMALIZED}/{part.name}", part)
    except DamagedFile:
        raise DeromanError(
            f"{damage}, and {layout.NORMALIZED}/ has no whole copy of its posts; "
            "restore it from a backup, or read the inputs into a new store"
        ) from damage
    latest = {known.source: number for number, known in enumerate(manifest.inputs)}
    inputs = pa.array([latest[source] for source in posts["source"].to_pylist()], pa.int32())
    posts = posts.append_column("input", inputs).append_column("key", identity.post_keys(posts))
    name = f"{layout.RAW}/{part.name}"
    rows = labelled(posts, layout.RAW_SCHEMA, {"read_at": datetime.now(UTC)})
    store.write_table(f"{layout.WORK}/{name}", rows)
    store.commit(manifest, {name: f"{layout.WORK}/{name}"})
