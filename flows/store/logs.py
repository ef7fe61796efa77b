"""Tables that only grow, such as the set-aside records, kept in few files."""

from collections.abc import Iterable

import pyarrow as pa

from deroman.flows.store.files import Files
from deroman.flows.store.layout import WORK

OPEN_BYTES = 8_000_000
"""The last file is replaced by a longer one until its table is this large."""


def stage_appended(files: Files, folder: str, tables: Iterable[pa.Table]) -> dict[str, str]:
    """Stage the files that add these rows to a folder, for `Store.commit`."""
    staged: dict[str, str] = {}
    last = max(files.sizes(folder), default=None)
    number = int(last.removeprefix(f"{folder}/part-").removesuffix(".parquet")) if last else 0
    tail = None
    for table in filter(len, tables):
        if tail is None:
            tail = files.read_table(last) if last else table.slice(0, 0)
        if tail.nbytes > OPEN_BYTES:
            number, tail = number + 1, table.slice(0, 0)
        tail = pa.concat_tables([tail, table])
        name = f"{folder}/part-{number:06}.parquet"
        staged[name] = f"{WORK}/{name}"
        files.write_table(staged[name], tail)
    return staged
