"""Noticing damage to a store, and getting over it."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.store import Store, identity, layout
from deroman.flows.store.files import DamagedFile
from deroman.flows.store.manifest import KnownFile, KnownInput, Manifest, Part
from deroman.flows.store.parts import Changes, with_normalized, with_raw
from deroman.models.errors import DeromanError
from deroman.normalize.options import Options

_RAW_PART = re.compile(rf"{layout.RAW}/shard-(\d+)-(\d+)\.parquet")

_log = logging.getLogger(__name__)


@contextmanager
def explained_damage(store: Store) -> Iterator[None]:
    """Tell the user what to do about a damaged file."""
    try:
        yield
    except DamagedFile as damage:
        folder = damage.name.partition("/")[0]
        if folder == layout.MANIFEST:
            raise
        if folder == layout.WORK:
            store.delete_folder(layout.WORK)
            advice = "it was only unfinished work, so run again"
        elif folder in (*layout.PART_FOLDERS, layout.COUNTS):
            advice = "`deroman run --rebuild` makes it again"
        else:
            advice = "restore it from a backup, or delete it"
        raise DeromanError(f"{damage}; {advice}") from damage


def check_files(store: Store, rebuild: bool) -> None:
    """Refuse a damaged store, unless it is being rebuilt: that needs only raw to be whole."""
    manifest = store.manifest()
    if not rebuild:
        if not manifest.rebuilding and (damaged := store.damaged(manifest)):
            raise damaged[0]
        return
    changes = Changes()
    unknown: dict[str, int] = {}
    for part in manifest.parts:
        posts = raw_posts(store, manifest, part)
        if "file" not in posts.column_names:
            posts = with_unknown_files(posts, manifest, unknown)
            changes.put(store, layout.WORK, f"{layout.RAW}/{part.name}", posts)
    if changes.staged:
        changes.commit(store, manifest)


def read_whole(store: Store, name: str, count: int) -> pa.Table:
    rows = store.read_table(name)
    if len(rows) != count:
        raise DamagedFile(store.url, name, f"it has {len(rows):,} rows, not {count:,}")
    return rows


def raw_posts(store: Store, manifest: Manifest, part: Part) -> pa.Table:
    """From a damaged file's normalized twin, posts get their source's latest options."""
    try:
        return read_whole(store, f"{layout.RAW}/{part.name}", part.rows)
    except DamagedFile as damage:
        try:
            posts = read_whole(store, f"{layout.NORMALIZED}/{part.name}", part.rows)
        except DamagedFile:
            raise DeromanError(
                f"{damage}, and {layout.NORMALIZED}/ has no whole copy of its posts; "
                "restore it from a backup, or read the inputs into a new store"
            ) from damage
    latest = {known.source: number for number, known in enumerate(manifest.inputs)}
    inputs = pa.array([latest[source] for source in posts["source"].to_pylist()], pa.int32())
    now = pa.repeat(pa.scalar(datetime.now(UTC), layout.TIME), len(posts))
    posts = posts.append_column("input", inputs).append_column("read_at", now)
    return posts.append_column("key", identity.post_keys(posts))


def with_unknown_files(posts: pa.Table, manifest: Manifest, entries: dict[str, int]) -> pa.Table:
    """Raw rows from posts that lack `file` and the hashes. `entries` gains one for each source."""
    sources = posts["source"].combine_chunks().dictionary_encode()
    names = sources.dictionary.to_pylist()
    for source in names:
        if source not in entries:
            entries[source] = len(manifest.files)
            place = max(n for n, known in enumerate(manifest.inputs) if known.source == source)
            manifest.files.append(KnownFile(source, place, log=entries[source]))
    for source, count in with_raw(Part(0, 0), posts).sources.items():
        manifest.files[entries[source]].posts += count
    files = pa.array([entries[source] for source in names], pa.int32()).take(sources.indices)
    posts = identity.with_hashes(posts, pa.nulls(len(posts), pa.string()))
    return layout.labelled(posts, layout.RAW_SCHEMA, file=files)


def recover_manifest(store: Store) -> None:
    """Make a damaged manifest again: from its copy, or failing that from raw."""
    with suppress(DamagedFile):
        store.manifest()
        return
    try:
        manifest = store.manifest(layout.MANIFEST_COPY)
        _log.warning("%s was damaged, and is restored from its copy.", layout.MANIFEST)
    except DamagedFile:
        manifest = _manifest_from_raw(store)
        _log.warning(
            "%s was damaged, and is made again from %s/. The inputs' options and the list of "
            "forgotten people are lost: give the options again, and repeat `deroman forget` "
            "with --unseen.",
            *(layout.MANIFEST, layout.RAW),
        )
    store.save(manifest)


def _manifest_from_raw(store: Store) -> Manifest:
    manifest = Manifest(options=[Options()])
    inputs: dict[int, str] = {}
    files: Counter[tuple[int, int, str]] = Counter()
    for name in store.sizes(layout.RAW):
        if not (found := _RAW_PART.fullmatch(name)):
            continue
        posts = store.read_table(name)
        part = with_raw(Part(int(found[1]), int(found[2])), posts)
        with suppress(DamagedFile):
            part = with_normalized(part, store.read_table(f"{layout.NORMALIZED}/{part.name}"))
        manifest.parts.append(part)
        if "file" not in posts.column_names:
            manifest.format = 1
        columns = [column for column in ("file", "input", "source") if column in posts.column_names]
        for row in posts.group_by(columns).aggregate([([], "count_all")]).to_pylist():
            inputs[row["input"]] = row["source"]
            if "file" in row:
                files[row["file"], row["input"], row["source"]] += row["count_all"]
    if not inputs:
        return manifest
    # Rows name their input and file by place, so the lists must reach that far.
    other = min(inputs)
    for number in range(max(inputs) + 1):
        manifest.inputs.append(KnownInput(inputs.get(number, inputs[other]), "", 0))
    known = {number: (place, source) for number, place, source in files}
    posts_of = Counter[int]()
    for (number, *_), count in files.items():
        posts_of[number] += count
    removed = (store.read_table(name, ["file"])["file"] for name in store.sizes(layout.REMOVED))
    highest = max([-1, *known, *(pc.max(column).as_py() or 0 for column in removed)])
    for number in range(highest + 1):
        place, source = known.get(number, (other, inputs[other]))
        manifest.files.append(KnownFile(source, place, log=number, posts=posts_of[number]))
    return manifest
