"""Which posts are too old to keep."""

from collections.abc import Mapping
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.store.layout import TIME

_MICROSECONDS_A_DAY = 86_400e6


def is_expired(
    rows: pa.Table, keep_days: Mapping[str, float], now: datetime | pa.ChunkedArray
) -> pa.ChunkedArray:
    """A row without a time of its own is as old as its `read_at`."""
    times = [rows[name] for name in ("created_at", "read_at") if name in rows.column_names]
    moment = pa.scalar(now, TIME) if isinstance(now, datetime) else now
    age = pc.subtract(moment, pc.coalesce(*times)).cast(pa.int64()).cast(pa.float64(), safe=False)
    limits = pa.array([days * _MICROSECONDS_A_DAY for days in keep_days.values()], pa.float64())
    places = pc.index_in(rows["source"], pa.array(list(keep_days), pa.string()))
    return pc.greater(age, pc.take(limits, places)).fill_null(False)
