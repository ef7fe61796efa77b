"""Staged tables that are sorted by a hash, so that any range of it is quick to fetch."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from deroman.flows.store import Store

GROUP_ROWS = 2048

Range = tuple[int, int]
"""The lowest and the highest value, both included."""


def write_spill(store: Store, name: str, rows: pa.Table, column: str) -> None:
    order = np.argsort(rows[column].to_numpy(), kind="stable")
    rows = rows.take(order)
    values = rows[column].to_numpy()
    bounds = np.append(values[::GROUP_ROWS], values[-1]).astype("<u8")
    store.write_table(
        name,
        rows.replace_schema_metadata({"bounds": bounds.tobytes().hex()}),
        row_group_size=GROUP_ROWS,
        compression="lz4",
        use_dictionary=False,
        write_statistics=False,
    )


def read_range(
    store: Store, names: Iterable[str], schema: pa.Schema, column: str, wanted: Range
) -> pa.Table:
    low, high = wanted
    tables = [schema.empty_table()]
    for name in names:
        with store.open_parquet(name) as file:
            digits = file.schema_arrow.metadata[b"bounds"].decode()
            bounds = np.frombuffer(bytes.fromhex(digits), "<u8")
            groups = np.flatnonzero((bounds[:-1] <= high) & (bounds[1:] >= low))
            rows = file.read_row_groups(groups.tolist(), use_threads=False)
        values = rows[column].to_numpy()
        # A filter copies, so that the rest of the row groups is freed.
        tables.append(rows.filter((values >= low) & (values <= high)).replace_schema_metadata())
    return pa.concat_tables(tables)
