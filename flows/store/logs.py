"""Tables that mostly grow, such as the set-aside records, kept in few files."""

from collections.abc import Callable, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.store.files import Files
from deroman.flows.store.layout import WORK

OPEN_BYTES = 8_000_000
"""The last file is replaced by a longer one until its table is this large."""

RowTest = Callable[[pa.Table], pa.Array | pa.ChunkedArray]


def stage_appended(
    files: Files, folder: str, tables: Iterable[pa.Table], is_stale: RowTest | None = None
) -> dict[str, str]:
    """Stage the files that add these rows to a folder, and drop stale ones, for `Store.commit`."""
    staged: dict[str, str] = {}

    def stage(name: str, rows: pa.Table) -> None:
        staged[name] = f"{WORK}/{name}"
        files.write_table(staged[name], rows)

    stored = list(files.sizes(folder))
    last = stored[-1] if stored else f"{folder}/part-000000.parquet"
    tail = None
    for name in stored if is_stale else ():
        rows = files.read_table(name)
        if is_stale and len(kept := rows.filter(pc.invert(is_stale(rows)))) < len(rows):
            if name == last:
                tail = kept
            else:
                stage(name, kept)
    for table in filter(len, tables):
        if tail is None:
            tail = files.read_table(last) if stored else table.slice(0, 0)
        if tail.nbytes > OPEN_BYTES:
            stage(last, tail)
            number = int(last.removeprefix(f"{folder}/part-").removesuffix(".parquet"))
            last, tail = f"{folder}/part-{number + 1:06}.parquet", table.slice(0, 0)
        tail = pa.concat_tables([tail, table])
    if tail is not None:
        stage(last, tail)
    return staged
