"""Setting malformed records aside, each once."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.store import Store, blocklist, identity
from deroman.flows.store.layout import SET_ASIDE, SET_ASIDE_SCHEMA, labelled
from deroman.flows.store.logs import stage_appended


def _keys(rejects: pa.Table) -> pa.Array:
    return identity.joined(
        *(rejects[name] for name in ("source", "file", "place", "reason", "record"))
    )


def stage_rejects(
    store: Store,
    staged: Sequence[tuple[str, str]],
    whole_files: Sequence[tuple[str, str]],
    forgotten: list[str],
) -> dict[str, str]:
    """Stage the rejects that the store lacks. Both lists give a source, then a file's name.

    `whole_files` were read again with all that they ever held, so their other rejects are void,
    as a half-written last line is once it has been finished.
    """
    stored = list(store.sizes(SET_ASIDE))

    def rejects() -> Iterator[pa.Table]:
        for source, name in staged:
            rows = labelled(store.read_table(name), SET_ASIDE_SCHEMA, source=source)
            # Nobody can tell whose a malformed record is, so only its place and reason are kept.
            is_private = blocklist.has_forgotten_authors(source, forgotten)
            yield labelled(rows, SET_ASIDE_SCHEMA, record=None) if is_private else rows

    def new(rows: pa.Table) -> pa.Table:
        for earlier in stored:
            rows = rows.filter(pc.invert(pc.is_in(_keys(rows), _keys(store.read_table(earlier)))))
        return rows

    def is_stale(rows: pa.Table) -> pa.Array:
        reread = identity.joined(*map(pa.array, zip(*whole_files, strict=True)))
        stale = pc.is_in(identity.joined(rows["source"], rows["file"]), reread)
        for fresh in rejects() if stale.true_count else ():
            stale = pc.and_not(stale, pc.is_in(_keys(rows), _keys(fresh)))
        return stale

    return stage_appended(store, SET_ASIDE, map(new, rejects()), is_stale if whole_files else None)
